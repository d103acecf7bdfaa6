// A small workgroup per row of a bin, with a hash table of the row's columns.
//
// It takes A's entries in turn and spreads over that row of B, whose columns are distinct, so a
// sum needs no atomics and its order is fixed. To fill, the columns are then dealt to buckets by
// their size, and each one's place is its bucket's start plus the smaller ones beside it.

// #import common/pair.wgsl
// #import spgemm/binned.wgsl
// #import scan/workgroup.wgsl

const THREADS = 32u;
// At least `table_size.slots`.
const SLOTS = 256u;
const BUCKETS = 4u * THREADS;

struct TableSize {
    // A power of two, a third more than any row's columns or larger.
    slots: u32,
}

// The most columns that the count found in a row.
@group(0) @binding(7) var<storage, read_write> longest: atomic<u32>;
@group(0) @binding(10) var<uniform> table_size: TableSize;

var<workgroup> table: array<atomic<u32>, SLOTS>;
var<workgroup> sums: array<Scalar, select(1u, SLOTS, FILL)>;
var<workgroup> by_bucket: array<u32, select(1u, SLOTS / 4u * 3u, FILL)>;
// Each bucket's count, then its start, and at last its end. Slot 0 is the first bucket's start.
var<workgroup> buckets: array<atomic<u32>, BUCKETS + 1u>;
// The row's number of columns, its smallest and its largest.
var<workgroup> summary: array<atomic<u32>, 3>;
// For THREADS entries of A: where that row of B starts and ends, and the entry's value.
var<workgroup> runs: array<vec2<u32>, THREADS>;
var<workgroup> scales: array<Scalar, THREADS>;

// The same summary, of the columns that this thread was first to meet.
var<private> claimed: vec3<u32>;

fn slot_of(column: u32) -> u32 {
    var slot = (column * 2654435761u) >> (32u - firstTrailingBit(table_size.slots));
    var held = atomicLoad(&table[slot]);
    while held != column {
        if held == NONE {
            let attempt = atomicCompareExchangeWeak(&table[slot], NONE, column);
            held = select(attempt.old_value, column, attempt.exchanged);
            if attempt.exchanged {
                claimed = vec3(claimed.x + 1u, min(claimed.y, column), max(claimed.z, column));
            }
        } else {
            slot = (slot + 1u) & (table_size.slots - 1u);
            held = atomicLoad(&table[slot]);
        }
    }
    return slot;
}

struct Term {
    // NONE where the run has no entry for this thread.
    column: u32,
    value: Scalar,
}

fn term_at(run: u32, entry: u32) -> Term {
    let is_real = entry < runs[run].y;
    let at = select(0u, entry, is_real);
    var term = Term(select(NONE, col_idx[at], is_real), Scalar());
    if FILL {
        term.value = scales[run] * values[at];
    }
    return term;
}

fn add(term: Term) {
    if term.column != NONE {
        let slot = slot_of(term.column);
        if FILL {
            sums[slot] += term.value;
        }
    }
}

// `first` is this thread's first term of the run, loaded ahead.
fn add_run(run: u32, local: u32, first: Term) {
    add(first);
    for (var entry = runs[run].x + local + THREADS; entry < runs[run].y; entry += THREADS) {
        add(term_at(run, entry));
    }
    // The count needs no barrier, but without one the threads drift apart and run one at a time.
    workgroupBarrier();
}

fn add_products(row: u32, local: u32) {
    let end = a_start(row + 1u);
    for (var first = a_start(row); first < end; first += THREADS) {
        let entry = min(first + local, end - 1u);
        runs[local] = select(vec2(0u), vec2(b_start(col_idx[entry]), b_start(col_idx[entry] + 1u)), first + local < end);
        if FILL {
            scales[local] = values[entry];
        }
        workgroupBarrier();
        for (var run = 0u; run < min(end - first, THREADS); run += 4u) {
            let terms = array(
                term_at(run, runs[run].x + local),
                term_at(run + 1u, runs[run + 1u].x + local),
                term_at(run + 2u, runs[run + 2u].x + local),
                term_at(run + 3u, runs[run + 3u].x + local),
            );
            add_run(run, local, terms[0]);
            add_run(run + 1u, local, terms[1]);
            add_run(run + 2u, local, terms[2]);
            add_run(run + 3u, local, terms[3]);
        }
        workgroupBarrier();
    }
}

