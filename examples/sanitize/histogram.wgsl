// Counts bytes. Each workgroup counts its own in workgroup memory, and adds them to the totals.

@group(0) @binding(0) var<storage, read> bytes: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>, 256>;

var<workgroup> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) bin: u32) {
    atomicStore(&counts[bin], 0u);
    workgroupBarrier();
    if id.x < arrayLength(&bytes) {
        atomicAdd(&counts[bytes[id.x]], 1u);
    }
    workgroupBarrier();
    atomicAdd(&totals[bin], atomicLoad(&counts[bin]));
}
