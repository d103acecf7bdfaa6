// The wavefront sweep with subgroups of any size: each takes its own ballot, and its first lane
// shifts that into the window's. Lanes are numbered by subgroup, so that the bits line up.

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
fn main(
    grid: Grid,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) member: u32,
) {
    leads_subgroup = member == 0u;
    sweep(workgroup_index(grid.group, grid.groups), subgroup * size + member);
}
