// Sorts rows into bins by their number of products, a thread per row. Without FILL it counts each
// bin and gathers statistics. With FILL the counters start at each bin's place in `binned_rows`.
//
// Bins 0 to 2 are for rows of up to 8, 16 and 32 entries that meet short rows of B. Bin 3 is for
// narrow rows, whose many products fall within LARGEST columns. The next ones double in capacity
// from 128 products up to LARGEST, and the last takes all the rest. A row with no products is in no
// bin, and is counted here as empty.

// #import spgemm/products.wgsl
// #import spgemm/census.wgsl

const THREADS = 256u;
const NARROW = 3u;
// The most entries in a short row, and the longest that its rows of B may be on average.
const SHORT = 32u;
// A row is worth measuring from its first column to its last with at most this many entries,
const MEASURED = 128u;
// and more than this many products.
const MANY = 256u;
const LARGEST = 1024u;
// Rows past this many products are also counted by the power of two that holds them.
const LEAST_SIZED = 128u;

@group(0) @binding(9) var<storage, read_write> binned_rows: array<u32>;

// This workgroup's rows in each bin, and then their place. After those, its statistics.
const MOST_IN_A_ROW = BINS;
const WIDEST_NARROW_ROW = BINS + 1u;
const PRODUCTS_IN_LAST_BIN = BINS + 2u;
const PRODUCTS_IN_STEP = BINS + 3u;
const LONGEST_SHORT_ROW = BINS + 4u;
const ROWS_BY_SIZE = BINS + 5u;
const TALLIES = ROWS_BY_SIZE + SIZES;
var<workgroup> tallies: array<atomic<u32>, TALLIES>;

// `ends`, widened to take in the first and last columns of the rows of B that four entries meet.
fn widen(ends: vec2<u32>, entries: vec4<u32>) -> vec2<u32> {
    let rows = columns_of(entries);
    let starts = b_starts(rows);
    let stops = b_starts(rows + 1u);
    let firsts = select(vec4(NONE), columns_of(min(starts, stops - 1u)), starts < stops);
    let lasts = select(vec4(0u), columns_of(stops - 1u), starts < stops);
    return vec2(
        min(min(min(firsts.x, firsts.y), min(firsts.z, firsts.w)), ends.x),
        max(max(max(lasts.x, lasts.y), max(lasts.z, lasts.w)), ends.y),
    );
}

// How many columns lie from a row's first to its last, or any number past `enough`. It works
// inwards, as the outer entries show most wide rows at once.
fn span_of(entries: vec2<u32>, enough: u32) -> u32 {
    var ends = vec2(NONE, 0u);
    let last = entries.y - entries.x - 1u;
    for (var done = 0u; 2u * done <= last && (ends.y < ends.x || ends.y - ends.x < enough); done += 2u) {
        let inwards = min(done + vec2(0u, 1u), vec2(last));
        ends = widen(ends, entries.x + vec4(inwards, last - inwards));
    }
    return ends.y - ends.x + 1u;
}

// Whether the row ends where the one before it does or a column on, as in a stencil, or starts so
// with the one after it, as the first of a block does. Such rows meet the same rows of B together.
fn has_like_neighbour(entries: vec2<u32>) -> bool {
    return (entries.x > 0u && col_idx[entries.y - 1u] - col_idx[entries.x - 1u] <= 1u)
        || (entries.y < params.a_nnz && col_idx[entries.y] - col_idx[entries.x] <= 1u);
}

// Threads that change one word take turns, and those that only read it do not.
fn raise(tally: u32, value: u32) {
    if value > atomicLoad(&tallies[tally]) {
        atomicMax(&tallies[tally], value);
    }
}

// A maximum starts from what earlier workgroups found, so that few rows raise it.
fn first_value(tally: u32) -> u32 {
    if !FILL && tally == MOST_IN_A_ROW {
        return atomicLoad(&census.most_in_a_row);
    } else if !FILL && tally == LONGEST_SHORT_ROW {
        return atomicLoad(&census.longest_short_row);
    }
    return 0u;
}

