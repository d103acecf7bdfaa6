// Reading one row of a sliced matrix.

// #import common/product.wgsl
// #import sliced/layout.wgsl

@group(0) @binding(6) var<storage, read> row_words: array<u32>;
@group(0) @binding(7) var<storage, read> slice_ptr: array<u32>;
@group(0) @binding(8) var<storage, read> sliced_values: array<Scalar>;
// The matrix's own `col_idx`, a word at a time.
@group(0) @binding(9) var<storage, read> leader_columns: array<u32>;

struct Row {
    len: u32,
    shift: u32,
    first_column: u32,
    first_value: u32,
}

fn open_row(row: u32) -> Row {
    let word = row_words[row];
    let lane = row % SLICE;
    return Row(len_in(word), shift_in(word), row_ptr[row - lane] + start_in(word), slice_ptr[row / SLICE] + lane);
}

fn column_of(row: Row, entry: u32) -> u32 {
    return leader_columns[row.first_column + entry] + row.shift;
}

fn value_of(row: Row, entry: u32) -> Scalar {
    return sliced_values[row.first_value + entry * SLICE];
}
