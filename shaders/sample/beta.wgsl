// Beta, as X / (X + Y) of two gammas. Only the smaller factor is applied, relative to the larger, so
// the sum never underflows. The smaller share is what is computed, so both ends are resolved.

// #import sample/by_quads.wgsl
// #import sample/marsaglia_tsang.wgsl

struct Law {
    shape: f32,
    other_shape: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let x = gammas(law.shape);
    let y = gammas(law.other_shape);
    let least = min(law.shape, law.other_shape);
    let x_log = min(x.log_factor - y.log_factor, vec4(0.0));
    let y_log = min(y.log_factor - x.log_factor, vec4(0.0));
    let x_part = rescale_four(x.base, x_log, least);
    let y_part = rescale_four(y.base, y_log, least);
    let is_low = x_part < y_part;
    let smaller = rescale_four(select(y.base, x.base, is_low) / (x_part + y_part), select(y_log, x_log, is_low), least);
    return select(1.0 - smaller, smaller, is_low);
}
