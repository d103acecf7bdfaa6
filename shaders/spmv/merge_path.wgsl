// Merge-path SpMV: a workgroup takes one share of rows plus entries.
//
// All threads first multiply the share's entries, two quads each, whatever rows they belong to.
// The products go to workgroup memory with the sums of each quad and of each block of quads. A
// thread per row then adds the few of these that tile its row, so a long row costs it little more
// than a short one. The share's last, unfinished row becomes its carry for common/add_carries.wgsl.
//
// SHARE is at most 4 * QUADS - 3, so that its entries lie within QUADS quads however they align.

// #import spmv/quad.wgsl
// #import common/merge_path.wgsl

const THREADS = 128u;
const QUADS = 2u * THREADS;
const BLOCK = 8u;

@group(0) @binding(6) var<storage, read> first_rows: array<u32>;
@group(0) @binding(7) var<storage, read_write> carries: array<Scalar>;

var<workgroup> products: array<Quad, QUADS>;
// The sum of each quad, and after those the sum of each block.
var<workgroup> sums: array<Scalar, QUADS + QUADS / BLOCK>;

// The sum of products start..end, counted from the share's first quad.
fn range_sum(start: u32, end: u32) -> Scalar {
    if start == end {
        return Scalar();
    }
    let first = start / 4u;
    let last = (end - 1u) / 4u;
    var edges = select(Quad(), products[first], quad_mask(first, start, end));
    if last > first {
        edges += select(Quad(), products[last], quad_mask(last, start, end));
    }
    var sum = total(edges);
    var quad = first + 1u;
    while quad < last {
        let takes_block = quad % BLOCK == 0u && quad + BLOCK <= last;
        sum += sums[select(quad, QUADS + quad / BLOCK, takes_block)];
        quad += select(1u, BLOCK, takes_block);
    }
    return sum;
}

fn span_of(row: u32, last_row: u32) -> vec2<u32> {
    return vec2(row_ptr[min(row, last_row)], row_ptr[min(row + 1u, last_row)]);
}

fn sum_of_four(at: u32) -> Scalar {
    return (sums[at] + sums[at + 1u]) + (sums[at + 2u] + sums[at + 3u]);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups);
    if share >= share_count() {
        return;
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
    let low_values = values[low];
    let high_values = values[high];
    var row = first_row + local;
    // Where rows are short a thread has several, and waiting for each in turn would tell.
    var span = span_of(row, open_row);
    var next_span = span_of(row + THREADS, open_row);
    var third_span = span_of(row + 2u * THREADS, open_row);
    let low_products = low_values * gather(low_columns);
    let high_products = high_values * gather(high_columns);
    products[local] = low_products;
    products[local + THREADS] = high_products;
    sums[local] = total(low_products);
    sums[local + THREADS] = total(high_products);
    workgroupBarrier();

    if local < QUADS / BLOCK {
        let at = local * BLOCK;
        sums[QUADS + local] = sum_of_four(at) + sum_of_four(at + 4u);
    }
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
