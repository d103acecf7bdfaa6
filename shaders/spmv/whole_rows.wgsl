// SpMV in one pass, for uneven rows: a workgroup takes the whole of every row that ends in its share
// of the merge path. So there are no carries to add, and the longest row bounds the imbalance.
//
// The last QUADS quads of those rows go through the window, one to a thread. SHARE is at most
// 4 * QUADS - 3, so only the first row can start before them. All threads sum that head together.

// #import spmv/window.wgsl
// #import common/merge_path.wgsl

const THREADS = QUADS;

// From spmv/cut_rows.wgsl.
@group(0) @binding(6) var<storage, read> cuts: array<vec2<u32>>;

// Each thread's part of the head, and after those the sum of each sixteen.
var<workgroup> head: array<Scalar, THREADS + 16u>;

fn four_of_head(at: u32) -> Quad {
    return Quad(head[at], head[at + 1u], head[at + 2u], head[at + 3u]);
}

fn sixteen_of_head(at: u32) -> Scalar {
    return total((four_of_head(at) + four_of_head(at + 4u)) + (four_of_head(at + 8u) + four_of_head(at + 12u)));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups);
    let start = cuts[min(share, share_count())];
    let end = cuts[min(share + 1u, share_count())];
    if start.x == end.x {
        return;
    }
    let last_quad = (max(end.y, 1u) - 1u) / 4u;
    let origin = max(start.y / 4u, max(last_quad + 1u, QUADS) - QUADS);
    let has_head = start.y < 4u * origin;

    // Threads past the end load the last quad again, and no row reads what they store.
    let quad = min(origin + local, last_quad);
    let columns = col_idx[quad];
    let scales = quad_values(quad);
    var row = start.x + local;
    var span = span_of(row, end.x);
    var next_span = span_of(row + THREADS, end.x);
    put_quad_products(local, scales * gather(columns));
    if has_head {
        head[local] = strided_sum(start.y, 4u * origin, local, THREADS, 0u);
    }
    workgroupBarrier();

    sum_blocks(local);
    // The last threads, since the first have the blocks.
    let sixteenth = THREADS - 1u - local;
    if has_head && sixteenth < 16u {
        head[THREADS + sixteenth] = sixteen_of_head(16u * sixteenth);
    }
    workgroupBarrier();

    while row < end.x {
        var third_span = vec2(0u);
        if row + 2u * THREADS < end.x {
            third_span = span_of(row + 2u * THREADS, end.x);
        }
        var sum = range_sum(max(span.x, 4u * origin) - 4u * origin, span.y - 4u * origin);
        if has_head && row == start.x {
            sum += sixteen_of_head(THREADS);
        }
        store(row, sum);
        row += THREADS;
        span = next_span;
        next_span = third_span;
    }
}
