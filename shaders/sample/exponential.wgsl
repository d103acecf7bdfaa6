// Exponential, by inversion.

// #import sample/by_quads.wgsl

struct Law {
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    return scaled_exponentials(next_uniforms(), law.scale);
}
