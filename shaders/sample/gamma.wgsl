// Gamma, and chi-squared as gamma(df / 2, 2).

// #import sample/by_draws.wgsl

struct Law {
    shape: f32,
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw() -> f32 {
    let variate = gamma(law.shape, exponentials_for(law.shape).x);
    return rescale(law.scale * variate.base, variate.log_factor);
}
