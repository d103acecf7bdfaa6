// A workgroup makes all the rows of one share at once. A thread holds four of its products.
//
// Products start in a group per row. In each round, every product sets the bit that its group and
// the next digit of its column name, and the bits set before that one number its new group. After
// the last digit, or once every product is alone, a group is one entry of the result, and its number
// is that entry's place. Nothing is compared, probed or moved. Where the count keeps those places,
// the fill makes no rounds.
//
// WGSL has no atomic addition of floats. So an entry's products are chained into a list by atomic
// exchange, and one thread adds them up. The order varies from run to run.
//
// On an H100 the time is in proportion to the workgroup memory, so every stage uses the same words.

// #import spgemm/merge_rows/share.wgsl
// #import spgemm/unkept.wgsl
// #import scan/workgroup.wgsl

const RECALLS = FILL && KEEPS;

struct Plan {
    most_shares: u32,
}

// Those past the last are empty.
@group(0) @binding(8) var<storage, read> shares: array<Share>;
@group(0) @binding(9) var<uniform> plan: Plan;

// In turn: at the head of a stretch of products, how far on their entries of B are; each round's
// bitmap; each entry's column; its last product, from 1; and the product before each in its list.
var<workgroup> pool: array<atomic<u32>, CAPACITY>;
// Each row's first product. Then the bits set before each word of the bitmap, two to a word.
var<workgroup> ranks: array<u32, select(2u * THREADS, 1u, RECALLS)>;
// A bit for each product that is the head of a stretch.
var<workgroup> heads: array<atomic<u32>, CAPACITY / 32u>;
// At a head, its entry of A. Then the products.
var<workgroup> terms: array<Scalar, select(1u, CAPACITY, FILL)>;
// The number of groups, where all threads must agree on it.
var<workgroup> group_count: u32;

fn pool_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(atomicLoad(&pool[at.x]), atomicLoad(&pool[at.y]), atomicLoad(&pool[at.z]), atomicLoad(&pool[at.w]));
}

fn set_pool(at: vec4<u32>, words: vec4<u32>) {
    atomicStore(&pool[at.x], words.x);
    atomicStore(&pool[at.y], words.y);
    atomicStore(&pool[at.z], words.z);
    atomicStore(&pool[at.w], words.w);
}

fn ranks_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(ranks[at.x], ranks[at.y], ranks[at.z], ranks[at.w]);
}

fn terms_at(at: vec4<u32>) -> Quad {
    return Quad(terms[at.x], terms[at.y], terms[at.z], terms[at.w]);
}

// A stretch gets a head at its start and at every multiple of 32, so one word of `heads` finds it.
fn stage_stretch(stretch: vec2<u32>, offset: u32, scale: Scalar) {
    if stretch.x < stretch.y {
        atomicOr(&heads[stretch.x / 32u], 1u << (stretch.x % 32u));
    }
    for (var head = stretch.x; head < stretch.y; head = (head | 31u) + 1u) {
        atomicStore(&pool[head], offset);
        if FILL {
            terms[head] = scale;
        }
    }
}

fn heads_of(products: vec4<u32>) -> vec4<u32> {
    let at = products / 32u;
    let words = vec4(atomicLoad(&heads[at.x]), atomicLoad(&heads[at.y]), atomicLoad(&heads[at.z]), atomicLoad(&heads[at.w]));
    return 32u * at + firstLeadingBit((words & (vec4(NONE) >> (31u - products % 32u))) | vec4(1u));
}

fn stage_share(share: Share, local: u32) {
    var row_start = 0u;
    if !RECALLS {
        row_start = first_product(min(share.rows.x + local, share.rows.y));
    }
    for (var entry = share.entries.x + local; entry < share.entries.y; entry += THREADS) {
        let stretch = vec2(product_ptr[entry], product_ptr[entry + 1u]) - share.products.x;
        stage_stretch(stretch, b_start(col_idx[entry]) - stretch.x, values[entry]);
    }
    if !RECALLS {
        ranks[local] = row_start - share.products.x;
    }
}

