// Row-based SpMV: a thread sums a whole row, a quad per iteration.

// #import spmv/quad.wgsl

const THREADS = 128u;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if row < params.rows {
        store(row, strided_sum(row_ptr[row], row_ptr[row + 1u], 0u, 1u, 0u));
    }
}
