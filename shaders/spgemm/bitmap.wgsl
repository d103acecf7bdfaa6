// A row of any size, a WINDOW of columns at a time, with the table used as a bitmap.
//
// All products first set their columns' bits. The number of bits before a column's is its place in
// the row, so nothing is sorted. To fill, the products are then taken CAPACITY at a time and added
// to the result where it lies. One thread alone touches a given output, the one that zeroed it, so
// storage needs no atomics or barriers. The next window starts at the smallest column left.

// #import spgemm/workspace.wgsl
// #import scan/workgroup.wgsl

const WINDOW = 32u * TABLE_WORDS;
// A product's key holds its output's place in the window, above the next product in its list.
const LINK_BITS = 12u;
const LIST_END = (1u << LINK_BITS) - 1u;

// The bits set before each group of four words.
var<workgroup> ranks: array<u32, TABLE_WORDS / 4u>;
var<workgroup> next_window: u32;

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

fn first_window(row: Row, local: u32) -> u32 {
    if params.cols <= WINDOW {
        return 0u;
    }
    var smallest = NONE;
    for (var entry = row.entries.x + local; entry < row.entries.y; entry += THREADS) {
        let first = b_start(col_idx[entry]);
        if first < b_start(col_idx[entry] + 1u) {
            smallest = min(smallest, col_idx[first]);
        }
    }
    return smallest_column(local, smallest);
}

fn set_bit(bit: u32) {
    if bit < WINDOW {
        atomicOr(&table[bit / 32u], 1u << (bit % 32u));
    }
}

// Sets the window's bits, and returns where the next window starts.
fn mark_window(row: Row, local: u32, window: u32) -> u32 {
    var beyond = vec4(NONE);
    for (var first = row.products.x; first < row.products.y; first += CAPACITY) {
        let columns = expand(row.entries, first + places_of(local), row.products.y).columns;
        set_bit(columns.x - window);
        set_bit(columns.y - window);
        set_bit(columns.z - window);
        set_bit(columns.w - window);
        beyond = min(beyond, select(vec4(NONE), columns, columns >= vec4(window + WINDOW)));
    }
    return smallest_column(local, min(min(beyond.x, beyond.y), min(beyond.z, beyond.w)));
}

fn join_list(place: u32, bit: u32, is_real: bool) {
    if is_real && bit < WINDOW {
        let rank = rank_of(bit);
        keys[place] = (rank << LINK_BITS) | (atomicExchange(&links[rank % CAPACITY], place) & LIST_END);
    }
}

fn keys_at(places: vec4<u32>) -> vec4<u32> {
    let at = places % CAPACITY;
    return vec4(keys[at.x], keys[at.y], keys[at.z], keys[at.w]);
}

fn load_if(is_wanted: bool, at: u32) -> Scalar {
    var value = Scalar();
    if is_wanted {
        value = c_values[at];
    }
    return value;
}

fn store_if(is_wanted: bool, at: u32, value: Scalar) {
    if is_wanted {
        c_values[at] = value;
    }
}

// Empties this thread's four lists, side by side. A run of one output reaches memory only once.
fn drain_lists(own: vec4<u32>, first_out: u32) {
    var places = vec4(LIST_END) & vec4(
        atomicExchange(&links[own.x], NONE), atomicExchange(&links[own.y], NONE),
        atomicExchange(&links[own.z], NONE), atomicExchange(&links[own.w], NONE),
    );
    var current = keys_at(places);
    var sums = Quad();
    while any(places != vec4(LIST_END)) {
        let is_live = places != vec4(LIST_END);
        let at = places % CAPACITY;
        sums += select(Quad(), Quad(terms[at.x], terms[at.y], terms[at.z], terms[at.w]), is_live);
        let outputs = current >> vec4(LINK_BITS);
        places = select(places, current & vec4(LIST_END), is_live);
        current = keys_at(places);
        let ends_run = is_live & ((places == vec4(LIST_END)) | ((current >> vec4(LINK_BITS)) != outputs));
        let out = first_out + outputs;
        let totals = sums + Quad(load_if(ends_run.x, out.x), load_if(ends_run.y, out.y), load_if(ends_run.z, out.z), load_if(ends_run.w, out.w));
        store_if(ends_run.x, out.x, totals.x);
        store_if(ends_run.y, out.y, totals.y);
        store_if(ends_run.z, out.z, totals.z);
        store_if(ends_run.w, out.w, totals.w);
        sums = select(sums, Quad(), ends_run);
    }
}

fn fill_window(row: Row, local: u32, window: u32, first_out: u32, count: u32) {
    for (var rank = local; rank < count; rank += THREADS) {
        put_entry(first_out + rank, window + bit_of_rank(rank), Scalar());
    }
    let places = places_of(local);
    for (var first = row.products.x; first < row.products.y; first += CAPACITY) {
        let products = expand(row.entries, first + places, row.products.y);
        let bits = products.columns - window;
        put_terms(places, terms_of(products));
        join_list(places.x, bits.x, products.is_real.x);
        join_list(places.y, bits.y, products.is_real.y);
        join_list(places.z, bits.z, products.is_real.z);
        join_list(places.w, bits.w, products.is_real.w);
        workgroupBarrier();
        drain_lists(places, first_out);
        workgroupBarrier();
    }
}

fn row_by_bitmap(row: Row, local: u32) {
    clear_workspace(local, 0u, NONE);
    workgroupBarrier();
    var window = first_window(row, local);
    var count = 0u;
    while window != NONE {
        let following = mark_window(row, local, window);
        let halves = vec2(population(group_at(2u * local)), population(group_at(2u * local + 1u)));
        let scanned = workgroup_scan(local, halves.x + halves.y);
        if FILL {
            ranks[2u * local] = scanned.before;
            ranks[2u * local + 1u] = scanned.before + halves.x;
            workgroupBarrier();
            fill_window(row, local, window, c_start(row.index) + count, scanned.total);
        }
        count += scanned.total;
        window = following;
        if window != NONE {
            clear_workspace(local, 0u, NONE);
            workgroupBarrier();
        }
    }
    if !FILL && local == 0u {
        c_row_ptr[row.index] = count;
    }
}
