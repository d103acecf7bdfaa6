// Cuts the merge path: a thread per cut finds how many rows end before it.

// #import common/merge_path.wgsl

@group(0) @binding(6) var<storage, read_write> first_rows: array<u32>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups) * 64u + local;
    if share <= share_count() {
        first_rows[share] = rows_before(share);
    }
}
