// The simple SpGEMM: a workgroup per row, with a flag and an accumulator for every column.
//
// Rows come in batches, and each row of a batch has its own stretch of scratch. The workgroup takes
// A's entries in turn and spreads over that row of B, whose columns are distinct, so sums need no
// atomics and are reproducible. Each thread then scatters a run of flag words into CSR, and clears
// them for the next batch. A column's first term overwrites its accumulator, which is never cleared.

// #import common/pair.wgsl
// #import scan/workgroup.wgsl

const THREADS = 64u;

struct Batch {
    first_row: u32,
    end_row: u32,
}

@group(0) @binding(7) var<storage, read_write> flags: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> accumulators: array<Scalar>;
@group(0) @binding(9) var<uniform> batch: Batch;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let slot = workgroup_index(grid.group, grid.groups);
    let row = batch.first_row + slot;
    if row >= batch.end_row {
        return;
    }
    let first_flag = slot * ((params.cols + 31u) / 32u);
    let first_sum = slot * params.cols;

    // Only the words from low to high can have flags set.
    var low = NONE;
    var high = 0u;
    for (var a = a_start(row); a < a_start(row + 1u); a += 1u) {
        let span = vec2(b_start(col_idx[a]), b_start(col_idx[a] + 1u));
        if span.x == span.y {
            continue;
        }
        low = min(low, col_idx[span.x] / 32u);
        high = max(high, col_idx[span.y - 1u] / 32u + 1u);
        for (var b = span.x + local; b < span.y; b += THREADS) {
            let column = col_idx[b];
            let bit = 1u << (column % 32u);
            let was_set = (atomicOr(&flags[first_flag + column / 32u], bit) & bit) != 0u;
            if FILL {
                let so_far = select(Scalar(), accumulators[first_sum + column], was_set);
                accumulators[first_sum + column] = so_far + values[a] * values[b];
            }
        }
        if FILL {
            storageBarrier();
        }
    }
    storageBarrier();

    low = min(low, high);
    let run = (high - low + THREADS - 1u) / THREADS;
    let words = min(vec2(low) + run * vec2(local, local + 1u), vec2(high));
    var count = 0u;
    for (var word = words.x; word < words.y; word += 1u) {
        count += countOneBits(atomicLoad(&flags[first_flag + word]));
    }
    let scanned = workgroup_scan(local, count);
    var out = scanned.before;
    for (var word = words.x; word < words.y && out < scanned.before + count; word += 1u) {
        var bits = atomicExchange(&flags[first_flag + word], 0u);
        for (; FILL && bits != 0u; bits &= bits - 1u) {
            let column = 32u * word + firstTrailingBit(bits);
            put_entry(c_start(row) + out, column, accumulators[first_sum + column]);
            out += 1u;
        }
    }
    if !FILL && local == 0u {
        c_row_ptr[row] = scanned.total;
    }
}
