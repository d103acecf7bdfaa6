// Measures a matrix's rows, for `auto` to choose by. A thread takes ROWS_PER_THREAD of them, THREADS
// apart, and adds what it found to the totals once. Maxima and sums do not depend on that order.

// #import common/grid.wgsl

const THREADS = 128u;
const ROWS_PER_THREAD = 16u;
// A second matrix's pointers follow the first's, as in common/pair.wgsl, and their rows count together.
const IS_PAIR = false;

struct Params {
    rows: u32,
    // Every this many rows, one is compared with the row before it.
    spacing: u32,
}

struct Survey {
    longest: atomic<u32>,
    filled: atomic<u32>,
    // The compared rows that end where the one before does, and those that end a column on.
    in_step: array<atomic<u32>, 2>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read_write> survey: Survey;

fn len_at(pointer: u32) -> u32 {
    return row_ptr[pointer + 1u] - row_ptr[pointer];
}

fn compare_with_neighbour(row: u32) {
    if len_at(row) > 0u && len_at(row - 1u) > 0u {
        let step = col_idx[row_ptr[row + 1u] - 1u] - col_idx[row_ptr[row] - 1u];
        if step <= 1u {
            atomicAdd(&survey.in_step[step], 1u);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first = workgroup_index(grid.group, grid.groups) * THREADS * ROWS_PER_THREAD;
    let end = min(first + THREADS * ROWS_PER_THREAD, params.rows);
    var longest = 0u;
    var filled = 0u;
    for (var row = first + local; row < end; row += THREADS) {
        var len = len_at(row);
        if IS_PAIR {
            len += len_at(params.rows + 1u + row);
        } else if row > 0u && (row - 1u) % params.spacing == 0u {
            compare_with_neighbour(row);
        }
        longest = max(longest, len);
        filled += u32(len > 0u);
    }
    if longest > atomicLoad(&survey.longest) {
        atomicMax(&survey.longest, longest);
    }
    atomicAdd(&survey.filled, filled);
}
