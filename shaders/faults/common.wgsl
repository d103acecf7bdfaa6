// What the controls of `selftest` share. They are written to be plain, and to be easy to break.

struct Place {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

// For workgroups of 64, in a grid that may be folded. It takes the members, and not the Place: naga's
// HLSL has the right `num_workgroups` only where the entry point itself reads it.
fn thread_of(group: vec3<u32>, groups: vec3<u32>, local: u32) -> u32 {
    return (group.y * groups.x + group.x) * 64u + local;
}
