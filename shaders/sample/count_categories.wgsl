// multinomial_count: a thread per uniform bisects the cdf and adds one to its sample's tally.
//
// The first entry that exceeds the uniform wins. Failing that, the first to reach the cdf's top
// does, which is the last category with any weight.

// #import common/grid.wgsl

struct Params {
    samples: u32,
    trials: u32,
    categories: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> cdf: array<f32>;
@group(0) @binding(2) var<storage, read> uniforms: array<f32>;
@group(0) @binding(3) var<storage, read_write> tallies: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at >= params.samples * params.trials {
        return;
    }
    let top = cdf[params.categories - 1u];
    var category = 0u;
    for (var span = params.categories; span > 1u; span -= span / 2u) {
        let entry = cdf[category + span / 2u - 1u];
        category += select(0u, span / 2u, entry <= uniforms[at] && entry < top);
    }
    atomicAdd(&tallies[at / params.trials * params.categories + category], 1u);
}
