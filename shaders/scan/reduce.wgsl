// On the way up: the total of each block.

// #import scan/block.wgsl

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let block = workgroup_index(grid);
    let sums = running_sums(0u, four_items(4u * (block * THREADS + grid.local)));
    let scanned = workgroup_scan(grid.local, sums.w);
    if grid.local == 0u && 4u * block * THREADS <= params.length {
        block_sums[block] = scanned.total;
    }
}
