// Rows of A with at most 4 * QUADS entries, a thread each. It merges their rows of B, which are
// sorted, with the head of each in a register: no table and no sort.
//
// A step takes the smallest head, and moves on in every row of B that has it. It starts all its loads
// before it uses any. Every HELD steps, the threads store each other's outputs, so that neighbouring
// threads write neighbouring memory.

// #import common/pair.wgsl
// #import common/workgroup_max.wgsl
// #import spgemm/binned.wgsl

const THREADS = 64u;
// A sector of memory. More would leave room for fewer workgroups, and was slower.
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

// HELD per thread, and a word of padding that keeps the threads on different banks.
var<workgroup> held_columns: array<u32, select(1u, (HELD + 1u) * THREADS, FILL)>;
var<workgroup> held_sums: array<Scalar, select(1u, (HELD + 1u) * THREADS, FILL)>;
// Where each thread's row starts in the result, and its length.
var<workgroup> outputs: array<vec2<u32>, THREADS>;

var<private> entries: vec2<u32>;
var<private> column: u32;
var<private> next_columns: vec4<u32>;
var<private> terms: Quad;

fn open(quad: u32) -> Ways {
    var ways = Ways();
    if quad < QUADS {
        let wanted = vec4(entries.x + 4u * quad) + vec4(0u, 1u, 2u, 3u);
        let own = min(wanted, vec4(entries.y - 1u));
        ways.at = b_starts(columns_of(own));
        ways.ends = select(ways.at, b_starts(columns_of(own) + 1u), wanted == own);
        let is_live = ways.at < ways.ends;
        ways.heads = select(vec4(NONE), columns_of(select(vec4(0u), ways.at, is_live)), is_live);
        if FILL {
            ways.scales = values_of(own);
        }
        next_columns = min(next_columns, ways.heads);
    }
    return ways;
}

// A load under a branch goes straight to its register. A `select` would wait for it, a quad at a time.
fn column_if(is_wanted: bool, entry: u32, otherwise: u32) -> u32 {
    if is_wanted {
        return col_idx[entry];
    }
    return otherwise;
}

fn value_if(is_wanted: bool, entry: u32) -> Scalar {
    if FILL && is_wanted {
        return values[entry];
    }
    return Scalar();
}

// Returns the values that it moved past, and 0 for the other rows.
fn advance(quad: u32, ways: ptr<function, Ways>) -> Quad {
    if quad >= QUADS {
        return Quad();
    }
    let has_it = ways.heads == vec4(column);
    let old = ways.at;
    let passed = Quad(value_if(has_it.x, old.x), value_if(has_it.y, old.y), value_if(has_it.z, old.z), value_if(has_it.w, old.w));
    let at = old + vec4<u32>(has_it);
    let has_more = has_it & (at < ways.ends);
    let heads = select(ways.heads, vec4(NONE), has_it);
    ways.at = at;
    ways.heads = vec4(
        column_if(has_more.x, at.x, heads.x), column_if(has_more.y, at.y, heads.y),
        column_if(has_more.z, at.z, heads.z), column_if(has_more.w, at.w, heads.w),
    );
    return passed;
}

fn take_in(quad: u32, ways: Ways, passed: Quad) {
    if quad < QUADS {
        next_columns = min(next_columns, ways.heads);
        // An infinite scale must not reach the columns that its row lacks. Keeping `has_it` until now
        // made the fill half as slow again, so a stored 0 counts as no product too.
        terms += select(ways.scales * passed, Quad(), passed == Quad());
    }
}

fn release(owner: u32, first_step: u32, offset: u32) {
    if first_step + offset < outputs[owner].y {
        let held = owner * (HELD + 1u) + offset;
        put_entry(outputs[owner].x + first_step + offset, held_columns[held], held_sums[held]);
    }
}

fn release_all(first_step: u32, local: u32) {
    const APART = THREADS / HELD;
    workgroupBarrier();
    for (var owner = local / HELD; owner < THREADS; owner += 4u * APART) {
        release(owner, first_step, local % HELD);
        release(owner + APART, first_step, local % HELD);
        release(owner + 2u * APART, first_step, local % HELD);
        release(owner + 3u * APART, first_step, local % HELD);
    }
    workgroupBarrier();
}

fn least(four: vec4<u32>) -> u32 {
    return min(min(four.x, four.y), min(four.z, four.w));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups) * THREADS + local;
    // Spare threads make the last row again, and store none of it.
    let row = binned_rows[bin.bin_start + min(index, bin.bin_len - 1u)];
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
    // The count takes all its steps in one round.
    var most = 1u;
    if FILL {
        let len = select(0u, c_start(row + 1u) - c_start(row), index < bin.bin_len);
        outputs[local] = vec2(c_start(row), len);
        most = workgroup_max(local, len);
    }
    var step = 0u;
    for (var first_step = 0u; first_step < most; first_step += HELD) {
        for (column = least(next_columns); column != NONE && (!FILL || step < first_step + HELD); column = least(next_columns)) {
            next_columns = vec4(NONE);
            terms = Quad();
            let passed = array(
                advance(0u, &a), advance(1u, &b), advance(2u, &c), advance(3u, &d),
                advance(4u, &e), advance(5u, &f), advance(6u, &g), advance(7u, &h),
            );
            take_in(0u, a, passed[0]);
            take_in(1u, b, passed[1]);
            take_in(2u, c, passed[2]);
            take_in(3u, d, passed[3]);
            take_in(4u, e, passed[4]);
            take_in(5u, f, passed[5]);
            take_in(6u, g, passed[6]);
            take_in(7u, h, passed[7]);
            if FILL {
                let held = local * (HELD + 1u) + step % HELD;
                held_columns[held] = column;
                held_sums[held] = (terms.x + terms.y) + (terms.z + terms.w);
            }
            step += 1u;
        }
        if FILL {
            release_all(first_step, local);
        }
    }
    if !FILL && index < bin.bin_len {
        c_row_ptr[row] = step;
    }
}
