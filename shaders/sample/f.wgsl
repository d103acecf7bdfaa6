// F, as the ratio of two gammas of shapes df1 / 2 and df2 / 2, each over its shape.

// #import sample/by_quads.wgsl
// #import sample/marsaglia_tsang.wgsl

struct Law {
    shape: f32,
    other_shape: f32,
    // df2 / df1
    scale: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let x = gammas(law.shape);
    let y = gammas(law.other_shape);
    return rescale_four(law.scale * (x.base / y.base), x.log_factor - y.log_factor, min(law.shape, law.other_shape));
}
