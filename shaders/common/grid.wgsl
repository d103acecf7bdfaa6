// Which workgroup this is, in a one-dimensional dispatch that `Planner::pass` may have folded
// into two, to stay under the limit of workgroups per dimension.

// It holds nothing that differs within a workgroup. Chrome's compiler would take every member to
// differ, and refuse a barrier that depends on one.
struct Grid {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

// It takes the members, and not the Grid: naga's HLSL has the right `num_workgroups` only where the
// entry point itself reads it.
fn workgroup_index(group: vec3<u32>, groups: vec3<u32>) -> u32 {
    return group.y * groups.x + group.x;
}
