// Fills a window of bitmap.wgsl where the adapter adds f32s atomically: each product goes straight
// to its output. It stands in for bitmap_lists.wgsl.

// A bitmap is dense if one bit in this many is set.
const DENSE = 8u;

// The result's arrays again.
@group(0) @binding(5) var<storage, read_write> c_columns: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> c_sums: array<atomic<f32>>;

fn add_product(first_out: u32, window: u32, column: u32, term: f32, is_real: bool, writes_column: bool) {
    if is_real && column - window < WINDOW {
        let out = first_out + rank_of(column - window);
        if writes_column {
            atomicStore(&c_columns[out], column);
        }
        atomicAdd(&c_sums[out], term);
    }
}

fn fill_window(row: Row, local: u32, window: u32, first_out: u32, count: u32) {
    // Scattered stores are slow. So columns are written in order where the bitmap is dense enough to
    // walk, or where each has several products and is worth finding.
    let span = min(params.cols - window, WINDOW);
    let by_bit = count >= span / DENSE;
    let by_rank = !by_bit && count >= 2u * THREADS && (product_ptr[row.entries.y] - product_ptr[row.entries.x]) / 2u >= count;
    for (var bit = local; by_bit && bit < span; bit += THREADS) {
        if (atomicLoad(&table[bit / 32u]) & (1u << (bit % 32u))) != 0u {
            atomicStore(&c_columns[first_out + rank_of(bit)], window + bit);
        }
    }
    for (var rank = local; rank < count; rank += THREADS) {
        atomicStore(&c_sums[first_out + rank], 0.0);
        if by_rank {
            atomicStore(&c_columns[first_out + rank], window + bit_of_rank(rank));
        }
    }
    let with_products = !by_bit && !by_rank;
    storageBarrier();
    for (var entry = row.entries.x; entry < row.entries.y; entry += STAGED) {
        let runs = stage_runs(entry, row.entries.y, local);
        for (var first = runs.products.x; has_products(runs, first, local); first += CAPACITY) {
            let products = expand_staged(runs, first, local);
            let terms = terms_of(products);
            add_product(first_out, window, products.columns.x, terms.x, products.is_real.x, with_products);
            add_product(first_out, window, products.columns.y, terms.y, products.is_real.y, with_products);
            add_product(first_out, window, products.columns.z, terms.z, products.is_real.z, with_products);
            add_product(first_out, window, products.columns.w, terms.w, products.is_real.w, with_products);
        }
    }
    workgroupBarrier();
}
