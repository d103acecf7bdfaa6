// Merge-path sparse addition: a workgroup takes one share of the path.
//
// It stages the share's columns and row ends in workgroup memory, and each thread bisects for its
// own STEPS steps and counts the entries that they give. To fill, threads walk their steps again
// and note which entries of A and B each output comes from; all then write outputs side by side.
// A column in both operands is given out at A's step and passed over at B's.
//
// SHARE is THREADS * STEPS - 1. Places within a share fit 16 bits.

// #import spgeam/path.wgsl
// #import scan/workgroup.wgsl

const THREADS = 128u;
// Odd, so that threads start on different banks.
const STEPS = 11u;
const ABSENT = 0xffffu;

@group(0) @binding(7) var<storage, read> cuts: array<Cut>;
// Entries per share, and once scanned, where each share's start.
@group(0) @binding(8) var<storage, read_write> share_ptr: array<u32>;

// A's columns, then B's, then where each finished row ends in both.
var<workgroup> staged: array<u32, THREADS * STEPS>;
var<workgroup> sources: array<u32, THREADS * STEPS>;

// The share's start, and its numbers of rows and entries.
var<private> origin: Cut;
var<private> size: Cut;

fn pair_of(packed: u32) -> vec2<u32> {
    return vec2(packed & 0xffffu, packed >> 16u);
}

fn to_stage(at: u32) -> u32 {
    if at < size.a + size.b {
        let is_a = at < size.a;
        let entry = select(origin.b + (at - size.a), origin.a + at, is_a);
        return col_idx[entry] - select(params.b_base, params.a_base, is_a);
    }
    let next_row = min(origin.row + (at - size.a - size.b) + 1u, params.rows);
    return (a_start(next_row) - origin.a) | ((b_start(next_row) - origin.b) << 16u);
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

// Takes `steps` steps from `start`, and returns the place of the output after theirs.
fn walk(start: Cut, steps: u32, first_out: u32, notes: bool, c_origin: u32) -> u32 {
    var at = start;
    var end = row_end(at.row);
    var out = first_out;
    var last_of_a = NONE;
    if at.a > row_start(at.row).x {
        last_of_a = staged[at.a - 1u];
    }
    for (var step = 0u; step < steps; step += 1u) {
        let next = select(vec2(NONE), vec2(staged[at.a], staged[size.a + at.b]), vec2(at.a, at.b) < end);
        if (next.x & next.y) == NONE {
            at.row += 1u;
            end = row_end(at.row);
            last_of_a = NONE;
            if notes {
                c_row_ptr[origin.row + at.row] = c_origin + out + params.c_base;
            }
            continue;
        }
        let takes_a = next.x <= next.y;
        let is_new = takes_a || next.y != last_of_a;
        if notes && is_new {
            sources[out] = select(ABSENT, at.a, takes_a) | (select(ABSENT, at.b, next.y <= next.x) << 16u);
        }
        last_of_a = select(last_of_a, next.x, takes_a);
        at.a += u32(takes_a);
        at.b += u32(!takes_a);
        out += u32(is_new);
    }
    return out;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let share = workgroup_index(grid);
    if share >= share_count() {
        return;
    }
    origin = cuts[share];
    let end = cuts[share + 1u];
    size = Cut(end.row - origin.row, end.a - origin.a, end.b - origin.b);
    let steps = size.row + size.a + size.b;
    for (var at = grid.local; at < steps; at += 4u * THREADS) {
        let places = vec4(at) + THREADS * vec4(0u, 1u, 2u, 3u);
        let words = vec4(to_stage(places.x), to_stage(places.y), to_stage(places.z), to_stage(places.w));
        staged[places.x] = words.x;
        if places.y < steps {
            staged[places.y] = words.y;
        }
        if places.z < steps {
            staged[places.z] = words.z;
        }
        if places.w < steps {
            staged[places.w] = words.w;
        }
    }
    workgroupBarrier();

    let first_step = min(grid.local * STEPS, steps);
    let own_steps = min(STEPS, steps - first_step);
    let start = find(first_step);
    let outputs = workgroup_scan(grid.local, walk(start, own_steps, 0u, false, 0u));
    if !FILL {
        if grid.local == 0u {
            share_ptr[share] = outputs.total;
        }
        return;
    }

    let c_origin = share_ptr[share];
    walk(start, own_steps, outputs.before, true, c_origin);
    if share == 0u && grid.local == 0u {
        c_row_ptr[0] = params.c_base;
    }
    workgroupBarrier();
    for (var out = grid.local; out < outputs.total; out += THREADS) {
        let source = pair_of(sources[out]);
        let has = source != vec2(ABSENT);
        let entries = select(vec2(NONE), vec2(origin.a, origin.b) + source, has);
        let column = staged[select(size.a + source.y, source.x, has.x)];
        put_entry(c_origin + out, column, scaled_sum(entries.x, entries.y));
    }
}
