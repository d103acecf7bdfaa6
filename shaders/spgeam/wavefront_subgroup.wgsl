// The wavefront sweep where probe/subgroups.wgsl has found subgroups of one size, dealt out in order.
// Each takes its own ballot, and its first lane shifts that into the window's. WGSL promises no such
// subgroups, so any other device gets wavefront_atomic.wgsl.

enable subgroups;

// #import spgeam/wavefront.wgsl

var<private> leads_subgroup: bool;

fn vote(first_word: u32, lane: u32, is_set: bool) {
    let bits = subgroupBallot(is_set);
    if leads_subgroup {
        atomicOr(&votes[first_word + lane / 32u], bits.x << (lane % 32u));
        if bits.y != 0u {
            atomicOr(&votes[first_word + 1u], bits.y);
        }
    }
}

@compute @workgroup_size(LANES)
fn main(grid: Grid, @builtin(local_invocation_index) lane: u32, @builtin(subgroup_invocation_id) member: u32) {
    leads_subgroup = member == 0u;
    sweep(workgroup_index(grid.group, grid.groups), lane);
}
