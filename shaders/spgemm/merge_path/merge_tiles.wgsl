// One round of merging the sorted parts of rows that span tiles. In round k, runs of 2^k tiles,
// counted from the row's first, merge in pairs. A thread moves one product, as in sort_tiles.wgsl.
// Only a tile's first and last rows can span tiles, and a row that is sorted already stays put.

// #import spgemm/merge_path/batch.wgsl

@group(0) @binding(11) var<storage, read> cuts: array<Cut>;

fn run_start(stretch: vec2<u32>, run: u32) -> u32 {
    return clamp((stretch.x / TILE + (run << batch.merge_round)) * TILE, stretch.x, stretch.y);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let place = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if place >= batch.batch_products {
        return;
    }
    let tile = place / TILE;
    var stretch = stretch_of(cuts[tile].row);
    if place >= stretch.y {
        stretch = stretch_of(cuts[tile + 1u].row);
    }
    let rounds = rounds_for(stretch);
    if place < stretch.x || batch.merge_round >= rounds {
        return;
    }

    let side = (rounds - batch.merge_round) % 2u * batch.batch_products;
    let column = sort_keys[side + place];
    var sum = sort_terms[side + place];
    let run = (tile - stretch.x / TILE) >> batch.merge_round;
    let is_right = run % 2u == 1u;
    let sibling = vec2(run_start(stretch, run ^ 1u), run_start(stretch, (run ^ 1u) + 1u));
    let limit = column + u32(is_right);
    var passed = sibling.x;
    for (var span = sibling.y - sibling.x + 1u; span > 1u; span -= span / 2u) {
        passed += select(0u, span / 2u, sort_keys[side + passed + span / 2u - 1u] < limit);
    }
    if is_right && passed > sibling.x && sort_keys[side + passed - 1u] == column {
        sum = sort_terms[side + passed - 1u] + sum;
    }
    let merged = place + (passed - sibling.x) - select(0u, sibling.y - sibling.x, is_right);
    put_sorted(stretch, rounds - batch.merge_round - 1u, merged, column, sum);
}
