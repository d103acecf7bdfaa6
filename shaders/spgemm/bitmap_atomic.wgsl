// Fills a window of bitmap.wgsl where the adapter adds f32s atomically: each product goes straight
// to its output. It stands in for bitmap_lists.wgsl.

// The result's arrays again.
@group(0) @binding(5) var<storage, read_write> c_columns: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> c_sums: array<atomic<f32>>;

fn add_product(first_out: u32, window: u32, column: u32, term: f32, is_real: bool) {
    if is_real && column - window < WINDOW {
        let out = first_out + rank_of(column - window);
        atomicStore(&c_columns[out], column);
        atomicAdd(&c_sums[out], term);
    }
}

fn fill_window(row: Row, local: u32, window: u32, first_out: u32, count: u32) {
    for (var rank = local; rank < count; rank += THREADS) {
        atomicStore(&c_sums[first_out + rank], 0.0);
    }
    storageBarrier();
    for (var first = row.products.x; first < row.products.y; first += CAPACITY) {
        let products = expand_nearby(row.entries, first, local, row.products.y);
        let terms = terms_of(products);
        add_product(first_out, window, products.columns.x, terms.x, products.is_real.x);
        add_product(first_out, window, products.columns.y, terms.y, products.is_real.y);
        add_product(first_out, window, products.columns.z, terms.z, products.is_real.z);
        add_product(first_out, window, products.columns.w, terms.w, products.is_real.w);
    }
    workgroupBarrier();
}
