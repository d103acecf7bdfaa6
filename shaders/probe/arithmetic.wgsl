// One invocation finds out whether subnormals survive a product, and whether fma is fused.
// Operands come from memory so that nothing folds.

@group(0) @binding(0) var<storage, read> operands: array<f32>;
@group(0) @binding(1) var<storage, read_write> findings: array<u32>;

@compute @workgroup_size(1)
fn main() {
    findings[0] = bitcast<u32>(operands[0] * operands[1]);
    findings[1] = bitcast<u32>(fma(operands[2], operands[2], operands[3]));
}
