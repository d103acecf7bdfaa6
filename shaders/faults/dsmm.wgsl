// Control: DSMM with a thread per element of the result. A row here is a column of S.

// #import faults/product.wgsl

@compute @workgroup_size(64)
fn main(place: Place) {
    let element = thread_of(place.group, place.groups, place.local);
    if element >= params.rows * params.width {
        return;
    }
    let dense_row = element / params.rows;
    let row = element % params.rows;
    var sum = 0.0;
    for (var at = row_ptr[row]; at < row_ptr[row + 1u]; at++) {
        sum += values[at] * x[dense_row * params.cols + col_idx[at]];
    }
    store(element, sum);
}
