// What the host reads back before it chooses a method. bin.wgsl and followers/find.wgsl fill it in.

const BINS = 9u;
const SIZES = 25u;

struct Census {
    rows_in_bin: array<atomic<u32>, BINS>,
    rows_by_size: array<atomic<u32>, SIZES>,
    products: atomic<u32>,
    most_in_a_row: atomic<u32>,
    widest_narrow_row: atomic<u32>,
    longest_short_row: atomic<u32>,
    products_in_last_bin: atomic<u32>,
    products_in_step: atomic<u32>,
    runs: atomic<u32>,
    products_of_followers: atomic<u32>,
}

@group(0) @binding(8) var<storage, read_write> census: Census;
