// Turns the counts that a sampler wrote as integers into the floats that are judged, in place.

// #import common/grid.wgsl

// The bits of any quiet NaN, which the output starts as. It stays one, to show a count that was never written.
const POISON = 0x7fc00000u;

struct Extent {
    words: u32,
}

@group(0) @binding(0) var<uniform> extent: Extent;
@group(0) @binding(1) var<storage, read_write> written: array<u32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at < extent.words && (written[at] & 0xffc00000u) != POISON {
        written[at] = bitcast<u32>(f32(bitcast<i32>(written[at])));
    }
}
