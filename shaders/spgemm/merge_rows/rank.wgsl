// A workgroup makes all the rows of one share at once. A thread holds four of its products.
//
// Products start in a group per row. In each round, every product sets the bit that its group and
// the next digit of its column name, and the bits set before that one number its new group. After
// the last digit a group is one entry of the result, and its number is that entry's place. Nothing
// is compared, probed or moved, so the time does not depend on how the columns lie.
//
// WGSL has no atomic addition of floats. So an entry's products are chained into a list by atomic
// exchange, and one thread adds them up. The order varies from run to run.

// #import spgemm/merge_rows/share.wgsl
// #import scan/workgroup.wgsl

struct Plan {
    share_count: u32,
}

@group(0) @binding(8) var<storage, read> shares: array<Share>;
@group(0) @binding(9) var<uniform> plan: Plan;

// The rounds' bitmap, which each leaves clear. At the end, each entry's last product, from 1.
var<workgroup> bitmap: array<atomic<u32>, CAPACITY>;
// Two arrays, which each of the three stages uses in its own way.
var<workgroup> staged: array<u32, 2u * CAPACITY>;
// At the head of a stretch of products: how far on their entries of B are, and their row.
const OFFSETS = 0u;
const ROWS = CAPACITY;
// A round's bitmap, and the bits set before each of its words.
const WORDS = 0u;
const RANKS = CAPACITY;
// Each entry's column, and the product before each in its list.
const COLUMNS = 0u;
const LINKS = CAPACITY;
// A bit for each word of `staged` that is the head of a stretch.
var<workgroup> heads: array<atomic<u32>, 2u * CAPACITY / 32u>;
// At a head, its entry of A. At the end, the products.
var<workgroup> terms: array<Scalar, select(1u, CAPACITY, FILL)>;

fn staged_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(staged[at.x], staged[at.y], staged[at.z], staged[at.w]);
}

fn terms_at(at: vec4<u32>) -> Quad {
    return Quad(terms[at.x], terms[at.y], terms[at.z], terms[at.w]);
}

// A stretch gets a head at its start and at every multiple of 32, so one word of `heads` finds it.
fn stage_stretch(part: u32, stretch: vec2<u32>, value: u32, scale: Scalar) {
    if stretch.x < stretch.y {
        atomicOr(&heads[(part + stretch.x) / 32u], 1u << (stretch.x % 32u));
    }
    for (var head = stretch.x; head < stretch.y; head = (head | 31u) + 1u) {
        staged[part + head] = value;
        if FILL && part == OFFSETS {
            terms[head] = scale;
        }
    }
}

fn heads_of(part: u32, products: vec4<u32>) -> vec4<u32> {
    let at = (part + products) / 32u;
    let words = vec4(atomicLoad(&heads[at.x]), atomicLoad(&heads[at.y]), atomicLoad(&heads[at.z]), atomicLoad(&heads[at.w]));
    let so_far = vec4(NONE) >> (31u - products % 32u);
    return part + 32u * (products / 32u) + firstLeadingBit((words & so_far) | vec4(1u));
}

fn stage_share(share: Share, local: u32) {
    let row = min(share.rows.x + local, share.rows.y);
    let row_products = vec2(first_product(row), first_product(min(row + 1u, share.rows.y)));
    for (var entry = share.entries.x + local; entry < share.entries.y; entry += THREADS) {
        let stretch = vec2(product_ptr[entry], product_ptr[entry + 1u]) - share.products.x;
        stage_stretch(OFFSETS, stretch, b_start(col_idx[entry]) - stretch.x, values[entry]);
    }
    stage_stretch(ROWS, row_products - share.products.x, local, Scalar());
}

// A thread scans four consecutive words, which are kept THREADS apart to spare the banks.
fn word_of(bits: vec4<u32>) -> vec4<u32> {
    return bits / 32u % 4u * THREADS + bits / 128u % THREADS;
}

fn set_bit(word: u32, bit: u32, is_real: bool) {
    if is_real {
        atomicOr(&bitmap[word], 1u << (bit % 32u));
    }
}

fn take_word(word: u32) -> u32 {
    let bits = atomicLoad(&bitmap[word]);
    atomicStore(&bitmap[word], 0u);
    return bits;
}

fn stage_word(word: u32, bits: u32, rank: u32) -> u32 {
    staged[WORDS + word] = bits;
    staged[RANKS + word] = rank;
    return rank + countOneBits(bits);
}

