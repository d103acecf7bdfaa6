// Writes the row of each entry of a CSR matrix. A thread takes four neighbouring entries: it bisects
// the pointers for the first, and seldom has to for the others.

// #import common/grid.wgsl

const THREADS = 256u;
const ENTRIES_PER_THREAD = 4u;

struct Params {
    rows: u32,
    nnz: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read_write> entry_rows: array<u32>;

// The entry's row is known to be `least` or later.
fn row_of(entry: u32, least: u32) -> u32 {
    if entry < row_ptr[least + 1u] {
        return least;
    }
    var low = least + 1u;
    var high = select(params.rows - 1u, low, entry < row_ptr[low + 1u]);
    while low < high {
        let middle = (low + high) / 2u;
        if row_ptr[middle + 1u] <= entry {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first = ENTRIES_PER_THREAD * (workgroup_index(grid.group, grid.groups) * THREADS + local);
    var row = 0u;
    for (var entry = first; entry < min(first + ENTRIES_PER_THREAD, params.nnz); entry++) {
        row = row_of(entry, row);
        entry_rows[entry] = row;
    }
}
