// A workgroup per row of the last bin, whose rows overflow the largest hash table.

// #import spgemm/bitmap.wgsl
// #import spgemm/binned.wgsl

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    if workgroup_index(grid) < bin.bin_len {
        row_by_bitmap(row_at(binned_rows[bin.bin_start + workgroup_index(grid)]), grid.local);
    }
}
