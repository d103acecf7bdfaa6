// What the controls of `selftest` share. They are written to be plain, and to be easy to break.

struct Place {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

// For workgroups of 64, in a grid that may be folded.
fn thread_of(place: Place) -> u32 {
    return (place.group.y * place.groups.x + place.group.x) * 64u + place.local;
}
