// A workgroup per row of the last bin, whose rows overflow the largest hash table. Smaller
// bins may have joined it, so the last rows, which are the longest, start first.

// #import spgemm/bitmap.wgsl
// #import spgemm/binned.wgsl

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    if workgroup_index(grid) < bin.bin_len {
        row_by_bitmap(row_at(binned_rows[bin.bin_start + bin.bin_len - 1u - workgroup_index(grid)]), grid.local);
    }
}