// Also adds the row to the statistics.
fn bin_of(row: u32, products: u32) -> u32 {
    let entries = vec2(a_start(row), a_start(row + 1u));
    let len = entries.y - entries.x;
    raise(MOST_IN_A_ROW, products);
    if products > LEAST_SIZED {
        atomicAdd(&tallies[ROWS_BY_SIZE + firstLeadingBit((products - 1u) / LEAST_SIZED)], 1u);
    }
    // One thread's row must also end before the whole device is through with all the others. Rows in
    // step find their rows of B in the cache, and can be longer.
    let is_in_step = has_like_neighbour(entries);
    let affordable = max(product_ptr[params.a_nnz] >> select(17u, 14u, is_in_step), 128u);
    let is_short = len <= SHORT && products <= min(SHORT * len, affordable);
    // The few short rows at the edges of a wide band are not worth passes of their own.
    if len <= MEASURED && products > MANY && !(is_short && params.a_nnz / params.rows < SHORT) {
        let span = span_of(entries, min(products, LARGEST));
        if span <= min(products, LARGEST) {
            raise(WIDEST_NARROW_ROW, span);
            atomicAdd(&tallies[PRODUCTS_IN_STEP], products);
            return NARROW;
        }
    }
    if is_short {
        raise(LONGEST_SHORT_ROW, len);
        if is_in_step {
            atomicAdd(&tallies[PRODUCTS_IN_STEP], products);
        }
        return firstLeadingBit(max(len, 8u) - 1u) - 2u;
    }
    if max(len, products) > LARGEST {
        atomicAdd(&tallies[PRODUCTS_IN_LAST_BIN], products);
        return BINS - 1u;
    }
    return firstLeadingBit(max(max(len, products), 128u) - 1u) - 2u;
}

// All workgroups queue for these few words, so each changes only those that it must.
fn report(tally: u32, value: u32) {
    if tally >= ROWS_BY_SIZE {
        atomicAdd(&census.rows_by_size[tally - ROWS_BY_SIZE], value);
    } else if tally == PRODUCTS_IN_STEP {
        atomicAdd(&census.products_in_step, value);
    } else if tally == PRODUCTS_IN_LAST_BIN {
        atomicAdd(&census.products_in_last_bin, value);
    } else if tally == WIDEST_NARROW_ROW {
        atomicMax(&census.widest_narrow_row, value);
    } else if tally == LONGEST_SHORT_ROW {
        atomicMax(&census.longest_short_row, value);
    } else if tally == MOST_IN_A_ROW {
        atomicMax(&census.most_in_a_row, value);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at_first = first_value(local);
    if local < TALLIES {
        atomicStore(&tallies[local], at_first);
    }
    workgroupBarrier();

    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    var bin = NONE;
    var place = 0u;
    if row < params.rows {
        // Until the row is counted, its pointer remembers its bin. That is 0 where it has none.
        if FILL {
            bin = c_row_ptr[row] - 1u;
        } else {
            let products = first_product(row + 1u) - first_product(row);
            if products > 0u {
                bin = bin_of(row, products);
            }
            c_row_ptr[row] = bin + 1u;
        }
        if bin != NONE {
            place = atomicAdd(&tallies[bin], 1u);
        }
    }
    workgroupBarrier();

    if local < BINS && atomicLoad(&tallies[local]) > 0u {
        let first = atomicAdd(&census.rows_in_bin[local], atomicLoad(&tallies[local]));
        atomicStore(&tallies[local], first);
    }
    if FILL {
        workgroupBarrier();
        if bin != NONE {
            binned_rows[atomicLoad(&tallies[bin]) + place] = row;
        }
    } else if local < TALLIES && atomicLoad(&tallies[local]) != at_first {
        report(local, atomicLoad(&tallies[local]));
    }
    if !FILL && row == 0u {
        atomicStore(&census.products, product_ptr[params.a_nnz]);
    }
}
