// The row pointers of a transpose, with a thread for each. It bisects the sorted columns, so no run of
// empty ones makes a long loop.

// #import common/grid.wgsl

const THREADS = 256u;

struct Params {
    cols: u32,
    nnz: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> new_columns: array<u32>;
@group(0) @binding(2) var<storage, read_write> c_row_ptr: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let column = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if column > params.cols {
        return;
    }
    var low = 0u;
    var high = params.nnz;
    while low < high {
        let middle = (low + high) / 2u;
        if new_columns[middle] < column {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    c_row_ptr[column] = low;
}
