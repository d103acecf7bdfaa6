// Counts the threads that sit where scan/subgroups.wgsl expects them. WGSL does not promise that a
// subgroup holds consecutive threads.

enable subgroups;

const THREADS = 128u;
const SUBGROUP = 32u;

@group(0) @binding(0) var<storage, read_write> in_order: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) local: u32) {
    let found = vec3(subgroupAdd(1u), subgroupExclusiveAdd(1u), subgroupMin(local));
    if all(found == vec3(SUBGROUP, local % SUBGROUP, local - local % SUBGROUP)) {
        atomicAdd(&in_order, 1u);
    }
}
