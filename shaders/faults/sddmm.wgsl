// Control: SDDMM with a thread per entry, which bisects the pointers for its row.

// #import faults/common.wgsl

struct Params {
    rows: u32,
    nnz: u32,
    width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read> u: array<f32>;
@group(0) @binding(5) var<storage, read> v: array<f32>;
@group(0) @binding(6) var<storage, read_write> c_values: array<f32>;

@compute @workgroup_size(64)
fn main(place: Place) {
    let entry = thread_of(place.group, place.groups, place.local);
    if entry >= params.nnz {
        return;
    }
    var row = 0u;
    for (var span = params.rows; span > 1u; span -= span / 2u) {
        row += select(0u, span / 2u, row_ptr[row + span / 2u] <= entry);
    }
    var sum = 0.0;
    for (var at = 0u; at < params.width; at++) {
        sum += u[row * params.width + at] * v[col_idx[entry] * params.width + at];
    }
    c_values[entry] = values[entry] * sum;
}
