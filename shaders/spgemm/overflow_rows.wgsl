// A workgroup per listed row, for rows that overflow a hash table or a share. The list may wrap round
// the end of `binned_rows`. Its last rows are the longest, so they start first.

// #import spgemm/bitmap.wgsl
// #import spgemm/binned.wgsl

// A small product has no list, and makes all its rows this way.
const ARE_LISTED = true;

struct Split {
    // Rows with more products are left to split_rows/.
    split_past: u32,
}

@group(0) @binding(10) var<uniform> split: Split;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    if workgroup < bin.bin_len {
        var row = workgroup;
        if ARE_LISTED {
            row = binned_rows[(bin.bin_start + bin.bin_len - 1u - workgroup) % params.rows];
        }
        if first_product(row + 1u) - first_product(row) <= split.split_past {
            row_by_bitmap(Row(row, vec2(a_start(row), a_start(row + 1u)), workgroup), local);
        }
    }
}
