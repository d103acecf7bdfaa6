// Two CSR operands and a CSR result, for spgemm and spgeam. src/kernels/sparse_result.rs binds them.
//
// Each input array holds A's part and then B's, since three whole matrices would need nine
// storage buffers and WebGPU promises eight.
//
// Most shaders run twice. Without FILL they count entries, and with it they write them.

// #import common/grid.wgsl

alias Scalar = f32;
alias Quad = vec4<Scalar>;

const FILL = true;
const NONE = 0xffffffffu;

struct Params {
    alpha: Scalar,
    beta: Scalar,
    // The result's shape.
    rows: u32,
    cols: u32,
    a_nnz: u32,
    b_nnz: u32,
    // What each matrix's pointers and columns count from.
    a_base: u32,
    b_base: u32,
    c_base: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> c_row_ptr: array<u32>;
@group(0) @binding(5) var<storage, read_write> c_col_idx: array<u32>;
@group(0) @binding(6) var<storage, read_write> c_values: array<Scalar>;

// Where a row starts in `col_idx` and `values`.
fn a_start(row: u32) -> u32 {
    return row_ptr[row] - params.a_base;
}

fn b_start(row: u32) -> u32 {
    return row_ptr[params.rows + 1u + row] - params.b_base + params.a_nnz;
}

fn c_start(row: u32) -> u32 {
    return c_row_ptr[row] - params.c_base;
}

// Four at a time, so that their loads are in flight together.
fn columns_of(entries: vec4<u32>) -> vec4<u32> {
    return vec4(col_idx[entries.x], col_idx[entries.y], col_idx[entries.z], col_idx[entries.w]);
}

fn b_starts(rows: vec4<u32>) -> vec4<u32> {
    return vec4(b_start(rows.x), b_start(rows.y), b_start(rows.z), b_start(rows.w));
}

fn values_of(entries: vec4<u32>) -> Quad {
    return Quad(values[entries.x], values[entries.y], values[entries.z], values[entries.w]);
}

fn put_entry(at: u32, column: u32, value: Scalar) {
    c_col_idx[at] = column + params.c_base;
    c_values[at] = value;
}
