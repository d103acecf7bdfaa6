// One round of a radix sort of a matrix's entries by column, from the lowest digit up. Every round is
// stable, so each column's entries stay in the order of their rows, and the result is the transpose.
//
// Entries are cut into stretches. One pass counts each stretch's digits, a scan turns the counts into
// where each run of one digit starts, and a second pass moves the entries there.

// #import common/grid.wgsl

struct Params {
    nnz: u32,
    stretches: u32,
    // A digit is the bits of a column from `shift` up, and takes `digits` values, a power of two.
    shift: u32,
    digits: u32,
    // Of a value, which is moved as bits. With none, the entry's own index goes in its place.
    value_words: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> runs: array<u32>;
@group(0) @binding(2) var<storage, read> old_columns: array<u32>;
@group(0) @binding(3) var<storage, read> old_rows: array<u32>;
@group(0) @binding(4) var<storage, read> old_values: array<u32>;
@group(0) @binding(5) var<storage, read_write> new_columns: array<u32>;
@group(0) @binding(6) var<storage, read_write> new_rows: array<u32>;
@group(0) @binding(7) var<storage, read_write> new_values: array<u32>;

fn digit_of(column: u32) -> u32 {
    return (column >> params.shift) & (params.digits - 1u);
}

fn run_of(digit: u32, stretch: u32) -> u32 {
    return digit * params.stretches + stretch;
}
