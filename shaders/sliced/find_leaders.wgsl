// Makes each row's word, and counts the room that each slice needs. A thread compares its row with
// the one before, and then walks back over the rows that took the same step.

// #import sliced/layout.wgsl

const NO_STEP = 2u;

struct Params {
    rows: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read_write> row_words: array<u32>;
@group(0) @binding(4) var<storage, read_write> slice_ptr: array<u32>;

var<workgroup> steps: array<u32, THREADS>;
var<workgroup> lens: array<u32, THREADS>;

// 0 or 1, if every column is that far past its match in the row before.
fn step_of(row: u32, len: u32) -> u32 {
    let start = row_ptr[row];
    if row % SLICE == 0u || len == 0u || start - row_ptr[row - 1u] != len {
        return NO_STEP;
    }
    let step = min(col_idx[start] - col_idx[start - len], NO_STEP);
    for (var at = start + 1u; at < start + len && step != NO_STEP; at++) {
        if col_idx[at] - col_idx[at - len] != step {
            return NO_STEP;
        }
    }
    return step;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    var len = 0u;
    var step = NO_STEP;
    if row < params.rows {
        len = row_ptr[row + 1u] - row_ptr[row];
        step = step_of(row, len);
    }
    steps[local] = step;
    lens[local] = len;
    workgroupBarrier();
    if row >= params.rows {
        return;
    }

    // A slice's first row takes no step, which ends this.
    var back = 0u;
    while step != NO_STEP && steps[local - back] == step {
        back++;
    }
    row_words[row] = word_of(len, back * step, row_ptr[row - back] - row_ptr[row - row % SLICE]);
    if row % SLICE == 0u {
        var longest = 0u;
        for (var other = 0u; other < SLICE; other++) {
            longest = max(longest, lens[local + other]);
        }
        slice_ptr[row / SLICE] = longest * SLICE;
    }
}
