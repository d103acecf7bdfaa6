// Gamma, and chi-squared as gamma(df / 2, 2).

// #import sample/by_quads.wgsl
// #import sample/marsaglia_tsang.wgsl

struct Law {
    shape: f32,
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let variates = gammas(law.shape);
    return rescale_four(law.scale * variates.base, variates.log_factor, law.shape);
}
