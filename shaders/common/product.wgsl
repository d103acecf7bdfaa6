// The operands of Y = alpha * A * X + beta * Y, for spmv, spmm and dsmm.
// src/kernels/dense_product.rs binds them.
//
// Entries are loaded four at a time, from a multiple of four: a quad. Buffers are padded with
// zeros, so a quad that holds any real entry is safe to load and to gather through.

// #import common/grid.wgsl
// #import common/values.wgsl

alias Scalar = f32;
// The neighbouring columns of X and Y that one thread takes: a scalar, or a vector of them.
alias Pack = Scalar;

struct Params {
    alpha: Scalar,
    beta: Scalar,
    rows: u32,
    nnz: u32,
    // Packs in a row of X or Y.
    packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read> x: array<Pack>;
@group(0) @binding(5) var<storage, read_write> y: array<Pack>;

// Which of a quad's entries lie in start..end.
fn quad_mask(quad: u32, start: u32, end: u32) -> vec4<bool> {
    return vec4(4u * quad - start) + vec4(0u, 1u, 2u, 3u) < vec4(end - start);
}

// With beta = 0 the old value is not read, so that a NaN there cannot leak.
fn store(at: u32, sum: Pack) {
    var result = params.alpha * sum;
    if params.beta != Scalar() {
        result += params.beta * y[at];
    }
    y[at] = result;
}
