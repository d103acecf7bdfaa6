// On the way up: the total of each block.

// #import scan/block.wgsl

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let block = workgroup_index(grid.group, grid.groups);
    let scanned = workgroup_scan(local, sums_of_four_quads(4u * (block * THREADS + local))[3].w);
    if local == 0u && block * BLOCK <= params.length {
        block_sums[block] = scanned.total;
    }
}
