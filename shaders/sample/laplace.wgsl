// Laplace: an exponential with a random sign.

// #import sample/by_quads.wgsl

struct Law {
    loc: f32,
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let uniforms = next_uniforms();
    // The product moves each coin to the sign bit.
    let scales = bitcast<vec4<f32>>(vec4(bitcast<u32>(-LN_2 * law.scale)) + uniforms.coins * 0x80000000u);
    // At this scale the logarithm needs no product of its own.
    return law.loc + scales * scaled_exponentials(uniforms, -1.0 / LN_2);
}
