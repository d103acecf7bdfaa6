// The entry point of the scalar laws: a thread makes four draws, with the law's `draw_quad`.
// Quads are counted from the start of the stream, so a draw does not depend on its window.

// #import sample/stream.wgsl
// #import sample/put_quad.wgsl

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let quad = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if 4u * quad < window.first_low % 4u + window.count {
        let first = draw_index(4u * quad);
        begin(vec2((first.x >> 2u) | (first.y << 30u), first.y >> 2u));
        put_quad(quad, draw_quad());
    }
}
