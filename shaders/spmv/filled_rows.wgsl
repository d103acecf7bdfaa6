// Row-based SpMV for a matrix that is mostly empty rows. A workgroup finishes the empty ones of its
// ROWS at once and lists the others, which its teams of LANES threads then take in turn.

// #import spmv/quad.wgsl

const THREADS = 128u;
// A power of two from 2 to THREADS.
const LANES = 8u;
const TEAMS = THREADS / LANES;
const ROWS = 2u * THREADS;

var<workgroup> listed: array<u32, ROWS>;
var<workgroup> tally: atomic<u32>;
var<workgroup> count: u32;
// Lane-major with an odd stride, so that neither the writes nor the reads collide on a bank.
var<workgroup> sums: array<Scalar, LANES * (TEAMS + 1u)>;

fn sort_out(row: u32) {
    if row >= params.rows {
        return;
    }
    if row_ptr[row] == row_ptr[row + 1u] {
        store(row, Scalar());
    } else {
        listed[atomicAdd(&tally, 1u)] = row;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    if local == 0u {
        atomicStore(&tally, 0u);
    }
    workgroupBarrier();
    sort_out(workgroup * ROWS + local);
    sort_out(workgroup * ROWS + THREADS + local);
    workgroupBarrier();
    if local == 0u {
        count = atomicLoad(&tally);
    }
    let filled = workgroupUniformLoad(&count);
    let lane = local % LANES;
    let team = local / LANES;
    for (var first = 0u; first < filled; first += TEAMS) {
        if first + team < filled {
            let row = listed[first + team];
            sums[lane * (TEAMS + 1u) + team] = strided_sum(row_ptr[row], row_ptr[row + 1u], lane, LANES, 0u);
        }
        workgroupBarrier();
        if local < TEAMS && first + local < filled {
            var sum = Scalar();
            for (var other = 0u; other < LANES; other += 2u) {
                let at = other * (TEAMS + 1u) + local;
                sum += sums[at] + sums[at + TEAMS + 1u];
            }
            store(listed[first + local], sum);
        }
        workgroupBarrier();
    }
}
