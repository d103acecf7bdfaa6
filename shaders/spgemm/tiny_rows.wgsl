// Rows of at most TINY entries and products, a thread each. So few columns need no hashing: the
// thread keeps them sorted in its own stripe of workgroup memory, and needs no barrier.

// #import common/pair.wgsl
// #import spgemm/binned.wgsl

const THREADS = 32u;
const TINY = 32u;

var<workgroup> columns: array<u32, TINY * THREADS>;
var<workgroup> sums: array<Scalar, TINY * THREADS>;

// Adds a term to the list at first, first + THREADS, ... before `end`, and returns its new end.
fn insert(first: u32, end: u32, column: u32, term: Scalar) -> u32 {
    var place = end;
    while place > first && columns[place - THREADS] > column {
        place -= THREADS;
    }
    if place > first && columns[place - THREADS] == column {
        if FILL {
            sums[place - THREADS] += term;
        }
        return end;
    }
    for (var at = end; at > place; at -= THREADS) {
        columns[at] = columns[at - THREADS];
        if FILL {
            sums[at] = sums[at - THREADS];
        }
    }
    columns[place] = column;
    if FILL {
        sums[place] = term;
    }
    return end + THREADS;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let index = workgroup_index(grid) * THREADS + grid.local;
    if index >= bin.bin_len {
        return;
    }
    let row = binned_rows[bin.bin_start + index];
    var end = grid.local;
    let a_end = a_start(row + 1u);
    for (var a = a_start(row); a < a_end; a += 1u) {
        let b_end = b_start(col_idx[a] + 1u);
        for (var b = b_start(col_idx[a]); b < b_end; b += 1u) {
            end = insert(grid.local, end, col_idx[b], values[a] * values[b]);
        }
    }
    if FILL {
        let first_out = c_start(row);
        for (var at = grid.local; at < end; at += THREADS) {
            put_entry(first_out + at / THREADS, columns[at], sums[at]);
        }
    } else {
        c_row_ptr[row] = end / THREADS;
    }
}
