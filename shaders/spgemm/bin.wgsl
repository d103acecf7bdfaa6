// Sorts rows into bins by their number of products, a thread per row. Without FILL it counts each
// bin and gathers statistics. With FILL the counters start at each bin's place in `binned_rows`.
//
// Bin 0 is for tiny rows. The next ones double in capacity from 128 products up to LARGEST, and
// the last takes all the rest. A row with no products is in no bin, and is counted here as empty.

// #import spgemm/products.wgsl

const THREADS = 256u;
const BINS = 8u;
const TINY = 32u;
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

fn bin_of(entries: u32, products: u32) -> u32 {
    if max(entries, products) <= TINY {
        return 0u;
    }
    if max(entries, products) > LARGEST {
        return BINS - 1u;
    }
    return firstLeadingBit(max(products, 128u) - 1u) - 5u;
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
        if products == 0u {
            c_row_ptr[row] = 0u;
        } else {
            bin = bin_of(a_start(row + 1u) - a_start(row), products);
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
