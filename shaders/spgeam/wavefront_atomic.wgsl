// The wavefront sweep without subgroups: each lane sets its own bit of the ballot.

// #import spgeam/wavefront.wgsl

fn vote(first_word: u32, lane: u32, is_set: bool) {
    if is_set {
        atomicOr(&votes[first_word + lane / 32u], 1u << (lane % 32u));
    }
}

@compute @workgroup_size(LANES)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    sweep(workgroup_index(grid.group, grid.groups), local);
}
