// Lists the jobs of spmm/teams.wgsl by a counting sort, a thread to a row. Without FILL it counts the
// jobs of each bin. With it, `cursors` have been summed, and it writes them.
//
// A row gets as many teams as leave each at most `job_len` entries. One that needs more than TEAMS is
// cut into pieces. Jobs are sorted by the band of their first column, so that those that run together
// read the same part of X. Each band starts a workgroup, and within it rows with the most teams come
// first, so no row's teams straddle two workgroups. The other rows follow by length, so that
// neighbouring teams end together. The order within a bin changes no sum.

// #import common/grid.wgsl
// #import spmm/job.wgsl

const FILL = true;
const THREADS = 128u;
// The numbers of teams that can share a row: TEAMS, half as many, and so on down to 2.
const SHARINGS = 5u;
const LENGTHS = 16u;
const BINS = SHARINGS + LENGTHS;

struct Params {
    rows: u32,
    job_len: u32,
    bands: u32,
    band_len: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
// BINS for each band, and then the counts of split rows and of their carries.
@group(0) @binding(3) var<storage, read_write> cursors: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> jobs: array<Job>;
@group(0) @binding(6) var<storage, read_write> split_rows: array<vec4<u32>>;

fn bin_of(start: u32, end: u32, teams: u32) -> u32 {
    var band = 0u;
    if start < end && params.bands > 1u {
        band = min(col_idx[start] / params.band_len, params.bands - 1u);
    }
    if teams > 1u {
        return band * BINS + SHARINGS - firstLeadingBit(teams);
    }
    // Two bins to each doubling.
    let quads = min((end + 3u) / 4u - start / 4u, 255u) + 1u;
    let length = min(firstLeadingBit(quads * quads), LENGTHS - 1u);
    return band * BINS + BINS - 1u - length;
}

fn deal(goal: u32, start: u32, end: u32) {
    let wanted = (max(end - start, 1u) - 1u) / params.job_len + 1u;
    let teams = 1u << firstLeadingBit(2u * wanted - 1u);
    let first = atomicAdd(&cursors[bin_of(start, end, teams)], teams);
    if FILL {
        jobs[first] = Job(goal, start, end, teams);
        for (var team = 1u; team < teams; team++) {
            jobs[first + team] = Job(HELPS, 4u * (start / 4u + team), end, teams);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if row >= params.rows {
        return;
    }
    let start = row_ptr[row];
    let end = row_ptr[row + 1u];
    let carries = (max(end - start, 1u) - 1u) / (TEAMS * params.job_len);
    let piece_len = (end - start + carries) / (carries + 1u);
    deal(row, start, start + piece_len);
    if carries == 0u {
        return;
    }
    let split = atomicAdd(&cursors[params.bands * BINS], 1u);
    let first = atomicAdd(&cursors[params.bands * BINS + 1u], carries);
    if FILL {
        split_rows[split] = vec4(row, first, first + carries, 0u);
    }
    for (var piece = 1u; piece <= carries; piece++) {
        let at = start + piece * piece_len;
        deal(CARRIES | (first + piece - 1u), min(at, end), min(at + piece_len, end));
    }
}
