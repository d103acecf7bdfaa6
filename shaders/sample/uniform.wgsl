// Uniform: a word picks one of 2^32 equal steps, and the draw is its middle, rounded.

// #import sample/by_quads.wgsl

struct Law {
    low: f32,
    width: f32,
    // The f32 before the law's upper end. Rounding could otherwise reach that end, or pass it.
    highest: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    return min(law.low + law.width * points_of(next_block()), vec4(law.highest));
}