// Sets the bits, and returns how many are set in all.
fn count_bits(bits: vec4<u32>, is_real: vec4<bool>, own: vec4<u32>) -> u32 {
    let words = word_of(bits);
    set_bit(words.x, bits.x, is_real.x);
    set_bit(words.y, bits.y, is_real.y);
    set_bit(words.z, bits.z, is_real.z);
    set_bit(words.w, bits.w, is_real.w);
    workgroupBarrier();
    let taken = vec4(take_word(own.x), take_word(own.y), take_word(own.z), take_word(own.w));
    let scanned = workgroup_scan(own.x, dot(countOneBits(taken), vec4(1u)));
    var rank = stage_word(own.x, taken.x, scanned.before);
    rank = stage_word(own.y, taken.y, rank);
    rank = stage_word(own.z, taken.z, rank);
    stage_word(own.w, taken.w, rank);
    workgroupBarrier();
    return scanned.total;
}

fn ranks_of(bits: vec4<u32>) -> vec4<u32> {
    let below = (vec4(1u) << (bits % 32u)) - 1u;
    return staged_at(RANKS + word_of(bits)) + countOneBits(staged_at(WORDS + word_of(bits)) & below);
}

fn join_list(entry: u32, product: u32, column: u32, term: Scalar, is_real: bool) {
    if is_real {
        let previous = atomicExchange(&bitmap[entry], product + 1u);
        staged[LINKS + product] = previous;
        terms[product] = term;
        if previous == 0u {
            staged[COLUMNS + entry] = column;
        }
    }
}

fn sums_of_lists(entries: vec4<u32>) -> Quad {
    var next = vec4(atomicLoad(&bitmap[entries.x]), atomicLoad(&bitmap[entries.y]), atomicLoad(&bitmap[entries.z]), atomicLoad(&bitmap[entries.w]));
    var sums = Quad();
    while any(next != vec4(0u)) {
        let is_live = next != vec4(0u);
        let products = max(next, vec4(1u)) - 1u;
        sums += select(Quad(), terms_at(products), is_live);
        next = select(next, staged_at(LINKS + products), is_live);
    }
    return sums;
}

fn put(first_out: u32, entry: u32, entries: u32, sum: Scalar) {
    if entry < entries {
        put_entry(first_out + entry, staged[COLUMNS + entry], sum);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    if workgroup >= plan.share_count {
        return;
    }
    let share = shares[workgroup];
    let own = local + THREADS * vec4(0u, 1u, 2u, 3u);
    atomicStore(&bitmap[own.x], 0u);
    atomicStore(&bitmap[own.y], 0u);
    atomicStore(&bitmap[own.z], 0u);
    atomicStore(&bitmap[own.w], 0u);
    if local < 2u * CAPACITY / 32u {
        atomicStore(&heads[local], 0u);
    }
    workgroupBarrier();
    stage_share(share, local);
    workgroupBarrier();

    let products = min(own, vec4(share.products.y - share.products.x - 1u));
    let is_real = products == own;
    let runs = heads_of(OFFSETS, products);
    let b_entries = staged_at(runs) + products;
    let columns = columns_of(b_entries);
    var own_terms = Quad();
    var first_out = 0u;
    if FILL {
        own_terms = terms_at(runs) * values_of(b_entries);
        first_out = c_start(share.rows.x);
    }

    let rows = share.rows.y - share.rows.x;
    var groups = staged_at(heads_of(ROWS, products));
    // The first group of this thread's row, and of the next.
    var row_groups = min(local + vec2(0u, 1u), vec2(rows));
    var entries = 0u;
    var bits_left = max(32u - countLeadingZeros(params.cols - 1u), 1u);
    // A digit is as long as the bitmap allows: a word per group, and at first more.
    for (var longest = 5u + firstLeadingBit(CAPACITY / rows); bits_left > 0u; longest = 5u) {
        let digit = min(longest, bits_left);
        bits_left -= digit;
        let bits = (groups << vec4(digit)) | ((columns >> vec4(bits_left)) & vec4((1u << digit) - 1u));
        entries = count_bits(bits, is_real, own);
        if FILL || bits_left > 0u {
            groups = ranks_of(bits);
        }
        if !FILL && local < rows {
            let row_bits = row_groups << vec2(digit);
            row_groups = select(ranks_of(row_bits.xyxy).xy, vec2(entries), row_bits == vec2(32u * CAPACITY));
        }
    }
    if !FILL {
        if local < rows {
            c_row_ptr[share.rows.x + local] = row_groups.y - row_groups.x;
        }
        return;
    }

    workgroupBarrier();
    join_list(groups.x, own.x, columns.x, own_terms.x, is_real.x);
    join_list(groups.y, own.y, columns.y, own_terms.y, is_real.y);
    join_list(groups.z, own.z, columns.z, own_terms.z, is_real.z);
    join_list(groups.w, own.w, columns.w, own_terms.w, is_real.w);
    workgroupBarrier();
    let sums = sums_of_lists(own);
    put(first_out, own.x, entries, sums.x);
    put(first_out, own.y, entries, sums.y);
    put(first_out, own.z, entries, sums.z);
    put(first_out, own.w, entries, sums.w);
}
