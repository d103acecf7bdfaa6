// Writes each tally out as an f32, and zeroes it for the next run.

// #import common/grid.wgsl

struct Params {
    samples: u32,
    categories: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> tallies: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at < params.samples * params.categories {
        out[at] = f32(atomicExchange(&tallies[at], 0u));
    }
}
