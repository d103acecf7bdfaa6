// Completes the rows that the merge path cut. A share that ends inside a row leaves that row's
// partial sum as its carry. Here the thread of the share that finished the row adds them to it.
//
// A workgroup takes THREADS consecutive shares of one pack. Only one row can reach into them from
// earlier shares, and all threads sum that row's carries together, so no thread walks a long row.
// Each row has one writer and a fixed order, so the result is reproducible.

// #import common/merge_path.wgsl

const THREADS = 128u;

@group(0) @binding(6) var<storage, read> first_rows: array<u32>;
@group(0) @binding(7) var<storage, read> carries: array<Pack>;

// Carries of the earlier shares, summed per thread, and then those of this workgroup's shares.
var<workgroup> partials: array<Pack, 2u * THREADS>;

fn first_share_of(row: u32) -> u32 {
    return (row_ptr[row] + row) / SHARE;
}

fn carry_before(end: u32, share: u32, pack: u32) -> Pack {
    if share < end {
        return carries[share * params.packs + pack];
    }
    return Pack();
}

fn partial_before(end: u32, at: u32) -> Pack {
    if at < end {
        return partials[at];
    }
    return Pack();
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let shares = share_count();
    let pack = workgroup % params.packs;
    let base = min(workgroup / params.packs * THREADS, shares);
    let share = base + local;

    let entering_row = first_rows[base];
    var earlier = Pack();
    if entering_row < first_rows[min(base + THREADS, shares)] {
        for (var at = first_share_of(entering_row) + local; at < base; at += 4u * THREADS) {
            earlier += (carry_before(base, at, pack) + carry_before(base, at + THREADS, pack))
                + (carry_before(base, at + 2u * THREADS, pack) + carry_before(base, at + 3u * THREADS, pack));
        }
    }
    partials[local] = earlier;
    partials[THREADS + local] = carry_before(shares, share, pack);
    workgroupBarrier();

    if share >= shares {
        return;
    }
    let row = first_rows[share];
    if row == first_rows[share + 1u] {
        return;
    }
    let first = first_share_of(row);
    if first == share {
        return;
    }
    var sum = Pack();
    if first < base {
        let filled = min(base - first, THREADS);
        for (var at = 0u; at < filled; at += 4u) {
            sum += (partials[at] + partials[at + 1u]) + (partials[at + 2u] + partials[at + 3u]);
        }
    }
    let end = THREADS + local;
    for (var at = THREADS + max(first, base) - base; at < end; at += 4u) {
        sum += (partials[at] + partial_before(end, at + 1u))
            + (partial_before(end, at + 2u) + partial_before(end, at + 3u));
    }
    y[row * params.packs + pack] += params.alpha * sum;
}
