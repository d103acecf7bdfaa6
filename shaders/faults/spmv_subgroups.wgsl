// Control for the sanitizer: SpMV with a workgroup per row, which is right for every subgroup size.
// The workgroup's size leaves the last subgroup partly filled at most of them.

enable subgroups;

// #import faults/product.wgsl

const THREADS = 48u;

var<workgroup> subtotals: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    var sum = 0.0;
    for (var at = row_ptr[group.x] + local; at < row_ptr[group.x + 1u]; at += THREADS) {
        sum += values[at] * x[col_idx[at]];
    }
    let subtotal = subgroupAdd(sum);
    subtotals[local] = select(0.0, subtotal, lane == 0u);
    workgroupBarrier();
    if local == 0u {
        var total = 0.0;
        for (var slot = 0u; slot < THREADS; slot++) {
            total += subtotals[slot];
        }
        store(group.x, total);
    }
}
