// Control: SpMV with a thread per row.

// #import faults/product.wgsl

@compute @workgroup_size(64)
fn main(place: Place) {
    let row = thread_of(place.group, place.groups, place.local);
    if row >= params.rows {
        return;
    }
    let end = row_ptr[row + 1u];
    var sum = 0.0;
    for (var at = row_ptr[row]; at < end; at++) {
        sum += values[at] * x[col_idx[at]];
    }
    store(row, sum);
}
