// Dense times CSC with a thread per output element. Neighbouring threads take neighbouring columns
// of the sparse operand, which are A's rows here, and gather from the same row of X.

// #import spmv/quad.wgsl

const THREADS = 128u;

struct Dense {
    cols: u32,
    width: u32,
}

@group(0) @binding(6) var<uniform> dense: Dense;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let line = at / params.rows;
    if line < dense.width {
        let column = at - line * params.rows;
        store(at, strided_sum(row_ptr[column], row_ptr[column + 1u], 0u, 1u, line * dense.cols));
    }
}
