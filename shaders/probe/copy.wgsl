// Copies a buffer, 16 bytes per thread. Its rate is the ceiling for a memory-bound kernel.

// #import common/grid.wgsl

@group(0) @binding(0) var<storage, read> source: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at < arrayLength(&copy) {
        copy[at] = source[at];
    }
}
