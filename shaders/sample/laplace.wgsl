// Laplace: an exponential with a random sign.

// #import sample/by_quads.wgsl

struct Law {
    loc: f32,
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let uniforms = next_uniforms();
    let scales = select(vec4(law.scale), vec4(-law.scale), (uniforms.coins & vec4(1u)) == vec4(1u));
    return law.loc + scales * unit_exponentials(uniforms);
}
