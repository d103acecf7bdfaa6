// Rows of A with at most 4 * QUADS entries, a thread each. It merges their rows of B, which are
// sorted, with the head of each in a register: no table, no sort, no barrier and no atomic.
//
// A step takes the smallest head, and moves on in every row of B that has it. The others load
// element 0 and discard it, so that all of a step's loads are in flight together. Outputs are held
// back and stored HELD at a time, so that each sector of the result reaches memory together.

// #import common/pair.wgsl
// #import spgemm/binned.wgsl

alias Quad = vec4<Scalar>;

const THREADS = 128u;
// A sector of memory. Twice or four times as many were slower.
const HELD = 8u;
// At most 8.
const QUADS = 2u;

// Four rows of B.
struct Ways {
    // NONE where a row is used up.
    heads: vec4<u32>,
    at: vec4<u32>,
    ends: vec4<u32>,
    scales: Quad,
}

var<workgroup> held_columns: array<u32, select(1u, HELD * THREADS, FILL)>;
var<workgroup> held_sums: array<Scalar, select(1u, HELD * THREADS, FILL)>;

var<private> entries: vec2<u32>;
var<private> column: u32;
var<private> next_columns: vec4<u32>;
var<private> terms: Quad;

fn columns_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(col_idx[at.x], col_idx[at.y], col_idx[at.z], col_idx[at.w]);
}

fn values_at(at: vec4<u32>) -> Quad {
    return Quad(values[at.x], values[at.y], values[at.z], values[at.w]);
}

fn b_starts(rows: vec4<u32>) -> vec4<u32> {
    return vec4(b_start(rows.x), b_start(rows.y), b_start(rows.z), b_start(rows.w));
}

fn open(quad: u32) -> Ways {
    var ways = Ways();
    if quad < QUADS {
        let wanted = vec4(entries.x + 4u * quad) + vec4(0u, 1u, 2u, 3u);
        let own = min(wanted, vec4(entries.y - 1u));
        ways.at = b_starts(columns_at(own));
        ways.ends = select(ways.at, b_starts(columns_at(own) + 1u), wanted == own);
        let is_live = ways.at < ways.ends;
        ways.heads = select(vec4(NONE), columns_at(select(vec4(0u), ways.at, is_live)), is_live);
        if FILL {
            ways.scales = values_at(own);
        }
        next_columns = min(next_columns, ways.heads);
    }
    return ways;
}

fn advance(quad: u32, ways: ptr<function, Ways>) {
    if quad < QUADS {
        let has_it = ways.heads == vec4(column);
        if FILL {
            terms += select(Quad(), ways.scales * values_at(select(vec4(0u), ways.at, has_it)), has_it);
        }
        ways.at += vec4<u32>(has_it);
        let has_more = has_it & (ways.at < ways.ends);
        let following = select(vec4(NONE), columns_at(select(vec4(0u), ways.at, has_more)), has_more);
        ways.heads = select(ways.heads, following, has_it);
        next_columns = min(next_columns, ways.heads);
    }
}

// `own` is the outputs that this thread has made of its row so far.
fn release(at: u32, own: vec2<u32>, local: u32) {
    if at - own.x < own.y - own.x {
        put_entry(at, held_columns[at % HELD * THREADS + local], held_sums[at % HELD * THREADS + local]);
    }
}

fn release_four(at: u32, own: vec2<u32>, local: u32) {
    release(at, own, local);
    release(at + 1u, own, local);
    release(at + 2u, own, local);
    release(at + 3u, own, local);
}

fn least(four: vec4<u32>) -> u32 {
    return min(min(four.x, four.y), min(four.z, four.w));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let index = workgroup_index(grid) * THREADS + grid.local;
    if index >= bin.bin_len {
        return;
    }
    let row = binned_rows[bin.bin_start + index];
    entries = vec2(a_start(row), a_start(row + 1u));
    next_columns = vec4(NONE);
    // Named one by one, since an array that a loop indexes would not stay in registers.
    var a = open(0u);
    var b = open(1u);
    var c = open(2u);
    var d = open(3u);
    var e = open(4u);
    var f = open(5u);
    var g = open(6u);
    var h = open(7u);
    let start = select(0u, c_start(row), FILL);
    // A very short row's sectors are mostly its neighbours' too, so holding it back gains nothing.
    let shares_sectors = FILL && c_start(row + 1u) - start <= 2u * HELD;
    var out = start;
    for (column = least(next_columns); column != NONE; column = least(next_columns)) {
        next_columns = vec4(NONE);
        terms = Quad();
        advance(0u, &a);
        advance(1u, &b);
        advance(2u, &c);
        advance(3u, &d);
        advance(4u, &e);
        advance(5u, &f);
        advance(6u, &g);
        advance(7u, &h);
        let sum = (terms.x + terms.y) + (terms.z + terms.w);
        if FILL && shares_sectors {
            put_entry(out, column, sum);
        } else if FILL {
            held_columns[out % HELD * THREADS + grid.local] = column;
            held_sums[out % HELD * THREADS + grid.local] = sum;
            if out % HELD == HELD - 1u || least(next_columns) == NONE {
                release_four(out - out % HELD, vec2(start, out + 1u), grid.local);
                release_four(out - out % HELD + 4u, vec2(start, out + 1u), grid.local);
            }
        }
        out += 1u;
    }
    if !FILL {
        c_row_ptr[row] = out;
    }
}
