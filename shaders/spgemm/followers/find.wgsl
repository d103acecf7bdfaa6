// Lists the runs of followers that fill.wgsl will make quickly, and takes their rows out of the bins
// that spgemm/bin.wgsl put them in.

// #import spgemm/followers/compare.wgsl
// #import spgemm/census.wgsl

// The fill looks for each column in the row of B of every entry of A, and finds it only in some. With
// f followers, that pays up to f * (f + 1) times this many entries.
const ENTRIES_TO_PAY = 3u;

struct Limits {
    // In a follower: its products, and those times its entries of A.
    most_products: u32,
    most_searches: u32,
}

const RUNS = BINS;
const PRODUCTS = BINS + 1u;

@group(0) @binding(9) var<uniform> limits: Limits;
@group(0) @binding(10) var<storage, read_write> runs: array<Run>;
@group(0) @binding(11) var<storage, read> b_breaks: array<u32>;

// The followers in each bin, the runs, and their products. The runs' then becomes their place in the list.
var<workgroup> tallies: array<atomic<u32>, BINS + 2u>;

fn all_follow_in_b(rows: vec4<u32>) -> bool {
    let at = rows / GROUP;
    let words = vec4(b_breaks[at.x], b_breaks[at.y], b_breaks[at.z], b_breaks[at.w]);
    return all((words & (vec4(1u) << (rows % GROUP))) == vec4(0u));
}

// NONE if one of this lane's entries shows that the row is no follower.
fn step_of(row: u32, lane: u32) -> u32 {
    if row % GROUP == 0u || row >= params.rows {
        return NONE;
    }
    let entries = vec2(a_start(row), a_start(row + 1u));
    let len = entries.y - entries.x;
    let step = first_step(a_start(row - 1u), entries, limits.most_products);
    var agrees = step <= 1u;
    // A run has one step, so a row cannot follow one that may follow by the other.
    if agrees && entries.x >= 2u * len {
        agrees = col_idx[entries.x - len] - col_idx[entries.x - 2u * len] != 1u - step;
    }
    for (var entry = entries.x + lane; agrees && entry < entries.y; entry += 4u * LANES) {
        let own = next_four(entry, entries.y);
        let columns = columns_of(own);
        agrees = all(columns == columns_of(own - len) + step) && (step == 0u || all_follow_in_b(columns));
    }
    return select(NONE, step, agrees);
}

// Returns the follower's run if it pays, and otherwise one of no rows.
fn join_run(row: u32, group_breaks: u32, step: u32) -> Run {
    let place = row % GROUP;
    let leader = firstLeadingBit(group_breaks & ((1u << place) - 1u));
    let followers = min(place + countTrailingZeros(group_breaks >> place), GROUP) - leader - 1u;
    let len = a_start(row + 1u) - a_start(row);
    let products = first_product(row + 1u) - first_product(row);
    if products == 0u || products > limits.most_products || len * products > limits.most_searches
        || len > ENTRIES_TO_PAY * followers * (followers + 1u) {
        return Run();
    }
    atomicAdd(&tallies[c_row_ptr[row] - 1u], 1u);
    c_row_ptr[row] = 0u;
    if place == leader + 1u {
        atomicAdd(&tallies[PRODUCTS], followers * products);
    }
    return Run(row - (place - leader), followers, step);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * ROWS + local / LANES;
    if local <= PRODUCTS {
        atomicStore(&tallies[local], 0u);
    }
    clear_breaks(local);
    let step = step_of(row, local % LANES);
    report(local, step != NONE);

    let group_breaks = atomicLoad(&breaks[local / LANES / GROUP]);
    var run = Run();
    if local % LANES == 0u && (group_breaks & (1u << (row % GROUP))) == 0u {
        run = join_run(row, group_breaks, step);
    }
    let lists_it = run.followers > 0u && row == run.leader + 1u;
    var place = 0u;
    if lists_it {
        place = atomicAdd(&tallies[RUNS], 1u);
    }
    workgroupBarrier();

    if local <= PRODUCTS && atomicLoad(&tallies[local]) > 0u {
        let tally = atomicLoad(&tallies[local]);
        if local == RUNS {
            atomicStore(&tallies[RUNS], atomicAdd(&census.runs, tally));
        } else if local == PRODUCTS {
            atomicAdd(&census.products_of_followers, tally);
        } else {
            atomicSub(&census.rows_in_bin[local], tally);
        }
    }
    workgroupBarrier();
    if lists_it {
        runs[atomicLoad(&tallies[RUNS]) + place] = run;
    }
}
