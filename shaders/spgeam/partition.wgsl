// Cuts the merge path of a sum, a thread to a cut.

// #import spgeam/cut.wgsl

@group(0) @binding(7) var<storage, read_write> cuts: array<Cut>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups) * 64u + local;
    if share <= share_count() {
        cuts[share] = cut_before(share);
    }
}
