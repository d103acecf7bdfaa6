// Writes the row of each entry of a CSR matrix. LANES threads take a stretch of neighbouring entries, a
// quad each in turn. They bisect all the pointers for its first, and for the others only those within it.

// #import common/grid.wgsl

const THREADS = 256u;
const ENTRIES_PER_THREAD = 16u;
const LANES = 8u;
const STRETCH = LANES * ENTRIES_PER_THREAD;

struct Params {
    rows: u32,
    nnz: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
// The last quad is filled up with the last entry's row.
@group(0) @binding(2) var<storage, read_write> entry_rows: array<vec4<u32>>;

// The entry's row is known to be among the `count` from `least` on.
fn row_of(entry: u32, least: u32, count: u32) -> u32 {
    var row = least;
    for (var span = count; span > 1u; span -= span / 2u) {
        row += select(0u, span / 2u, row_ptr[row + span / 2u] <= entry);
    }
    return row;
}

fn rows_of(entries: vec4<u32>, least: u32, count: u32) -> vec4<u32> {
    var rows = vec4(least);
    for (var span = count; span > 1u; span -= span / 2u) {
        let probes = rows + span / 2u;
        let starts = vec4(row_ptr[probes.x], row_ptr[probes.y], row_ptr[probes.z], row_ptr[probes.w]);
        rows = select(rows, probes, starts <= entries);
    }
    return rows;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first = (workgroup_index(grid.group, grid.groups) * THREADS + local) / LANES * STRETCH;
    if first >= params.nnz {
        return;
    }
    let last = min(first + STRETCH, params.nnz) - 1u;
    let least = row_of(first, 0u, params.rows);
    var count = 1u;
    while row_ptr[least + count] <= last {
        count = min(2u * count, params.rows - least);
    }
    for (var entry = first + 4u * (local % LANES); entry <= last; entry += 4u * LANES) {
        entry_rows[entry / 4u] = rows_of(min(entry + vec4(0u, 1u, 2u, 3u), vec4(last)), least, count);
    }
}
