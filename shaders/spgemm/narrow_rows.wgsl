// Rows whose columns all lie within SLOTS of each other, a team of LANES threads each. A column's
// remainder is then a perfect hash, and the table is sorted already, from the smallest column round.
//
// A team takes A's entries in turn and spreads over that row of B, whose columns are distinct, so a
// sum needs no atomics and its order is fixed.

// #import common/pair.wgsl
// #import common/workgroup_max.wgsl
// #import spgemm/binned.wgsl
// #import scan/workgroup.wgsl

const THREADS = 32u;
// A power of two, at most THREADS.
const LANES = 8u;
const TEAMS = THREADS / LANES;
const SLOTS_PER_LANE = 16u;
const SLOTS = SLOTS_PER_LANE * LANES;

// A bit for each slot that has a column.
const WORDS = SLOTS / 32u;
var<workgroup> taken: array<atomic<u32>, TEAMS * WORDS>;
var<workgroup> sums: array<Scalar, select(1u, TEAMS * SLOTS, FILL)>;
// For an entry of A per thread: where that row of B starts and ends, and the entry's value.
var<workgroup> runs: array<vec2<u32>, THREADS>;
var<workgroup> scales: array<Scalar, THREADS>;
var<workgroup> smallest: array<atomic<u32>, TEAMS>;
// For 16 consecutive columns per thread: a bit for each that is there, and how many come before.
var<workgroup> found: array<vec2<u32>, THREADS>;

var<private> team: u32;
var<private> lane: u32;

// Neighbouring rows have much the same columns, so each team starts on other banks.
fn slot_of(column: u32) -> u32 {
    return team * SLOTS + (column + team * LANES) % SLOTS;
}

fn add(is_real: bool, column: u32, term: Scalar) {
    if is_real {
        let word = team * WORDS + column / 32u % WORDS;
        // Threads that change one word take turns, and those that only read it do not.
        if (atomicLoad(&taken[word]) & (1u << (column % 32u))) == 0u {
            atomicOr(&taken[word], 1u << (column % 32u));
        }
        if FILL {
            sums[slot_of(column)] += term;
        }
    }
}

fn add_run(run: vec2<u32>, scale: Scalar) {
    var entry = run.x + lane;
    for (; entry + LANES < run.y; entry += 4u * LANES) {
        let wanted = entry + LANES * vec4(0u, 1u, 2u, 3u);
        let at = min(wanted, vec4(run.y - 1u));
        let columns = columns_of(at);
        let terms = scale * values_of(at);
        add(true, columns.x, terms.x);
        add(true, columns.y, terms.y);
        add(wanted.z < run.y, columns.z, terms.z);
        add(wanted.w < run.y, columns.w, terms.w);
    }
    if entry < run.y {
        add(true, col_idx[entry], scale * values[entry]);
    }
}

fn add_products(entries: vec2<u32>, local: u32) {
    let most = workgroup_max(local, entries.y - entries.x);
    for (var first = 0u; first < most; first += LANES) {
        let entry = entries.x + first + lane;
        var run = vec2(0u);
        var scale = Scalar();
        if entry < entries.y {
            run = vec2(b_start(col_idx[entry]), b_start(col_idx[entry] + 1u));
            scale = values[entry];
        }
        scales[local] = scale;
        runs[local] = run;
        if FILL && run.x < run.y {
            atomicMin(&smallest[team], col_idx[run.x]);
        }
        workgroupBarrier();
        for (var step = 0u; step < min(most - first, LANES); step += 1u) {
            add_run(runs[team * LANES + step], scales[team * LANES + step]);
            workgroupBarrier();
        }
    }
}

fn sixteen_bits(column: u32) -> u32 {
    let words = team * WORDS + (column / 32u + vec2(0u, 1u)) % WORDS;
    let later = (atomicLoad(&taken[words.y]) << 1u) << (31u - column % 32u);
    return ((atomicLoad(&taken[words.x]) >> (column % 32u)) | later) & 0xffffu;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    team = local / LANES;
    lane = local % LANES;
    let index = workgroup_index(grid.group, grid.groups) * TEAMS + team;
    let row = binned_rows[bin.bin_start + min(index, bin.bin_len - 1u)];
    if local < TEAMS * WORDS {
        atomicStore(&taken[local], 0u);
    }
    for (var slot = local; FILL && slot < TEAMS * SLOTS; slot += THREADS) {
        sums[slot] = Scalar();
    }
    atomicStore(&smallest[team], NONE);
    add_products(select(vec2(0u), vec2(a_start(row), a_start(row + 1u)), index < bin.bin_len), local);

    let origin = atomicLoad(&smallest[team]);
    let bits = sixteen_bits(origin + 16u * lane);
    let before = workgroup_scan(local, countOneBits(bits)).before;
    found[local] = vec2(bits, before);
    workgroupBarrier();
    let before_team = found[team * LANES].y;
    if !FILL {
        if index < bin.bin_len && lane == LANES - 1u {
            c_row_ptr[row] = before + countOneBits(bits) - before_team;
        }
        return;
    }
    let first_out = c_start(row) - before_team;
    for (var offset = lane; offset < SLOTS; offset += LANES) {
        let sixteen = found[team * LANES + offset / 16u];
        let bit = 1u << (offset % 16u);
        if (sixteen.x & bit) != 0u {
            put_entry(first_out + sixteen.y + countOneBits(sixteen.x & (bit - 1u)), origin + offset, sums[slot_of(origin + offset)]);
        }
    }
}
