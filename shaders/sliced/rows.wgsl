// SpMV or SpMM on a sliced matrix: a thread sums one pack of one row. Neighbouring rows are at the
// same entry together, so their loads of x are neighbours too.

// #import sliced/row.wgsl

// The entries whose loads are in flight together: 3 to 9.
const TURN = 8u;

// Past the row's end it loads the last entry again, since a branch would hold up the other loads.
fn term(row: Row, first: u32, offset: u32, pack: u32) -> Pack {
    if offset >= TURN {
        return Pack();
    }
    let entry = min(first + offset, row.len - 1u);
    let product = value_of(row, entry) * x[column_of(row, entry) * params.packs + pack];
    return select(Pack(), product, entry == first + offset);
}

fn three_terms(row: Row, first: u32, offset: u32, pack: u32) -> Pack {
    return term(row, first, offset, pack) + term(row, first, offset + 1u, pack) + term(row, first, offset + 2u, pack);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let index = at / params.packs;
    if index >= params.rows {
        return;
    }
    let pack = at - index * params.packs;
    let row = open_row(index);
    var sum = Pack();
    for (var first = 0u; first < row.len; first += TURN) {
        sum += three_terms(row, first, 0u, pack) + three_terms(row, first, 3u, pack) + three_terms(row, first, 6u, pack);
    }
    store(at, sum);
}
