// Gives each follower its leader's count, with LANES threads to a run.

// #import spgemm/followers/listed.wgsl

const THREADS = 256u;
const LANES = 8u;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups) * (THREADS / LANES) + local / LANES;
    if index < listed.run_count {
        let run = runs[index];
        let count = c_row_ptr[run.leader];
        for (var past = 1u + local % LANES; past <= run.followers; past += LANES) {
            c_row_ptr[run.leader + past] = count;
        }
    }
}
