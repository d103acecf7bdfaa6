// Brings a transpose's values up to date from where each came from, with a thread per word.

// #import common/grid.wgsl

const THREADS = 256u;

struct Params {
    nnz: u32,
    value_words: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> origins: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> c_values: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let word = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let entry = word / params.value_words;
    if entry < params.nnz {
        c_values[word] = values[origins[entry] * params.value_words + word % params.value_words];
    }
}
