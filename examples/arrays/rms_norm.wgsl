// One thread for each row.

alias Scalar = f32;

struct Sizes {
    rows: u32,
    cols: u32,
    epsilon: f32,
}

@group(0) @binding(0) var<storage> x: array<Scalar>;
@group(0) @binding(1) var<storage, read_write> y: array<Scalar>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= sizes.rows {
        return;
    }
    let start = id.x * sizes.cols;
    let end = start + sizes.cols;
    var squares = 0.0;
    for (var at = start; at < end; at++) {
        squares += f32(x[at]) * f32(x[at]);
    }
    let scale = inverseSqrt(squares / f32(sizes.cols) + sizes.epsilon);
    for (var at = start; at < end; at++) {
        y[at] = Scalar(f32(x[at]) * scale);
    }
}
