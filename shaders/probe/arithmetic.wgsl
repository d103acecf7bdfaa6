// One invocation finds out whether subnormals survive a product, whether fma is fused, and how
// many iterations of a loop the driver allows. Operands come from memory so that nothing folds.

struct Params {
    iterations: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> operands: array<f32>;
@group(0) @binding(2) var<storage, read_write> findings: array<u32>;

@compute @workgroup_size(1)
fn main() {
    findings[0] = bitcast<u32>(operands[0] * operands[1]);
    findings[1] = bitcast<u32>(fma(operands[2], operands[2], operands[3]));

    // The state has no closed form, so the compiler has to keep the loop.
    var state = 1u;
    var done = 0u;
    while done < params.iterations {
        state = (state ^ (state >> 7u)) * 747796405u + 1u;
        done += 1u;
    }
    findings[2] = done;
    findings[3] = state;
}
