// Sorts rows into bins by their number of products, a thread per row. Without FILL it counts each
// bin and gathers statistics. With FILL the counters start at each bin's place in `binned_rows`.
//
// Bins 0 to 2 are for rows of up to 8, 16 and 32 entries that meet short rows of B. The next ones
// double in capacity from 128 columns up to LARGEST, and the last takes all the rest. A row with no
// products is in no bin, and is counted here as empty.

// #import spgemm/products.wgsl

const THREADS = 256u;
const BINS = 8u;
// The most entries in a short row, and the longest that its rows of B may be on average.
const SHORT = 32u;
// Rows of up to this many entries are worth measuring from their first column to their last.
const MEASURED = 64u;
const LARGEST = 1024u;

// Rust twin: `Census`.
struct Census {
    rows_in_bin: array<atomic<u32>, BINS>,
    products: atomic<u32>,
    most_in_a_row: atomic<u32>,
    products_in_last_bin: atomic<u32>,
}

@group(0) @binding(8) var<storage, read_write> census: Census;
@group(0) @binding(9) var<storage, read_write> binned_rows: array<u32>;

// This workgroup's rows in each bin, and then their place. After those, its two statistics.
var<workgroup> tallies: array<atomic<u32>, BINS + 2u>;

// How many columns lie from a row's first to its last, which bounds its size as its products do.
fn span_of(entries: vec2<u32>) -> u32 {
    var ends = vec2(NONE, 0u);
    for (var entry = entries.x; entry < entries.y; entry += 1u) {
        let run = vec2(b_start(col_idx[entry]), b_start(col_idx[entry] + 1u));
        if run.x < run.y {
            ends = vec2(min(ends.x, col_idx[run.x]), max(ends.y, col_idx[run.y - 1u]));
        }
    }
    return ends.y - ends.x + 1u;
}

fn bin_of(row: u32, products: u32) -> u32 {
    let entries = a_start(row + 1u) - a_start(row);
    // One thread's row must also end before the whole device is through with all the others.
    let affordable = max(product_ptr[params.a_nnz] >> 17u, 128u);
    if entries <= SHORT && products <= min(SHORT * entries, affordable) {
        return firstLeadingBit(max(entries, 8u) - 1u) - 2u;
    }
    var size = max(entries, products);
    if entries <= MEASURED && products > LARGEST {
        size = min(size, span_of(vec2(a_start(row), a_start(row + 1u))));
    }
    if size > LARGEST {
        return BINS - 1u;
    }
    return firstLeadingBit(max(size, 128u) - 1u) - 3u;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    if grid.local < BINS + 2u {
        atomicStore(&tallies[grid.local], 0u);
    }
    workgroupBarrier();

    let row = workgroup_index(grid) * THREADS + grid.local;
    var bin = NONE;
    var place = 0u;
    if row < params.rows {
        let products = first_product(row + 1u) - first_product(row);
        // Until the row is counted, its pointer remembers its bin. That is 0 where it has none.
        if !FILL {
            c_row_ptr[row] = select(bin_of(row, products) + 1u, 0u, products == 0u);
        }
        bin = c_row_ptr[row] - 1u;
        if bin != NONE {
            place = atomicAdd(&tallies[bin], 1u);
            atomicMax(&tallies[BINS], products);
        }
        if bin == BINS - 1u {
            atomicAdd(&tallies[BINS + 1u], products);
        }
    }
    workgroupBarrier();

    if grid.local < BINS && atomicLoad(&tallies[grid.local]) > 0u {
        let first = atomicAdd(&census.rows_in_bin[grid.local], atomicLoad(&tallies[grid.local]));
        atomicStore(&tallies[grid.local], first);
    }
    if FILL {
        workgroupBarrier();
        if bin != NONE {
            binned_rows[atomicLoad(&tallies[bin]) + place] = row;
        }
    } else if grid.local == 0u {
        atomicMax(&census.products, product_ptr[params.a_nnz]);
        atomicMax(&census.most_in_a_row, atomicLoad(&tallies[BINS]));
        atomicAdd(&census.products_in_last_bin, atomicLoad(&tallies[BINS + 1u]));
    }
}
