// Copies the values into their slices, a thread to a row. Padding is never read, so it is left alone.

// #import sliced/layout.wgsl

alias Scalar = f32;

struct Params {
    rows: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<Scalar>;
@group(0) @binding(3) var<storage, read> slice_ptr: array<u32>;
@group(0) @binding(4) var<storage, read_write> sliced_values: array<Scalar>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if row >= params.rows {
        return;
    }
    let start = row_ptr[row];
    let len = row_ptr[row + 1u] - start;
    let first = slice_ptr[row / SLICE] + row % SLICE;
    for (var entry = 0u; entry < len; entry++) {
        sliced_values[first + entry * SLICE] = values[start + entry];
    }
}
