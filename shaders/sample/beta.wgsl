// Beta, as X / (X + Y) of two gammas. Only the smaller factor is applied, relative to the larger, so
// the sum never underflows. The smaller share is what is computed, so both ends are resolved.

// #import sample/by_draws.wgsl

struct Law {
    shape: f32,
    other_shape: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw() -> f32 {
    let exponentials = exponentials_for(min(law.shape, law.other_shape));
    let x = gamma(law.shape, exponentials.x);
    let y = gamma(law.other_shape, exponentials.y);
    let logs = vec2(x.log_factor, y.log_factor) - max(x.log_factor, y.log_factor);
    let parts = vec2(rescale(x.base, logs.x), rescale(y.base, logs.y));
    let is_low = parts.x < parts.y;
    let smaller = rescale(select(y.base, x.base, is_low) / (parts.x + parts.y), select(logs.y, logs.x, is_low));
    return select(1.0 - smaller, smaller, is_low);
}
