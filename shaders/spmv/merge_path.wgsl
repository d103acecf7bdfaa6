// Merge-path SpMV: a workgroup takes one share of rows plus entries.
//
// All threads first multiply the share's entries into the window, two quads each, whatever rows they
// belong to. A thread per row then sums its row. The share's last, unfinished row becomes its carry for
// common/add_carries.wgsl.
//
// SHARE is at most 4 * QUADS - 3, so that its entries lie within QUADS quads however they align.

// #import spmv/window.wgsl
// #import common/merge_path.wgsl

const THREADS = QUADS / 2u;
const IS_ORDERED = false;

@group(0) @binding(6) var<storage, read> first_rows: array<u32>;
@group(0) @binding(7) var<storage, read_write> carries: array<Scalar>;
// From spmv/order_shares.wgsl, if IS_ORDERED.
@group(0) @binding(8) var<storage, read> order: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    var share = workgroup_index(grid.group, grid.groups);
    if share >= share_count() {
        return;
    }
    if IS_ORDERED {
        share = order[share];
    }
    let first_row = first_rows[share];
    let open_row = first_rows[share + 1u];
    let start = first_step(share) - first_row;
    let end = first_step(share + 1u) - open_row;
    let origin = start / 4u;

    // Threads past the end load the last quad again. No row reads what they store, and without a
    // branch all of a thread's loads are in flight together.
    let last_quad = (max(end, 1u) - 1u) / 4u;
    let low = min(origin + local, last_quad);
    let high = min(origin + local + THREADS, last_quad);
    let low_columns = col_idx[low];
    let high_columns = col_idx[high];
    let low_values = quad_values(low);
    let high_values = quad_values(high);
    var row = first_row + local;
    // Where rows are short a thread has several, and waiting for each in turn would tell.
    var span = span_of(row, open_row);
    var next_span = span_of(row + THREADS, open_row);
    var third_span = span_of(row + 2u * THREADS, open_row);
    let low_products = low_values * gather(low_columns);
    let high_products = high_values * gather(high_columns);
    put_quad_products(local, low_products);
    put_quad_products(local + THREADS, high_products);
    workgroupBarrier();
    sum_blocks(local);
    workgroupBarrier();

    while row <= open_row {
        var fourth_span = vec2(0u);
        if row + 3u * THREADS <= open_row {
            fourth_span = span_of(row + 3u * THREADS, open_row);
        }
        let is_open = row == open_row;
        let sum = range_sum(max(span.x, start) - 4u * origin, select(span.y, end, is_open) - 4u * origin);
        if is_open {
            carries[share] = sum;
        } else {
            store(row, sum);
        }
        row += THREADS;
        span = next_span;
        next_span = third_span;
        third_span = fourth_span;
    }
}
