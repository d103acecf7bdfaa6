// Stands in for put_quad.wgsl in a window that starts or ends within a quad: it stores one by one
// those draws that are in the window. Before the first, the index wraps.

@group(0) @binding(2) var<storage, read_write> out: array<f32>;

fn put_draw(at: u32, draw: f32) {
    if at < window.count {
        out[at] = draw;
    }
}

fn put_quad(quad: u32, draws: vec4<f32>) {
    let first = 4u * quad - window.first_low % 4u;
    put_draw(first, draws.x);
    put_draw(first + 1u, draws.y);
    put_draw(first + 2u, draws.z);
    put_draw(first + 3u, draws.w);
}
