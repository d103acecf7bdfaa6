// One thread bisects for the most rows from `first_row` on that have at most `batch_products`
// products, and reports how many of each that is.

// #import spgemm/merge_path/batch.wgsl

@group(0) @binding(11) var<storage, read_write> batch_size: array<u32>;

@compute @workgroup_size(1)
fn main() {
    var end = batch.first_row;
    for (var span = params.rows + 1u - end; span > 1u; span -= span / 2u) {
        end += select(0u, span / 2u, first_product(end + span / 2u) - batch.batch_start <= batch.batch_products);
    }
    batch_size[0] = end - batch.first_row;
    batch_size[1] = first_product(end) - batch.batch_start;
}
