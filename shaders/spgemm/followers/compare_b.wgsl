// Notes which rows of B have the columns of the row before, moved on by 1.

// #import spgemm/followers/compare.wgsl

struct Extent {
    b_rows: u32,
    // No follower has more products, so longer rows are not compared.
    most_products: u32,
}

// A bit for each row that does not.
@group(0) @binding(8) var<storage, read_write> b_breaks: array<u32>;
@group(0) @binding(9) var<uniform> extent: Extent;

fn follows(row: u32, lane: u32) -> bool {
    if row == 0u || row >= extent.b_rows {
        return false;
    }
    let entries = vec2(b_start(row), b_start(row + 1u));
    var agrees = first_step(b_start(row - 1u), entries, extent.most_products) == 1u;
    for (var entry = entries.x + lane; agrees && entry < entries.y; entry += 4u * LANES) {
        let own = next_four(entry, entries.y);
        agrees = all(columns_of(own) == columns_of(own - (entries.y - entries.x)) + 1u);
    }
    return agrees;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    clear_breaks(local);
    report(local, follows(workgroup * ROWS + local / LANES, local % LANES));
    let group = workgroup * GROUPS + local;
    if local < GROUPS && group * GROUP < extent.b_rows {
        b_breaks[group] = atomicLoad(&breaks[local]);
    }
}
