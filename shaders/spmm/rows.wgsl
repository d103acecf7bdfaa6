// Row-based SpMM: a thread sums one pack of one row of Y. Threads of the same row sit together,
// so they share each load of A and read a row of X as one stretch of memory.
//
// With scalar packs this is a thread per output element, and with vector packs it is row-split.

// #import common/product.wgsl

const THREADS = 128u;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let row = at / params.packs;
    if row >= params.rows {
        return;
    }
    let pack = at - row * params.packs;
    let start = row_ptr[row];
    let end = row_ptr[row + 1u];
    var sum = Pack();
    for (var quad = start / 4u; 4u * quad < end; quad += 1u) {
        let mask = quad_mask(quad, start, end);
        // Another row's entries gather from row 0 of X, which stays in cache.
        let sources = select(vec4(0u), col_idx[quad], mask) * params.packs + pack;
        let scales = values[quad];
        sum += (select(Pack(), scales.x * x[sources.x], mask.x) + select(Pack(), scales.y * x[sources.y], mask.y))
            + (select(Pack(), scales.z * x[sources.z], mask.z) + select(Pack(), scales.w * x[sources.w], mask.w));
    }
    store(at, sum);
}
