// The largest of all threads' values, as a uniform value that may bound a loop with barriers in it.

var<workgroup> running_max: atomic<u32>;
var<workgroup> found_max: u32;

// It is a barrier too.
fn workgroup_max(local: u32, value: u32) -> u32 {
    atomicStore(&running_max, 0u);
    workgroupBarrier();
    atomicMax(&running_max, value);
    workgroupBarrier();
    if local == 0u {
        found_max = atomicLoad(&running_max);
    }
    return workgroupUniformLoad(&found_max);
}
