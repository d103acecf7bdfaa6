// One level of the multi-level prefix sum: a workgroup takes a block of four items per thread.
// src/kernels/scan.rs plans the levels.

// #import common/grid.wgsl
// #import scan/workgroup.wgsl

const THREADS = 256u;
const BLOCK = 4u * THREADS;

struct Params {
    length: u32,
    // What the sums start from.
    scan_origin: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// `length` items, and room for their total.
@group(0) @binding(1) var<storage, read_write> items: array<u32>;
@group(0) @binding(2) var<storage, read_write> block_sums: array<u32>;

fn item(at: u32) -> u32 {
    if at < params.length {
        return items[at];
    }
    return 0u;
}

fn four_items(first: u32) -> vec4<u32> {
    return vec4(item(first), item(first + 1u), item(first + 2u), item(first + 3u));
}
