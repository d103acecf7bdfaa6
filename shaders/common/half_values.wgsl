// Stands in for common/values.wgsl where the values are f16. They are widened from whole words, so
// the device needs no feature for it.

// #import common/product.wgsl

@group(0) @binding(3) var<storage, read> values: array<vec2<u32>>;

fn quad_values(quad: u32) -> vec4<f32> {
    let words = values[quad];
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}
