// Merge-path SpGEMM expands, sorts and compresses the products, a batch of whole rows at a time.
// In every stage a workgroup takes one tile of TILE products, whatever rows they belong to.
//
// A row's products keep their stretch of places from start to finish, and are merge-sorted by
// column within it: inside each tile first, and then across the tiles that share the row. Merges
// are stable, and each term takes in the sum of the equal columns merged before it. So the last of
// a column's terms ends up holding their total, summed in a fixed order, with no long loop.

// #import spgemm/products.wgsl

const THREADS = 128u;
const TILE = 4u * THREADS;
// Marks the last key of a sorted row.
const ENDS_ROW = 0x80000000u;

struct Batch {
    first_row: u32,
    end_row: u32,
    batch_start: u32,
    batch_products: u32,
    // Where the batch's entries start in the result.
    batch_out: u32,
    merge_round: u32,
}

// The row and the entry of A that a tile's first product comes from.
struct Cut {
    row: u32,
    entry: u32,
}

@group(0) @binding(8) var<uniform> batch: Batch;
// Two sides of `batch_products` each, between which rounds alternate. Rows end on side 0.
@group(0) @binding(9) var<storage, read_write> sort_keys: array<u32>;
@group(0) @binding(10) var<storage, read_write> sort_terms: array<Scalar>;

fn tile_count() -> u32 {
    return (batch.batch_products + TILE - 1u) / TILE;
}

// A row's stretch of places.
fn stretch_of(row: u32) -> vec2<u32> {
    return vec2(first_product(row), first_product(row + 1u)) - batch.batch_start;
}

// The rounds of merging that join all of a stretch's tiles.
fn rounds_for(stretch: vec2<u32>) -> u32 {
    return 32u - countLeadingZeros((stretch.y - 1u) / TILE - stretch.x / TILE);
}

// Puts a product on the side from which `rounds_left` more rounds will bring it to side 0.
fn put_sorted(stretch: vec2<u32>, rounds_left: u32, place: u32, column: u32, term: Scalar) {
    let at = rounds_left % 2u * batch.batch_products + place;
    sort_keys[at] = column | select(0u, ENDS_ROW, rounds_left == 0u && place + 1u == stretch.y);
    sort_terms[at] = term;
}
