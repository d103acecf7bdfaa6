// Cuts the prefix sum of products into shares that are as full as whole rows allow.
//
// A thread per row bisects for where a share from its row would end, and one thread follows those
// ends through the workgroup's THREADS rows. A row too long for any share is listed for the bitmap.

// #import spgemm/merge_rows/share.wgsl

// Rows past this many products could end last, so they are kept apart and started first.
const VERY_LONG = 8192u;

struct Tally {
    shares: atomic<u32>,
    long_rows: atomic<u32>,
    very_long_rows: atomic<u32>,
}

@group(0) @binding(8) var<storage, read_write> shares: array<Share>;
@group(0) @binding(9) var<storage, read_write> tally: Tally;
// Very long rows from the front, and long ones from the back.
@group(0) @binding(10) var<storage, read_write> binned_rows: array<u32>;

var<workgroup> starts: array<u32, THREADS + 1u>;
var<workgroup> ends: array<u32, THREADS>;
var<workgroup> chosen: array<u32, THREADS>;
// How many were chosen, and their place in `shares`.
var<workgroup> found: vec2<u32>;

fn choose_shares() {
    var count = 0u;
    for (var row = 0u; row < THREADS; row = max(ends[row], row + 1u)) {
        chosen[count] = row;
        count += u32(starts[ends[row]] > starts[row]);
    }
    found = vec2(count, atomicAdd(&tally.shares, count));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first_row = workgroup_index(grid.group, grid.groups) * THREADS;
    let row = first_row + local;
    starts[local] = first_product(min(row, params.rows));
    if local == 0u {
        starts[THREADS] = first_product(min(first_row + THREADS, params.rows));
    }
    workgroupBarrier();

    var end = local;
    for (var span = THREADS + 1u - end; span > 1u; span -= span / 2u) {
        end += select(0u, span / 2u, starts[end + span / 2u] - starts[local] <= CAPACITY);
    }
    ends[local] = end;
    let products = starts[local + 1u] - starts[local];
    if products > VERY_LONG {
        binned_rows[atomicAdd(&tally.very_long_rows, 1u)] = row;
    } else if products > CAPACITY {
        binned_rows[params.rows - 1u - atomicAdd(&tally.long_rows, 1u)] = row;
    }
    workgroupBarrier();

    if local == 0u {
        choose_shares();
    }
    workgroupBarrier();

    if local < found.x {
        let own = vec2(chosen[local], ends[chosen[local]]);
        let rows = min(first_row + own, vec2(params.rows));
        shares[found.y + local] = Share(rows, vec2(a_start(rows.x), a_start(rows.y)), vec2(starts[own.x], starts[own.y]));
    }
}
