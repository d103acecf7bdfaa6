// One thread for each row.

alias Scalar = f32;

struct Sizes {
    rows: u32,
    cols: u32,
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
    var largest = f32(x[start]);
    for (var at = start; at < end; at++) {
        largest = max(largest, f32(x[at]));
    }
    var sum = 0.0;
    for (var at = start; at < end; at++) {
        sum += exp(f32(x[at]) - largest);
    }
    for (var at = start; at < end; at++) {
        y[at] = Scalar(exp(f32(x[at]) - largest) / sum);
    }
}
