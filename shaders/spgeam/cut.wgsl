// Finds where a share of a sum's merge path starts, by bisecting for the row, and then for the
// diagonal within that row. A cut that would part two entries of one column moves on by one step, so
// no entry of the result is shared and a share has at most SHARE + 1 steps.

// #import spgeam/path.wgsl

fn steps_before(row: u32) -> u32 {
    return a_start(row) + (b_start(row) - params.a_nnz) + row;
}

fn cut_before(share: u32) -> Cut {
    let step = min(share * SHARE, step_count());
    var row = 0u;
    for (var span = params.rows + 1u; span > 1u; span -= span / 2u) {
        row = select(row, row + span / 2u, steps_before(row + span / 2u) <= step);
    }
    let first = vec2(a_start(row), b_start(row));
    let end = vec2(a_start(min(row + 1u, params.rows)), b_start(min(row + 1u, params.rows)));
    let diagonal = step - steps_before(row);
    var low = diagonal - min(diagonal, end.y - first.y);
    var high = min(diagonal, end.x - first.x);
    while low < high {
        let middle = (low + high) / 2u;
        if a_column(first.x + middle, end.x) <= b_column(first.y + diagonal - 1u - middle, end.y) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    var cut = Cut(row, first.x + low, first.y + diagonal - low);
    if low > 0u && a_column(cut.a - 1u, end.x) == b_column(cut.b, end.y) {
        cut.b += 1u;
    }
    return cut;
}
