// Merge-path sparse addition, first pass: a workgroup merges the columns of one share of the path.
//
// It stages the share's columns and row ends in workgroup memory, and each thread bisects for its
// own STEPS steps and walks them. It keeps two bits per output, for whether A and B have an entry
// there, from which gather.wgsl fills the result with no more merging. A column in both operands is
// given out at A's step and passed over at B's.
//
// SHARE is THREADS * STEPS - 1. Places within a share fit 16 bits.

// #import spgeam/cut.wgsl
// #import scan/workgroup.wgsl

const THREADS = 128u;
// Odd, so that threads start on different banks. `main` spells out this many.
const STEPS = 15u;

@group(0) @binding(7) var<storage, read_write> cuts: array<Cut>;
// Entries per share.
@group(0) @binding(8) var<storage, read_write> share_ptr: array<u32>;
@group(0) @binding(9) var<storage, read_write> merged: array<Merged>;

// A's columns, then B's, then where each finished row ends in both.
var<workgroup> staged: array<u32, THREADS * (STEPS + 1u)>;
// The bits of A, and then of B.
var<workgroup> bits: array<atomic<u32>, 2u * SOURCES_PER_SHARE + 1u>;
var<workgroup> own_cuts: array<Cut, 2>;
var<workgroup> firsts: array<vec2<u32>, SOURCES_PER_SHARE>;

// The share's start, and its numbers of rows and entries.
var<private> origin: Cut;
var<private> size: Cut;

// Where this thread's walk has got to.
var<private> at: Cut;
var<private> end: vec2<u32>;
var<private> last_of_a: u32;
// A bit per step: whether it gave an output, and whether it ended a row.
var<private> gave: u32;
var<private> ended: u32;
// A bit per output, for A in the low half and for B in the high one, and the next output's bit.
var<private> found_in: u32;
var<private> next_bit: u32;

fn pair_of(packed: u32) -> vec2<u32> {
    return vec2(packed & 0xffffu, packed >> 16u);
}

// Places past the share's columns load its last one again, so that no load waits on a branch.
fn four_columns(first: u32) -> vec4<u32> {
    let places = min(first + THREADS * vec4(0u, 1u, 2u, 3u), vec4(max(size.a + size.b, 1u) - 1u));
    let is_a = places < vec4(size.a);
    let entries = places + select(vec4(origin.b - size.a), vec4(origin.a), is_a);
    return columns_of(entries) - select(vec4(params.b_base), vec4(params.a_base), is_a);
}

fn stage_column(place: u32, column: u32) {
    if place < size.a + size.b {
        staged[place] = column;
    }
}

fn stage_four(first: u32, columns: vec4<u32>) {
    stage_column(first, columns.x);
    stage_column(first + THREADS, columns.y);
    stage_column(first + 2u * THREADS, columns.z);
    stage_column(first + 3u * THREADS, columns.w);
}

fn stage(local: u32) {
    let first = four_columns(local);
    let second = four_columns(local + 4u * THREADS);
    let third = four_columns(local + 8u * THREADS);
    let fourth = four_columns(local + 12u * THREADS);
    for (var row = local; row < size.row; row += THREADS) {
        let next = origin.row + row + 1u;
        staged[size.a + size.b + row] = (a_start(next) - origin.a) | ((b_start(next) - origin.b) << 16u);
    }
    // `next_columns` reads one place past the columns, even where no row ends in the share.
    if local == 0u {
        staged[size.a + size.b + size.row] = 0u;
    }
    stage_four(local, first);
    stage_four(local + 4u * THREADS, second);
    stage_four(local + 8u * THREADS, third);
    stage_four(local + 12u * THREADS, fourth);
}

fn row_end(row: u32) -> vec2<u32> {
    if row < size.row {
        return pair_of(staged[size.a + size.b + row]);
    }
    return vec2(size.a, size.b);
}

fn row_start(row: u32) -> vec2<u32> {
    if row == 0u {
        return vec2(0u);
    }
    return row_end(row - 1u);
}

fn find(step: u32) -> Cut {
    var row = 0u;
    for (var span = size.row + 1u; span > 1u; span -= span / 2u) {
        let probe = row + span / 2u;
        let start = row_end(probe - 1u);
        row = select(row, probe, start.x + start.y + probe <= step);
    }
    let first = row_start(row);
    let lengths = row_end(row) - first;
    let diagonal = step - (first.x + first.y + row);
    var low = diagonal - min(diagonal, lengths.y);
    var high = min(diagonal, lengths.x);
    while low < high {
        let middle = (low + high) / 2u;
        let takes_a = staged[first.x + middle] <= staged[size.a + first.y + diagonal - 1u - middle];
        low = select(low, middle + 1u, takes_a);
        high = select(middle, high, takes_a);
    }
    return Cut(row, first.x + low, first.y + diagonal - low);
}

