// Control: sparse addition with a thread per row, which merges its two rows into scratch space. A
// second pass closes the gaps.

// #import faults/common.wgsl

struct Params {
    rows: u32,
    alpha: f32,
    beta: f32,
    // Of A, B and C.
    bases: vec3<u32>,
}

struct Entry {
    column: u32,
    value: f32,
}

const PAST_THE_END = 0xffffffffu;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> a_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> a_idx: array<u32>;
@group(0) @binding(3) var<storage, read> a_values: array<f32>;
@group(0) @binding(4) var<storage, read> b_ptr: array<u32>;
@group(0) @binding(5) var<storage, read> b_idx: array<u32>;
@group(0) @binding(6) var<storage, read> b_values: array<f32>;
@group(0) @binding(7) var<storage, read_write> c_ptr: array<u32>;
@group(0) @binding(8) var<storage, read_write> merged: array<Entry>;
@group(0) @binding(9) var<storage, read_write> c_idx: array<u32>;
@group(0) @binding(10) var<storage, read_write> c_values: array<f32>;

// Where a row of the sum starts in `merged`, which has room for both operands.
fn room_of(row: u32) -> u32 {
    return a_ptr[row] - params.bases.x + b_ptr[row] - params.bases.y;
}

@compute @workgroup_size(64)
fn merge(place: Place) {
    let row = thread_of(place.group, place.groups, place.local);
    if row >= params.rows {
        return;
    }
    var at = vec2(a_ptr[row], b_ptr[row]) - params.bases.xy;
    let ends = vec2(a_ptr[row + 1u], b_ptr[row + 1u]) - params.bases.xy;
    var count = 0u;
    while at.x < ends.x || at.y < ends.y {
        // Not `select`, which evaluates both sides and would read past the end.
        var left = PAST_THE_END;
        if at.x < ends.x {
            left = a_idx[at.x] - params.bases.x;
        }
        var right = PAST_THE_END;
        if at.y < ends.y {
            right = b_idx[at.y] - params.bases.y;
        }
        var value = 0.0;
        if left <= right {
            value += params.alpha * a_values[at.x];
            at.x++;
        }
        if right <= left {
            value += params.beta * b_values[at.y];
            at.y++;
        }
        merged[room_of(row) + count] = Entry(min(left, right), value);
        count++;
    }
    c_ptr[row] = count;
}

@compute @workgroup_size(64)
fn compact(place: Place) {
    let row = thread_of(place.group, place.groups, place.local);
    if row < params.rows {
        let start = c_ptr[row] - params.bases.z;
        for (var offset = 0u; offset < c_ptr[row + 1u] - c_ptr[row]; offset++) {
            let entry = merged[room_of(row) + offset];
            c_idx[start + offset] = entry.column + params.bases.z;
            c_values[start + offset] = entry.value;
        }
    }
}
