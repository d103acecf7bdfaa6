// The entry point of the scalar laws: a thread makes four draws, with the law's `draw_quad`.
// A window starts at a multiple of four.

// #import sample/stream.wgsl

@group(0) @binding(2) var<storage, read_write> out: array<vec4<f32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let quad = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if 4u * quad < window.count {
        let first = draw_index(4u * quad);
        begin(vec2((first.x >> 2u) | (first.y << 30u), first.y >> 2u));
        out[quad] = draw_quad();
    }
}
