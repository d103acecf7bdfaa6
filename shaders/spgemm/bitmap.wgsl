// A workgroup makes a row of any size, a WINDOW of columns at a time, in a bitmap.
//
// All products first set their columns' bits. The number of bits before a column's is its place in
// the row, so nothing is sorted. The next window starts at the smallest column left.

// #import spgemm/staged_runs.wgsl
// #import spgemm/bitmap_lists.wgsl
// #import spgemm/unkept.wgsl
// #import scan/workgroup.wgsl

const THREADS = 256u;
// The products in hand at once.
const PRODUCTS_PER_THREAD = 4u;
const CAPACITY = PRODUCTS_PER_THREAD * THREADS;
// Of four words each: 1 or 2.
const GROUPS_PER_THREAD = 2u;
const TABLE_WORDS = 4u * GROUPS_PER_THREAD * THREADS;
const WINDOW = 32u * TABLE_WORDS;

var<workgroup> table: array<atomic<u32>, TABLE_WORDS>;
// The bits set before each group of four words.
var<workgroup> ranks: array<u32, TABLE_WORDS / 4u>;
var<workgroup> counter: atomic<u32>;
var<workgroup> next_window: u32;

struct Row {
    index: u32,
    entries: vec2<u32>,
    // Its place among the rows whose bitmaps are kept.
    slot: u32,
}

// A thread's four places among CAPACITY.
fn places_of(local: u32) -> vec4<u32> {
    return vec4(local) + THREADS * vec4(0u, 1u, 2u, 3u);
}

fn clear_place(place: u32) {
    atomicStore(&table[place], 0u);
    if GROUPS_PER_THREAD > 1u {
        atomicStore(&table[CAPACITY + place], 0u);
    }
}

fn clear_window(local: u32) {
    let places = places_of(local);
    clear_place(places.x);
    clear_place(places.y);
    clear_place(places.z);
    clear_place(places.w);
    if local == 0u {
        atomicStore(&counter, NONE);
    }
    workgroupBarrier();
}

fn group_at(group: u32) -> vec4<u32> {
    let word = 4u * group;
    return vec4(atomicLoad(&table[word]), atomicLoad(&table[word + 1u]), atomicLoad(&table[word + 2u]), atomicLoad(&table[word + 3u]));
}

fn population(words: vec4<u32>) -> u32 {
    return dot(countOneBits(words), vec4(1u));
}

fn rank_of(bit: u32) -> u32 {
    let own = vec4(bit / 32u % 4u);
    let order = vec4(0u, 1u, 2u, 3u);
    let below = select(select(vec4(0u), vec4(NONE), order < own), vec4((1u << (bit % 32u)) - 1u), order == own);
    return ranks[bit / 128u] + population(group_at(bit / 128u) & below);
}

fn bit_of_rank(rank: u32) -> u32 {
    var group = 0u;
    for (var span = TABLE_WORDS / 8u; span > 0u; span /= 2u) {
        group += select(0u, span, ranks[group + span] <= rank);
    }
    let words = group_at(group);
    let counts = countOneBits(words);
    let before = ranks[group] + vec4(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
    let word = u32(before.y <= rank) + u32(before.z <= rank) + u32(before.w <= rank);
    var bit = 0u;
    for (var span = 16u; span > 0u; span /= 2u) {
        bit += select(0u, span, before[word] + countOneBits(words[word] & ((1u << (bit + span)) - 1u)) <= rank);
    }
    return 128u * group + 32u * word + bit;
}

// The least of all threads' columns. `counter` holds NONE before, and afterwards.
fn smallest_column(local: u32, column: u32) -> u32 {
    if column != NONE {
        atomicMin(&counter, column);
    }
    workgroupBarrier();
    if local == 0u {
        next_window = atomicExchange(&counter, NONE);
    }
    return workgroupUniformLoad(&next_window);
}

// With an early return, FXC would doubt that all threads get the same window, and refuse the barriers.
fn first_window(row: Row, local: u32) -> u32 {
    var window = 0u;
    if params.cols > WINDOW {
        var smallest = NONE;
        for (var entry = row.entries.x + local; entry < row.entries.y; entry += THREADS) {
            let first = b_start(col_idx[entry]);
            if first < b_start(col_idx[entry] + 1u) {
                smallest = min(smallest, col_idx[first]);
            }
        }
        window = smallest_column(local, smallest);
    }
    return window;
}

fn set_bit(bit: u32) {
    // Threads that change one word take turns, and those that only read it do not.
    if bit < WINDOW && (atomicLoad(&table[bit / 32u]) & (1u << (bit % 32u))) == 0u {
        atomicOr(&table[bit / 32u], 1u << (bit % 32u));
    }
}

// Sets the window's bits, and returns where the next window starts.
fn mark_window(row: Row, local: u32, window: u32) -> u32 {
    var beyond = vec4(NONE);
    for (var entry = row.entries.x; entry < row.entries.y; entry += STAGED) {
        let runs = stage_runs(entry, row.entries.y, local);
        for (var first = runs.products.x; has_products(runs, first, local); first += CAPACITY) {
            let columns = expand_staged(runs, first, local).columns;
            set_bit(columns.x - window);
            set_bit(columns.y - window);
            set_bit(columns.z - window);
            set_bit(columns.w - window);
            beyond = min(beyond, select(vec4(NONE), columns, columns >= vec4(window + WINDOW)));
        }
    }
    // One return, as in `first_window`.
    var following = NONE;
    if params.cols <= WINDOW {
        workgroupBarrier();
    } else {
        following = smallest_column(local, min(min(beyond.x, beyond.y), min(beyond.z, beyond.w)));
    }
    return following;
}

// Keeps the bitmap of a row that has one window, or brings it back.
fn exchange_window(row: Row, local: u32) {
    let pairs = (params.cols + 63u) / 64u;
    for (var pair = local; pair < pairs; pair += THREADS) {
        if FILL {
            let words = recall(row.slot * pairs + pair);
            atomicStore(&table[2u * pair], words.x);
            atomicStore(&table[2u * pair + 1u], words.y);
        } else {
            keep(row.slot * pairs + pair, vec2(atomicLoad(&table[2u * pair]), atomicLoad(&table[2u * pair + 1u])));
        }
    }
    workgroupBarrier();
}

fn row_by_bitmap(row: Row, local: u32) {
    clear_window(local);
    var window = first_window(row, local);
    var count = 0u;
    while window != NONE {
        var following = NONE;
        if !(FILL && KEEPS) {
            following = mark_window(row, local, window);
        }
        if KEEPS {
            exchange_window(row, local);
        }
        let own = GROUPS_PER_THREAD * local + vec2(0u, GROUPS_PER_THREAD - 1u);
        let halves = vec2(select(0u, population(group_at(own.x)), own.x < own.y), population(group_at(own.y)));
        let scanned = workgroup_scan(local, halves.x + halves.y);
        if FILL {
            ranks[own.x] = scanned.before;
            ranks[own.y] = scanned.before + halves.x;
            workgroupBarrier();
            fill_window(row, local, window, c_start(row.index) + count, scanned.total);
        }
        count += scanned.total;
        window = following;
        if window != NONE {
            clear_window(local);
        }
    }
    if !FILL && local == 0u {
        c_row_ptr[row.index] = count;
    }
}
