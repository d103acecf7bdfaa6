// One level of the multi-level prefix sum: a workgroup takes a block of four quads per thread.
// src/kernels/scan.rs plans the levels.

// #import common/grid.wgsl
// #import scan/workgroup.wgsl

const THREADS = 256u;
const BLOCK = 16u * THREADS;

struct Params {
    length: u32,
    // What the sums start from.
    scan_origin: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// `length` items, and room for their total.
@group(0) @binding(1) var<storage, read_write> items: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> block_sums: array<u32>;

// The sums after each item of a quad. Items past the last count as 0.
fn sums_of_quad(start: u32, quad: u32) -> vec4<u32> {
    var next = vec4(0u);
    if 4u * quad < params.length {
        next = items[quad];
    }
    return running_sums(start, select(vec4(0u), next, 4u * quad + vec4(0u, 1u, 2u, 3u) < vec4(params.length)));
}

fn sums_of_four_quads(first: u32) -> array<vec4<u32>, 4> {
    let a = sums_of_quad(0u, first);
    let b = sums_of_quad(a.w, first + 1u);
    let c = sums_of_quad(b.w, first + 2u);
    return array(a, b, c, sums_of_quad(c.w, first + 3u));
}
