// y = A·x with a thread per row.

struct Params {
    rows: u32,
}

@group(0) @binding(0) var<storage, read> offsets: array<u32>;
@group(0) @binding(1) var<storage, read> columns: array<u32>;
@group(0) @binding(2) var<storage, read> entries: array<f32>;
@group(0) @binding(3) var<storage, read> x: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;
@group(0) @binding(5) var<uniform> params: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= params.rows {
        return;
    }
    var sum = 0.0;
    for (var at = offsets[id.x]; at < offsets[id.x + 1u]; at++) {
        sum += entries[at] * x[columns[at]];
    }
    y[id.x] = sum;
}