fn next_columns() -> vec2<u32> {
    return select(vec2(NONE), vec2(staged[at.a], staged[size.a + at.b]), vec2(at.a, at.b) < end);
}

// Steps past the share's end look like the ends of rows, and `main` masks them off.
fn take_step(step: u32) {
    let next = next_columns();
    if (next.x & next.y) == NONE {
        at.row += 1u;
        end = row_end(at.row);
        last_of_a = NONE;
        ended |= 1u << step;
        return;
    }
    let takes_a = next.x <= next.y;
    if takes_a || next.y != last_of_a {
        found_in |= next_bit * (u32(takes_a) | select(0u, 0x10000u, next.y <= next.x));
        next_bit <<= 1u;
        gave |= 1u << step;
    }
    last_of_a = select(last_of_a, next.x, takes_a);
    at.a += u32(takes_a);
    at.b += u32(!takes_a);
}

fn take_five_steps(first: u32) {
    take_step(first);
    take_step(first + 1u);
    take_step(first + 2u);
    take_step(first + 3u);
    take_step(first + 4u);
}

fn put_bits(first_word: u32, place: u32, own: u32) {
    if own != 0u {
        atomicOr(&bits[first_word + place / 32u], own << (place % 32u));
        atomicOr(&bits[first_word + place / 32u + 1u], (own >> 1u) >> (31u - place % 32u));
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups);
    if share >= share_count() {
        return;
    }
    var after: Cut;
    if ARE_FEW {
        if local < 2u {
            own_cuts[local] = cut_before(share + local);
        }
        workgroupBarrier();
        origin = own_cuts[0];
        after = own_cuts[1];
        // For `Spgeam::workers`. The path starts at zero.
        if local == 0u {
            cuts[share + 1u] = after;
        }
    } else {
        origin = cuts[share];
        after = cuts[share + 1u];
    }
    size = Cut(after.row - origin.row, after.a - origin.a, after.b - origin.b);
    stage(local);
    if local <= 2u * SOURCES_PER_SHARE {
        atomicStore(&bits[local], 0u);
    }
    workgroupBarrier();

    let steps = size.row + size.a + size.b;
    let first_step = min(local * STEPS, steps);
    let start = find(first_step);
    at = start;
    end = row_end(at.row);
    last_of_a = select(NONE, staged[max(at.a, 1u) - 1u], at.a > row_start(at.row).x);
    let begins_on_a_tie = last_of_a != NONE && next_columns().y == last_of_a;
    gave = 0u;
    ended = 0u;
    found_in = 0u;
    next_bit = 1u;
    take_five_steps(0u);
    take_five_steps(5u);
    take_five_steps(10u);

    let outputs = workgroup_scan(local, countOneBits(gave));
    let own = pair_of(found_in);
    put_bits(0u, outputs.before, own.x);
    put_bits(SOURCES_PER_SHARE, outputs.before, own.y);
    let before_word = (0u - outputs.before) % 32u;
    if before_word < countOneBits(gave) {
        let passed = countOneBits(own & vec2((1u << before_word) - 1u));
        firsts[(outputs.before + before_word) / 32u] = vec2(start.a, start.b + u32(begins_on_a_tie)) + passed;
    }
    // Counted from the share's first output, until gather.wgsl adds where that is.
    var row = origin.row + start.row;
    for (var left = ended & ((1u << min(STEPS, steps - first_step)) - 1u); left != 0u; left &= left - 1u) {
        row += 1u;
        c_row_ptr[row] = outputs.before + countOneBits(gave & (left ^ (left - 1u)));
    }
    workgroupBarrier();

    if 32u * local < outputs.total {
        let first = vec2(origin.a, origin.b) + firsts[local];
        let in_b = atomicLoad(&bits[SOURCES_PER_SHARE + local]);
        merged[share].sources[local] = Sources(atomicLoad(&bits[local]), in_b, first.x, first.y);
    }
    if local == 0u {
        share_ptr[share] = outputs.total;
        merged[share].rows = vec2(origin.row, after.row);
    }
}
