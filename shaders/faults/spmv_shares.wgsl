// Control: SpMV with a thread per share of 32 entries. A row's first share sums into the row, and
// each later one leaves a carry that the last pass adds.

// #import faults/product.wgsl

const SHARE = 32u;

// The row that each share begins in.
@group(1) @binding(0) var<storage, read_write> first_rows: array<u32>;
@group(1) @binding(1) var<storage, read_write> sums: array<f32>;
@group(1) @binding(2) var<storage, read_write> carries: array<f32>;

@compute @workgroup_size(64)
fn find_rows(place: Place) {
    let start = thread_of(place.group, place.groups, place.local) * SHARE;
    if start >= params.nnz {
        return;
    }
    var low = 0u;
    var high = params.rows;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if row_ptr[middle] <= start {
            low = middle;
        } else {
            high = middle;
        }
    }
    first_rows[thread_of(place.group, place.groups, place.local)] = low;
}

@compute @workgroup_size(64)
fn walk(place: Place) {
    let share = thread_of(place.group, place.groups, place.local);
    let start = share * SHARE;
    if start >= params.nnz {
        return;
    }
    var row = first_rows[share];
    for (var at = start; at < min(start + SHARE, params.nnz); at++) {
        while row_ptr[row + 1u] <= at && row + 1u < params.rows {
            row++;
        }
        let term = values[at] * x[col_idx[at]];
        if row_ptr[row] < start {
            carries[share] += term;
        } else {
            sums[row] += term;
        }
    }
}

@compute @workgroup_size(64)
fn add_carries(place: Place) {
    let row = thread_of(place.group, place.groups, place.local);
    if row >= params.rows {
        return;
    }
    var sum = sums[row];
    let first = row_ptr[row] / SHARE + 1u;
    for (var share = first; share * SHARE < row_ptr[row + 1u]; share++) {
        sum += carries[share];
    }
    store(row, sum);
}
