// Cuts a batch's products into tiles: a thread per cut bisects for its product's row and entry.
// The cut after the last tile is that of the last product.

// #import spgemm/merge_path/batch.wgsl

@group(0) @binding(11) var<storage, read_write> cuts: array<Cut>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let tile = workgroup_index(grid.group, grid.groups) * 64u + local;
    if tile > tile_count() {
        return;
    }
    let product = batch.batch_start + min(tile * TILE, batch.batch_products - 1u);
    var row = batch.first_row;
    for (var span = batch.end_row - row; span > 1u; span -= span / 2u) {
        row += select(0u, span / 2u, first_product(row + span / 2u) <= product);
    }
    let entries = vec2(a_start(row), a_start(row + 1u));
    cuts[tile] = Cut(row, expand(entries, vec4(product), product + 1u).a_entries.x);
}
