// Stores four draws at once, in a window that starts and ends at multiples of four.

@group(0) @binding(2) var<storage, read_write> out: array<vec4<f32>>;

fn put_quad(quad: u32, draws: vec4<f32>) {
    out[quad] = draws;
}
