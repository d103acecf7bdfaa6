// A thread per entry of A notes how many products it makes: the length of its row of B.
// Scanned, these number every product of A * B.

// #import common/pair.wgsl

@group(0) @binding(7) var<storage, read_write> product_ptr: array<u32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let entry = workgroup_index(grid.group, grid.groups) * 256u + local;
    if entry < params.a_nnz {
        product_ptr[entry] = b_start(col_idx[entry] + 1u) - b_start(col_idx[entry]);
    }
}
