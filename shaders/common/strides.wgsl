// Where the packs of X and Y lie: row after row for SpMM, or transposed for a DSMM that reads or
// writes its own operands.

struct Strides {
    x_row_stride: u32,
    x_pack_stride: u32,
    y_row_stride: u32,
    y_pack_stride: u32,
}

@group(0) @binding(12) var<uniform> strides: Strides;

fn y_index(row: u32, pack: u32) -> u32 {
    return row * strides.y_row_stride + pack * strides.y_pack_stride;
}
