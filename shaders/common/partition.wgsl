// Cuts the merge path: a thread per cut finds, by bisection, how many rows end before it.
// Row r ends at step row_ptr[r + 1] + r, which grows strictly with r.

// #import common/merge_path.wgsl

@group(0) @binding(6) var<storage, read_write> first_rows: array<u32>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups) * 64u + local;
    if share > share_count() {
        return;
    }
    let cut = first_step(share);
    var low = 0u;
    var high = params.rows;
    while low < high {
        let middle = (low + high) / 2u;
        if row_ptr[middle + 1u] + middle < cut {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    first_rows[share] = low;
}
