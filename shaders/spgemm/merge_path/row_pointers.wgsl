// A thread per row of the batch, and one more: a row starts where its first product's place does.

// #import spgemm/merge_path/batch.wgsl

@group(0) @binding(11) var<storage, read> tile_ptr: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = batch.first_row + workgroup_index(grid.group, grid.groups) * THREADS + local;
    if row > batch.end_row {
        return;
    }
    let place = first_product(row) - batch.batch_start;
    if place < batch.batch_products {
        c_row_ptr[row] = sort_keys[batch.batch_products + place];
    } else {
        c_row_ptr[row] = batch.batch_out + tile_ptr[tile_count()];
    }
}
