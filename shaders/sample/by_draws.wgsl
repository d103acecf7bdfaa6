// The entry point of laws that use rejection: a thread makes one draw, with the law's `draw`.

// #import sample/marsaglia_tsang.wgsl

@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let at = workgroup_index(grid) * THREADS + grid.local;
    if at < window.count {
        begin(draw_index(at));
        out[at] = draw();
    }
}
