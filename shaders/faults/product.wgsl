// The operands of the controls for spmv, spmm and dsmm.

// #import faults/common.wgsl

struct Params {
    rows: u32,
    cols: u32,
    nnz: u32,
    width: u32,
    alpha: f32,
    beta: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read_write> x: array<f32>;
@group(0) @binding(5) var<storage, read_write> y: array<f32>;

fn store(at: u32, sum: f32) {
    var result = params.alpha * sum;
    if params.beta != 0.0 {
        result += params.beta * y[at];
    }
    y[at] = result;
}
