// Control: SpGEMM with a thread per row, which gathers its products in a dense row of its own.

// #import faults/common.wgsl

struct Params {
    rows: u32,
    cols: u32,
}

struct Cell {
    sum: f32,
    is_used: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> a_ptr: array<i32>;
@group(0) @binding(2) var<storage, read> a_idx: array<i32>;
@group(0) @binding(3) var<storage, read> a_values: array<f32>;
@group(0) @binding(4) var<storage, read> b_ptr: array<i32>;
@group(0) @binding(5) var<storage, read> b_idx: array<i32>;
@group(0) @binding(6) var<storage, read> b_values: array<f32>;
@group(0) @binding(7) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(8) var<storage, read_write> c_ptr: array<u32>;
@group(0) @binding(9) var<storage, read_write> c_idx: array<u32>;
@group(0) @binding(10) var<storage, read_write> c_values: array<f32>;

@compute @workgroup_size(64)
fn gather(place: Place) {
    let row = thread_of(place.group, place.groups, place.local);
    if row >= params.rows {
        return;
    }
    var count = 0u;
    for (var left = a_ptr[row]; left < a_ptr[row + 1u]; left++) {
        let inner = a_idx[left];
        for (var right = b_ptr[inner]; right < b_ptr[inner + 1]; right++) {
            let cell = row * params.cols + u32(b_idx[right]);
            let term = a_values[left] * b_values[right];
            count += 1u - cells[cell].is_used;
            cells[cell] = Cell(cells[cell].sum + term, 1u);
        }
    }
    c_ptr[row] = count;
}

@compute @workgroup_size(64)
fn compact(place: Place) {
    let row = thread_of(place.group, place.groups, place.local);
    if row < params.rows {
        var next = c_ptr[row];
        for (var column = 0u; column < params.cols; column++) {
            let found = cells[row * params.cols + column];
            if found.is_used == 1u {
                let slot = next;
                c_idx[slot] = column;
                c_values[slot] = found.sum;
                next++;
            }
        }
    }
}
