// A workgroup per row of a bin whose rows fit its hash table.

// #import spgemm/hash_table.wgsl
// #import spgemm/binned.wgsl

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    if workgroup_index(grid) < bin.bin_len {
        row_by_hash_table(row_at(binned_rows[bin.bin_start + workgroup_index(grid)]), grid.local);
    }
}