fn rows_of(products: vec4<u32>, rows: u32) -> vec4<u32> {
    var found = vec4(0u);
    for (var span = rows; span > 1u; span -= span / 2u) {
        found = select(found, found + span / 2u, ranks_at(found + span / 2u) <= products);
    }
    return found;
}

// A thread scans four consecutive words, which are kept THREADS apart to spare the banks.
fn word_of(bits: vec4<u32>) -> vec4<u32> {
    return bits / 32u % 4u * THREADS + bits / 128u % THREADS;
}

fn set_bit(word: u32, bit: u32, is_real: bool) {
    if is_real {
        atomicOr(&pool[word], 1u << (bit % 32u));
    }
}

// Makes a bitmap of the bits, and returns how many are set in all.
fn count_bits(bits: vec4<u32>, is_real: vec4<bool>, own: vec4<u32>) -> u32 {
    workgroupBarrier();
    set_pool(own, vec4(0u));
    workgroupBarrier();
    let words = word_of(bits);
    set_bit(words.x, bits.x, is_real.x);
    set_bit(words.y, bits.y, is_real.y);
    set_bit(words.z, bits.z, is_real.z);
    set_bit(words.w, bits.w, is_real.w);
    workgroupBarrier();
    let counts = countOneBits(pool_at(own));
    let scanned = workgroup_scan(own.x, dot(counts, vec4(1u)));
    let before = scanned.before + vec2(0u, counts.x + counts.y);
    let pairs = before | ((before + counts.xz) << vec2(16u));
    ranks[own.x] = pairs.x;
    ranks[own.y] = pairs.y;
    if own.x == 0u {
        group_count = scanned.total;
    }
    return workgroupUniformLoad(&group_count);
}

fn ranks_of(bits: vec4<u32>) -> vec4<u32> {
    let pairs = ranks_at(bits / 64u % 2u * THREADS + bits / 128u % THREADS);
    let below = (vec4(1u) << (bits % 32u)) - 1u;
    return ((pairs >> (bits / 32u % 2u * 16u)) & vec4(0xffffu)) + countOneBits(pool_at(word_of(bits)) & below);
}

// Returns the product that was last before this one.
fn join_list(entry: u32, product: u32, term: Scalar, is_real: bool) -> u32 {
    if !is_real {
        return 0u;
    }
    terms[product] = term;
    return atomicExchange(&pool[entry], product + 1u);
}

fn sums_of_lists(lasts: vec4<u32>) -> Quad {
    var next = lasts;
    var sums = Quad();
    while any(next != vec4(0u)) {
        let is_live = next != vec4(0u);
        let products = max(next, vec4(1u)) - 1u;
        sums += select(Quad(), terms_at(products), is_live);
        next = select(next, pool_at(products), is_live);
    }
    return sums;
}

fn put_column(first_out: u32, entry: u32, entries: u32) {
    if entry < entries {
        c_col_idx[first_out + entry] = atomicLoad(&pool[entry]);
    }
}

fn put_sum(first_out: u32, entry: u32, entries: u32, sum: Scalar) {
    if entry < entries {
        c_values[first_out + entry] = sum;
    }
}

fn put_columns(first_out: u32, entries: u32, own: vec4<u32>) {
    put_column(first_out, own.x, entries);
    put_column(first_out, own.y, entries);
    put_column(first_out, own.z, entries);
    put_column(first_out, own.w, entries);
}

fn place_term(place: u32, term: Scalar, is_real: bool) {
    if is_real {
        terms[place] = term;
    }
}

// Where each entry has one product.
fn lone_terms(own: vec4<u32>, places: vec4<u32>, own_terms: Quad, is_real: vec4<bool>) -> Quad {
    place_term(places.x, own_terms.x, is_real.x);
    place_term(places.y, own_terms.y, is_real.y);
    place_term(places.z, own_terms.z, is_real.z);
    place_term(places.w, own_terms.w, is_real.w);
    workgroupBarrier();
    return terms_at(select(vec4(0u), own, is_real));
}

