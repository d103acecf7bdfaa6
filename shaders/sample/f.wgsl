// F, as the ratio of two gammas of shapes df1 / 2 and df2 / 2, each over its shape.

// #import sample/by_draws.wgsl

struct Law {
    shape: f32,
    other_shape: f32,
    // df2 / df1
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw() -> f32 {
    let exponentials = exponentials_for(min(law.shape, law.other_shape));
    let x = gamma(law.shape, exponentials.x);
    let y = gamma(law.other_shape, exponentials.y);
    return rescale(law.scale * (x.base / y.base), x.log_factor - y.log_factor);
}
