// Control: Aᵀ times dense vectors, with a thread per entry of A and vector, which adds its term atomically.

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
@group(0) @binding(4) var<storage, read> x: array<f32>;
@group(0) @binding(5) var<storage, read_write> y: array<atomic<u32>>;

@compute @workgroup_size(64)
fn scale(place: Place) {
    let element = thread_of(place.group, place.groups, place.local);
    if element < params.cols * params.width {
        let kept = select(params.beta * bitcast<f32>(atomicLoad(&y[element])), 0.0, params.beta == 0.0);
        atomicStore(&y[element], bitcast<u32>(kept));
    }
}

// It takes whatever is there, adds its own, and puts the sum back until it displaces nothing.
fn add(element: u32, term: f32) {
    var held = bitcast<u32>(term);
    while held != 0u {
        let sum = bitcast<f32>(atomicExchange(&y[element], 0u)) + bitcast<f32>(held);
        held = atomicExchange(&y[element], bitcast<u32>(sum));
    }
}

@compute @workgroup_size(64)
fn scatter(place: Place) {
    let thread = thread_of(place.group, place.groups, place.local);
    if thread >= params.nnz * params.width {
        return;
    }
    let entry = thread / params.width;
    let vector = thread % params.width;
    var row = 0u;
    for (var span = params.rows; span > 1u; span -= span / 2u) {
        row += select(0u, span / 2u, row_ptr[row + span / 2u] <= entry);
    }
    add(col_idx[entry] * params.width + vector, params.alpha * (values[entry] * x[row * params.width + vector]));
}
