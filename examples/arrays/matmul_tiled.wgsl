// A workgroup makes one tile of c, from tiles of a and b that it keeps in its own memory.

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

const TILE = 16u;
var<workgroup> tile_a: array<array<f32, TILE>, TILE>;
var<workgroup> tile_b: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) own: vec3<u32>) {
    var sum = 0.0;
    for (var start = 0u; start < sizes.k; start += TILE) {
        var from_a = 0.0;
        var from_b = 0.0;
        if id.y < sizes.m && start + own.x < sizes.k {
            from_a = f32(a[id.y * sizes.k + start + own.x]);
        }
        if id.x < sizes.n && start + own.y < sizes.k {
            from_b = f32(b[(start + own.y) * sizes.n + id.x]);
        }
        tile_a[own.y][own.x] = from_a;
        tile_b[own.y][own.x] = from_b;
        workgroupBarrier();
        var part = 0.0;
        for (var i = 0u; i < TILE; i++) {
            part += tile_a[own.y][i] * tile_b[i][own.x];
        }
        sum += part;
        workgroupBarrier();
    }
    if id.y < sizes.m && id.x < sizes.n {
        c[id.y * sizes.n + id.x] = Scalar(sum);
    }
}
