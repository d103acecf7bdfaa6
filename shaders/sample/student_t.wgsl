// Student's t, as Z * sqrt(shape / G) of a normal and a gamma of shape df / 2.

// #import sample/by_draws.wgsl

struct Law {
    shape: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw() -> f32 {
    let uniforms = next_uniforms();
    let exponentials = unit_exponentials(uniforms);
    let normal = normals(exponentials.x, uniforms.coins.y).x;
    let variate = gamma(law.shape, exponentials.z);
    return rescale(normal * sqrt(law.shape / variate.base), -0.5 * variate.log_factor);
}
