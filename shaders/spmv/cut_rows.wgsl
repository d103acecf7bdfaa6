// Cuts the merge path, and moves each cut back to the start of its row: that row, and its first entry.

// #import common/merge_path.wgsl

@group(0) @binding(6) var<storage, read_write> cuts: array<vec2<u32>>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups) * 64u + local;
    if share <= share_count() {
        let row = rows_before(share);
        cuts[share] = vec2(row, row_ptr[row]);
    }
}
