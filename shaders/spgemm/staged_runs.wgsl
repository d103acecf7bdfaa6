// Finds a long row's products by bisection in workgroup memory, STAGED entries of A at a time.

// #import spgemm/products.wgsl

const STAGED = THREADS / 2u;

// For each staged entry, its first product, and how far on from that its row of B starts.
var<workgroup> run_starts: array<u32, STAGED + 1u>;
var<workgroup> run_offsets: array<u32, STAGED>;

// Where each starts and ends.
struct Runs {
    entries: vec2<u32>,
    products: vec2<u32>,
}

fn stage_runs(first_entry: u32, end_entry: u32, local: u32) -> Runs {
    let entries = vec2(first_entry, min(first_entry + STAGED, end_entry));
    let entry = min(first_entry + local, entries.y - 1u);
    let start = product_ptr[min(first_entry + local, entries.y)];
    var offset = 0u;
    if local < STAGED {
        offset = b_start(col_idx[entry]) - start;
    }
    let runs = Runs(entries, vec2(product_ptr[entries.x], product_ptr[entries.y]));
    workgroupBarrier();
    if local <= STAGED {
        run_starts[local] = start;
    }
    if local < STAGED {
        run_offsets[local] = offset;
    }
    workgroupBarrier();
    return runs;
}

// Whether any of the products from `first` on fall to this thread.
fn has_products(runs: Runs, first: u32, local: u32) -> bool {
    return first + local / 32u * 128u + local % 32u < runs.products.y;
}

// A thread's four of the products from `first` on. Each 32 threads take 128 in a row, which mostly
// come from one entry of A where B's rows are long, so one bisection finds them.
fn expand_staged(runs: Runs, first: u32, local: u32) -> Products {
    let numbers = vec4(first + local / 32u * 128u + local % 32u) + vec4(0u, 32u, 64u, 96u);
    let wanted = min(numbers, vec4(runs.products.y - 1u));
    let count = runs.entries.y - runs.entries.x;
    var run = 0u;
    for (var span = count; span > 1u; span -= span / 2u) {
        run += select(0u, span / 2u, run_starts[run + span / 2u] <= wanted.x);
    }
    let near = min(run + 16u, count);
    let reach = select(select(count, near, wanted.w < run_starts[near]), run + 1u, wanted.w < run_starts[run + 1u]);
    var found = vec4(run);
    for (var span = reach - run; span > 1u; span -= span / 2u) {
        let probes = found + span / 2u;
        let starts = vec4(run_starts[probes.x], run_starts[probes.y], run_starts[probes.z], run_starts[probes.w]);
        found = select(found, probes, starts <= wanted);
    }
    let b_entries = wanted + vec4(run_offsets[found.x], run_offsets[found.y], run_offsets[found.z], run_offsets[found.w]);
    return Products(numbers == wanted, runs.entries.x + found, b_entries, columns_of(b_entries));
}
