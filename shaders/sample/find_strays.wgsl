// Counts the values that are not finite or not in the support, a thread per value. It reads their
// bits, because a compiler may assume that floats are never NaN.

// #import common/grid.wgsl

struct Support {
    lowest_value: f32,
    highest_value: f32,
    // Whether the law itself overflows on each side, so that an infinity there is right.
    may_be_lower: u32,
    may_be_higher: u32,
    is_whole: u32,
    has_holes: u32,
    values: u32,
}

@group(0) @binding(0) var<uniform> support: Support;
@group(0) @binding(1) var<storage, read> out: array<u32>;
// How many there are, and the bits of one.
@group(0) @binding(2) var<storage, read_write> strays: array<atomic<u32>, 2>;
// A bit for each whole number up to the highest, which is set if the law never gives it.
@group(0) @binding(3) var<storage, read> holes: array<u32>;

fn is_hole(value: f32) -> bool {
    return support.has_holes == 1u && ((holes[u32(value) / 32u] >> (u32(value) % 32u)) & 1u) == 1u;
}

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at >= support.values {
        return;
    }
    if (out[at] == 0xff800000u && support.may_be_lower == 1u) || (out[at] == 0x7f800000u && support.may_be_higher == 1u) {
        return;
    }
    let is_finite = (out[at] & 0x7f800000u) != 0x7f800000u;
    let value = bitcast<f32>(select(0u, out[at], is_finite));
    let is_inside = value >= support.lowest_value && value <= support.highest_value;
    if !is_finite || !is_inside || (support.is_whole == 1u && value != floor(value)) || is_hole(value) {
        atomicAdd(&strays[0], 1u);
        atomicStore(&strays[1], out[at]);
    }
}
