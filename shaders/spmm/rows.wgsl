// Row-based SpMM: a thread sums one pack of one row of Y, or two. Threads of the same row sit
// together, so they share each load of A and read a row of X as one stretch of memory.
//
// With scalar packs this is a thread per output element, and with vector packs it is row-split.

// #import spmm/sum.wgsl

const THREADS = 128u;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let lanes = select(params.packs, params.packs / 2u, TAKES_TWO);
    let row = at / lanes;
    if row >= params.rows {
        return;
    }
    let pack = at - row * lanes;
    let sums = sums_of(row_ptr[row], row_ptr[row + 1u], 1u, pack + vec2(0u, lanes));
    store(y_index(row, pack), sums.first);
    if TAKES_TWO {
        store(y_index(row, pack + lanes), sums.second);
    }
}
