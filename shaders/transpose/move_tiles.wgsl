// Moves the entries of a stretch to their runs, with a workgroup to each. It first sorts them in
// workgroup memory, so that neighbouring threads write neighbouring words.
//
// A team of 16 threads takes 128 neighbouring entries, in eight turns. It has a word for each digit:
// the high half counts that digit so far, and in the low half a thread sets its own bit for the turn
// in which it holds that digit. Together they give each entry its rank, whatever the order of the atomics.

// #import transpose/tile.wgsl
// #import scan/workgroup.wgsl

const LANES = 16u;
const TEAMS = THREADS / LANES;
// Odd, so that two teams' words for one digit lie on different banks.
const STRIDE = DIGITS + 1u;

// First the teams' words. Then where each team's entries of each digit start. Then the entries.
var<workgroup> cells: array<atomic<u32>, TEAMS * STRIDE>;
// For each digit, from an entry's place in the sorted stretch to its place among all.
var<workgroup> offsets: array<u32, DIGITS>;

struct Eight {
    early: vec4<u32>,
    late: vec4<u32>,
}

// How many earlier entries of the team have the same digit, for four turns.
fn ranks_of(own_cells: vec4<u32>, lane: u32) -> vec4<u32> {
    var queue = own_cells;
    for (var turn = 0u; turn < 4u; turn++) {
        atomicAdd(&cells[queue.x], (1u << LANES) | (1u << lane));
        workgroupBarrier();
        let word = atomicLoad(&cells[queue.x]);
        workgroupBarrier();
        // Adding and subtracting commute, so the next turn need not wait for this.
        atomicSub(&cells[queue.x], 1u << lane);
        queue = vec4(queue.yzw, (word >> LANES) - countOneBits((word % (1u << LANES)) >> lane));
    }
    return queue;
}

fn counts_to_starts(digit: u32, stretch: u32) {
    var total = 0u;
    var run_start = 0u;
    if digit < params.digits {
        run_start = runs[run_of(digit, stretch)];
        for (var team = 0u; team < TEAMS; team += 4u) {
            let counts = load((team + vec4(0u, 1u, 2u, 3u)) * STRIDE + digit) >> vec4(LANES);
            total += counts.x + counts.y + counts.z + counts.w;
        }
    }
    var start = workgroup_scan(digit, total).before;
    if digit < params.digits {
        offsets[digit] = run_start - start;
        for (var team = 0u; team < TEAMS; team += 4u) {
            let at = (team + vec4(0u, 1u, 2u, 3u)) * STRIDE + digit;
            let counts = load(at) >> vec4(LANES);
            let ends = start + vec4(counts.x, counts.x + counts.y, counts.x + counts.y + counts.z, dot(counts, vec4(1u)));
            store(at, vec4(start, ends.xyz));
            start = ends.w;
        }
    }
}

fn load(at: vec4<u32>) -> vec4<u32> {
    return vec4(atomicLoad(&cells[at.x]), atomicLoad(&cells[at.y]), atomicLoad(&cells[at.z]), atomicLoad(&cells[at.w]));
}

fn store(at: vec4<u32>, words: vec4<u32>) {
    atomicStore(&cells[at.x], words.x);
    atomicStore(&cells[at.y], words.y);
    atomicStore(&cells[at.z], words.z);
    atomicStore(&cells[at.w], words.w);
}

// Leaves each word at its place, and returns those at the places that this thread writes out.
fn exchange(words: Eight, places: Eight, taken: Eight) -> Eight {
    workgroupBarrier();
    store(places.early, words.early);
    store(places.late, words.late);
    workgroupBarrier();
    return Eight(load(taken.early), load(taken.late));
}

fn rows_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(old_rows[at.x], old_rows[at.y], old_rows[at.z], old_rows[at.w]);
}

fn values_at(entries: vec4<u32>, word: u32) -> vec4<u32> {
    if params.value_words == 0u {
        return entries;
    }
    let at = entries * params.value_words + word;
    return vec4(old_values[at.x], old_values[at.y], old_values[at.z], old_values[at.w]);
}

fn goals_of(columns: vec4<u32>, places: vec4<u32>) -> vec4<u32> {
    let digits = digits_of(columns);
    return places + vec4(offsets[digits.x], offsets[digits.y], offsets[digits.z], offsets[digits.w]);
}

fn put_indices(goal: u32, column: u32, row: u32, is_real: bool) {
    if is_real {
        new_columns[goal] = column;
        new_rows[goal] = row;
    }
}

fn put_four_indices(goals: vec4<u32>, columns: vec4<u32>, rows: vec4<u32>, are_real: vec4<bool>) {
    put_indices(goals.x, columns.x, rows.x, are_real.x);
    put_indices(goals.y, columns.y, rows.y, are_real.y);
    put_indices(goals.z, columns.z, rows.z, are_real.z);
    put_indices(goals.w, columns.w, rows.w, are_real.w);
}

fn put_value(at: u32, word: u32, is_real: bool) {
    if is_real {
        new_values[at] = word;
    }
}

fn put_four_values(at: vec4<u32>, words: vec4<u32>, are_real: vec4<bool>) {
    put_value(at.x, words.x, are_real.x);
    put_value(at.y, words.y, are_real.y);
    put_value(at.z, words.z, are_real.z);
    put_value(at.w, words.w, are_real.w);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let stretch = workgroup_index(grid.group, grid.groups);
    if stretch >= params.stretches {
        return;
    }
    let team = local / LANES;
    let lane = local % LANES;
    let first = stretch * STRETCH + team * 8u * LANES + lane + LANES * vec4(0u, 1u, 2u, 3u);
    let columns = Eight(columns_at(first), columns_at(first + 4u * LANES));
    for (var cell = local; cell < TEAMS * STRIDE; cell += THREADS) {
        atomicStore(&cells[cell], 0u);
    }
    workgroupBarrier();

    let own = Eight(team * STRIDE + digits_of(columns.early), team * STRIDE + digits_of(columns.late));
    let early_ranks = ranks_of(own.early, lane);
    let late_ranks = ranks_of(own.late, lane);
    let entries = Eight(min(first, vec4(params.nnz - 1u)), min(first + 4u * LANES, vec4(params.nnz - 1u)));
    let rows = Eight(rows_at(entries.early), rows_at(entries.late));
    workgroupBarrier();
    counts_to_starts(local, stretch);
    workgroupBarrier();
    let places = Eight(load(own.early) + early_ranks, load(own.late) + late_ranks);

    let taken = Eight(local + THREADS * vec4(0u, 1u, 2u, 3u), local + THREADS * vec4(4u, 5u, 6u, 7u));
    let real = vec4(params.nnz - stretch * STRETCH);
    var values = Eight(values_at(entries.early, 0u), values_at(entries.late, 0u));
    let sorted_columns = exchange(columns, places, taken);
    let sorted_rows = exchange(rows, places, taken);
    let goals = Eight(goals_of(sorted_columns.early, taken.early), goals_of(sorted_columns.late, taken.late));
    put_four_indices(goals.early, sorted_columns.early, sorted_rows.early, taken.early < real);
    put_four_indices(goals.late, sorted_columns.late, sorted_rows.late, taken.late < real);
    let words = max(params.value_words, 1u);
    for (var word = 0u; word < words; word++) {
        if word > 0u {
            values = Eight(values_at(entries.early, word), values_at(entries.late, word));
        }
        let sorted = exchange(values, places, taken);
        put_four_values(goals.early * words + word, sorted.early, taken.early < real);
        put_four_values(goals.late * words + word, sorted.late, taken.late < real);
    }
}
