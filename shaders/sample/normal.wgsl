// Normal, by Box and Muller.

// #import sample/by_quads.wgsl
// #import sample/box_muller.wgsl

struct Law {
    mean: f32,
    std_dev: f32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    return law.mean + next_normals(law.std_dev);
}
