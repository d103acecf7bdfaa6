// On the way down: each item becomes the sum of all before it, and the total goes after the last.
// `block_sums` has been scanned already. The first block needs none, so the top level has none.

// #import scan/block.wgsl

fn put(at: u32, sum: u32) {
    if at <= params.length {
        items[at] = sum;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let block = workgroup_index(grid.group, grid.groups);
    let first = 4u * (block * THREADS + local);
    let next = four_items(first);
    var before = saturating_add(params.scan_origin, workgroup_scan(local, running_sums(0u, next).w).before);
    if block > 0u && first <= params.length {
        before = saturating_add(before, block_sums[block]);
    }
    let sums = running_sums(before, next);
    put(first, before);
    put(first + 1u, sums.x);
    put(first + 2u, sums.y);
    put(first + 3u, sums.z);
}
