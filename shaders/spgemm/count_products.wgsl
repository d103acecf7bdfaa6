// Notes how many products each entry of A makes: the length of its row of B. A thread takes four.
// Scanned, these number every product of A * B.

// #import common/pair.wgsl

@group(0) @binding(7) var<storage, read_write> product_ptr: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let quad = workgroup_index(grid.group, grid.groups) * 256u + local;
    if 4u * quad < params.a_nnz {
        let rows = columns_of(min(4u * quad + vec4(0u, 1u, 2u, 3u), vec4(params.a_nnz - 1u)));
        product_ptr[quad] = b_starts(rows + 1u) - b_starts(rows);
    }
}
