// Student's t, as Z * sqrt(shape / G) of a normal and a gamma of shape df / 2.

// #import sample/by_quads.wgsl
// #import sample/marsaglia_tsang.wgsl

struct Law {
    shape: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let normal = next_normals(1.0);
    let variates = gammas(law.shape);
    return rescale_four(normal * sqrt(law.shape / variates.base), -0.5 * variates.log_factor, law.shape);
}
