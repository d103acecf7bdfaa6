// Copies the first words of one buffer to another, a thread per word.

// #import common/grid.wgsl

struct Extent {
    words: u32,
}

@group(0) @binding(0) var<uniform> extent: Extent;
@group(0) @binding(1) var<storage, read_write> written: array<u32>;
@group(0) @binding(2) var<storage, read> copied: array<u32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at < extent.words {
        written[at] = copied[at];
    }
}
