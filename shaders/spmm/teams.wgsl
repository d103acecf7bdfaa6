// SpMM by a list of jobs, which spmm/deal_rows.wgsl made. A team of LANES threads takes one job, for
// one tile of packs. Teams that share a row take its quads in turn, and the first of them adds up
// their sums. No team has more than a fixed number of entries, however long the rows.
//
// All the jobs of one tile come before the next tile's, so a cache need hold only that part of X.

// #import spmm/sum.wgsl
// #import spmm/job.wgsl

const LANES = 8u;
const THREADS = LANES * TEAMS;

struct Extent {
    // For each tile.
    workgroups: u32,
}

@group(0) @binding(6) var<uniform> extent: Extent;
@group(0) @binding(7) var<storage, read> jobs: array<Job>;
@group(0) @binding(8) var<storage, read_write> carries: array<Pack>;

var<workgroup> partials: array<Pack, THREADS>;

fn partial_of(team: u32, job: Job, place: u32) -> Pack {
    if team < job.teams {
        return partials[place + team * LANES];
    }
    return Pack();
}

fn finish(job: Job, pack: u32, own: Pack, place: u32) {
    if job.goal == HELPS || job.teams == 0u || pack >= params.packs {
        return;
    }
    var sum = own;
    for (var team = 1u; team < job.teams; team += 4u) {
        sum += (partial_of(team, job, place) + partial_of(team + 1u, job, place))
            + (partial_of(team + 2u, job, place) + partial_of(team + 3u, job, place));
    }
    if job.goal < CARRIES {
        store(y_index(job.goal, pack), sum);
    } else {
        carries[(job.goal - CARRIES) * params.packs + pack] = sum;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let tile = workgroup / extent.workgroups;
    let first_job = (workgroup - tile * extent.workgroups) * TEAMS;
    let pack = tile * LANES + local % LANES;
    let job = jobs[first_job + local / LANES];
    // The first job has the most teams.
    let shares_rows = jobs[first_job].teams > 1u;
    let sum = sums_of(job.start, job.end, job.teams, vec2(pack)).first;
    if shares_rows {
        partials[local] = sum;
        workgroupBarrier();
    }
    finish(job, pack, sum, local);
}