fn summed_terms(own: vec4<u32>, places: vec4<u32>, own_terms: Quad, is_real: vec4<bool>) -> Quad {
    set_pool(own, vec4(0u));
    workgroupBarrier();
    let links = vec4(
        join_list(places.x, own.x, own_terms.x, is_real.x), join_list(places.y, own.y, own_terms.y, is_real.y),
        join_list(places.z, own.z, own_terms.z, is_real.z), join_list(places.w, own.w, own_terms.w, is_real.w),
    );
    workgroupBarrier();
    let lasts = pool_at(own);
    set_pool(own, links);
    workgroupBarrier();
    return sums_of_lists(lasts);
}

fn put_sums(first_out: u32, entries: u32, own: vec4<u32>, sums: Quad) {
    put_sum(first_out, own.x, entries, sums.x);
    put_sum(first_out, own.y, entries, sums.y);
    put_sum(first_out, own.z, entries, sums.z);
    put_sum(first_out, own.w, entries, sums.w);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let share = shares[min(workgroup, plan.most_shares - 1u)];
    if workgroup >= plan.most_shares || share.products.y == 0u {
        return;
    }
    if local < CAPACITY / 32u {
        atomicStore(&heads[local], 0u);
    }
    workgroupBarrier();
    // These loads start now, so that they are in flight while the share is staged.
    var outs = vec2(0u);
    var places = vec2(0u);
    if FILL {
        outs = vec2(c_start(share.rows.x), c_start(share.rows.y));
        places = recall(workgroup * THREADS + local);
    }
    stage_share(share, local);
    workgroupBarrier();

    let own = local + THREADS * vec4(0u, 1u, 2u, 3u);
    let count = share.products.y - share.products.x;
    let products = min(own, vec4(count - 1u));
    let is_real = products == own;
    let runs = heads_of(products);
    let b_entries = pool_at(runs) + products;
    let columns = columns_of(b_entries);
    var own_terms = Quad();
    if FILL {
        own_terms = terms_at(runs) * values_of(b_entries);
    }

    let rows = share.rows.y - share.rows.x;
    var groups = vec4(places & vec2(0xffffu), places >> vec2(16u));
    if !RECALLS {
        groups = rows_of(products, rows);
    }
    // The first group of this thread's row, and of the next.
    var row_groups = min(local + vec2(0u, 1u), vec2(rows));
    var bits_left = max(32u - countLeadingZeros(params.cols - 1u), 1u);
    // A digit is as long as the bitmap allows: a word per group, and at first more.
    for (var longest = 5u + firstLeadingBit(CAPACITY / rows); !RECALLS && bits_left > 0u; longest = 5u) {
        let digit = min(longest, bits_left);
        bits_left -= digit;
        let bits = (groups << vec4(digit)) | ((columns >> vec4(bits_left)) & vec4((1u << digit) - 1u));
        let entries = count_bits(bits, is_real, own);
        bits_left = select(bits_left, 0u, entries == count);
        if FILL || KEEPS || bits_left > 0u {
            groups = ranks_of(bits);
        }
        if !FILL && local < rows {
            let row_bits = row_groups << vec2(digit);
            row_groups = select(ranks_of(row_bits.xyxy).xy, vec2(entries), row_bits == vec2(32u * CAPACITY));
        }
    }
    if FILL {
        if local == 0u {
            group_count = outs.y - outs.x;
        }
        let entries = workgroupUniformLoad(&group_count);
        // A product that is not real has a real one's column and place, so it may write that again.
        set_pool(groups, columns);
        var sums: Quad;
        if entries == count {
            sums = lone_terms(own, groups, own_terms, is_real);
            put_columns(outs.x, entries, own);
        } else {
            workgroupBarrier();
            put_columns(outs.x, entries, own);
            sums = summed_terms(own, groups, own_terms, is_real);
        }
        put_sums(outs.x, entries, own, sums);
    } else {
        keep(workgroup * THREADS + local, groups.xy | (groups.zw << vec2(16u)));
        if local < rows {
            c_row_ptr[share.rows.x + local] = row_groups.y - row_groups.x;
        }
    }
}
