// One thread for each element.

alias Scalar = f32;

struct Sizes {
    rows: u32,
    cols: u32,
}

@group(0) @binding(0) var<storage> x: array<Scalar>;
@group(0) @binding(1) var<storage, read_write> y: array<Scalar>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.y < sizes.rows && id.x < sizes.cols {
        y[id.x * sizes.rows + id.y] = x[id.y * sizes.cols + id.x];
    }
}
