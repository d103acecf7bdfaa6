// On the way down: each item becomes the sum of all before it, and the total goes after the last.
//
// More than THREADS `block_sums` have been scanned already. With fewer, each workgroup adds up those
// before its own, which is quicker than another pass.

// #import scan/block.wgsl

fn put(quad: u32, start: u32, own: vec4<u32>) {
    let sums = start + min(own, vec4(~start));
    if 4u * quad + 3u <= params.length {
        items[quad] = sums;
    } else if 4u * quad <= params.length {
        let is_inside = 4u * quad + vec4(0u, 1u, 2u, 3u) <= vec4(params.length);
        items[quad] = select(items[quad], sums, is_inside);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let block = workgroup_index(grid.group, grid.groups);
    if block > params.length / BLOCK {
        return;
    }
    let first = 4u * (block * THREADS + local);
    let sums = sums_of_four_quads(first);
    var start = 0u;
    if params.length / BLOCK >= THREADS {
        start = block_sums[block];
    } else if block > 0u {
        start = workgroup_scan(local, select(0u, block_sums[min(local, block - 1u)], local < block)).total;
    }
    start = saturating_add(saturating_add(start, params.scan_origin), workgroup_scan(local, sums[3].w).before);
    put(first, start, vec4(0u, sums[0].xyz));
    put(first + 1u, start, vec4(sums[0].w, sums[1].xyz));
    put(first + 2u, start, vec4(sums[1].w, sums[2].xyz));
    put(first + 3u, start, vec4(sums[2].w, sums[3].xyz));
}
