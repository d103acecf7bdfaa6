// Control: SpMM with a thread per element of the result.

// #import faults/product.wgsl

@compute @workgroup_size(64)
fn main(place: Place) {
    let element = thread_of(place.group, place.groups, place.local);
    if element >= params.rows * params.width {
        return;
    }
    let row = element / params.width;
    let column = element % params.width;
    var sum = 0.0;
    for (var at = row_ptr[row]; at < row_ptr[row + 1u]; at++) {
        sum += values[at] * x[col_idx[at] * params.width + column];
    }
    store(element, sum);
}
