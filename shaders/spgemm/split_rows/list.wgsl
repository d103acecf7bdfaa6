// A thread per row lists those that are to be split.

// #import spgemm/split_rows/layout.wgsl

@group(0) @binding(8) var<storage, read_write> split_list: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let products = first_product(min(row + 1u, params.rows)) - first_product(min(row, params.rows));
    if products > split.split_past {
        let taken = atomicAdd(&split_list[0], (1u << PIECE_BITS) + (products + PIECE - 1u) / PIECE);
        let at = 2u * (1u + (taken >> PIECE_BITS));
        atomicStore(&split_list[at], row);
        atomicStore(&split_list[at + 1u], taken % (1u << PIECE_BITS));
    }
}
