// One thread for each element of c.

alias Scalar = f32;

struct Sizes {
    m: u32,
    n: u32,
    k: u32,
}

@group(0) @binding(0) var<storage> a: array<Scalar>;
@group(0) @binding(1) var<storage> b: array<Scalar>;
@group(0) @binding(2) var<storage, read_write> c: array<Scalar>;
@group(0) @binding(3) var<uniform> sizes: Sizes;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let row = id.y;
    let col = id.x;
    if row >= sizes.m || col >= sizes.n {
        return;
    }
    var sum = 0.0;
    for (var i = 0u; i < sizes.k; i++) {
        sum += f32(a[row * sizes.k + i]) * f32(b[i * sizes.n + col]);
    }
    c[row * sizes.n + col] = Scalar(sum);
}
