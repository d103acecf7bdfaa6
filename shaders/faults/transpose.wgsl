// Control: a transpose with a thread per column of A, which looks for that column in every row.

// #import faults/common.wgsl

struct Params {
    rows: u32,
    cols: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read_write> c_ptr: array<u32>;
@group(0) @binding(5) var<storage, read_write> c_idx: array<u32>;
@group(0) @binding(6) var<storage, read_write> c_values: array<f32>;

const NONE = 0xffffffffu;

fn entry_at(row: u32, column: u32) -> u32 {
    var found = NONE;
    for (var at = row_ptr[row]; at < row_ptr[row + 1u]; at++) {
        found = select(found, at, col_idx[at] == column);
    }
    return found;
}

@compute @workgroup_size(64)
fn count(place: Place) {
    let column = thread_of(place.group, place.groups, place.local);
    if column < params.cols {
        var entries = 0u;
        for (var row = 0u; row < params.rows; row++) {
            entries += u32(entry_at(row, column) != NONE);
        }
        c_ptr[column] = entries;
    }
}

@compute @workgroup_size(64)
fn fill(place: Place) {
    let column = thread_of(place.group, place.groups, place.local);
    if column < params.cols {
        var next = c_ptr[column];
        for (var row = 0u; row < params.rows; row++) {
            let entry = entry_at(row, column);
            if entry != NONE {
                let slot = next;
                c_idx[slot] = row;
                c_values[slot] = values[entry];
                next++;
            }
        }
    }
}