// From 1. It never falls as the column grows.
fn bucket_of(column: u32, smallest: u32, scale: f32) -> u32 {
    return 1u + min(u32(f32(column - smallest) * scale), BUCKETS - 1u);
}

fn write_sorted(row: u32, local: u32) {
    let smallest = atomicLoad(&summary[1]);
    let scale = f32(BUCKETS) / f32(atomicLoad(&summary[2]) - smallest + 1u);
    for (var slot = local; slot < table_size.slots; slot += THREADS) {
        let column = atomicLoad(&table[slot]);
        if column != NONE {
            atomicAdd(&buckets[bucket_of(column, smallest, scale)], 1u);
        }
    }
    workgroupBarrier();
    let own = 1u + 4u * local;
    let counts = vec4(atomicLoad(&buckets[own]), atomicLoad(&buckets[own + 1u]), atomicLoad(&buckets[own + 2u]), atomicLoad(&buckets[own + 3u]));
    let scanned = workgroup_scan(local, dot(counts, vec4(1u)));
    atomicStore(&buckets[own], scanned.before);
    atomicStore(&buckets[own + 1u], scanned.before + counts.x);
    atomicStore(&buckets[own + 2u], scanned.before + counts.x + counts.y);
    atomicStore(&buckets[own + 3u], scanned.before + counts.x + counts.y + counts.z);
    workgroupBarrier();
    for (var slot = local; slot < table_size.slots; slot += THREADS) {
        let column = atomicLoad(&table[slot]);
        if column != NONE {
            by_bucket[atomicAdd(&buckets[bucket_of(column, smallest, scale)], 1u)] = column;
        }
    }
    workgroupBarrier();
    let first_out = c_start(row);
    for (var at = local; at < scanned.total; at += THREADS) {
        let column = by_bucket[at];
        let bucket = bucket_of(column, smallest, scale);
        let last = atomicLoad(&buckets[bucket]) - 1u;
        var rank = atomicLoad(&buckets[bucket - 1u]);
        for (var other = rank; other <= last; other += 4u) {
            let places = vec4(other) + vec4(0u, 1u, 2u, 3u);
            let held = min(places, vec4(last));
            let others = vec4(by_bucket[other], by_bucket[held.y], by_bucket[held.z], by_bucket[held.w]);
            rank += dot(vec4<u32>((others < vec4(column)) & (places <= vec4(last))), vec4(1u));
        }
        put_entry(first_out + rank, column, sums[slot_of(column)]);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    if workgroup >= bin.bin_len {
        return;
    }
    let row = binned_rows[bin.bin_start + workgroup];
    for (var slot = local; slot < table_size.slots; slot += 2u * THREADS) {
        atomicStore(&table[slot], NONE);
        atomicStore(&table[slot + THREADS], NONE);
        if FILL {
            sums[slot] = Scalar();
            sums[slot + THREADS] = Scalar();
        }
    }
    if FILL {
        for (var bucket = local; bucket <= BUCKETS; bucket += THREADS) {
            atomicStore(&buckets[bucket], 0u);
        }
    }
    if local < 3u {
        atomicStore(&summary[local], select(0u, NONE, local == 1u));
    }
    claimed = vec3(0u, NONE, 0u);
    add_products(row, local);
    if FILL {
        atomicMin(&summary[1], claimed.y);
        atomicMax(&summary[2], claimed.z);
    } else {
        atomicAdd(&summary[0], claimed.x);
    }
    workgroupBarrier();
    if FILL {
        write_sorted(row, local);
    } else if local == 0u {
        let count = atomicLoad(&summary[0]);
        c_row_ptr[row] = count;
        if count > atomicLoad(&longest) {
            atomicMax(&longest, count);
        }
    }
}
