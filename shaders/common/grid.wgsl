// Where an invocation is in a one-dimensional dispatch that `Bindings::dispatch` may have folded
// into two, to stay under the limit of workgroups per dimension.

struct Grid {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

fn workgroup_index(grid: Grid) -> u32 {
    return grid.group.y * grid.groups.x + grid.group.x;
}
