// What one team of spmm/teams.wgsl does.

// The teams of a workgroup. That many at most can share a row without a second pass.
const TEAMS = 32u;
// Marks a team that does not store: it leaves its sum to the first of those that share the row.
const HELPS = 0xffffffffu;
// Marks the index of a carry, where there would be that of a row.
const CARRIES = 0x80000000u;

struct Job {
    // A row of Y, a carry or HELPS.
    goal: u32,
    start: u32,
    end: u32,
    // How many take turns at these entries' quads: a power of two, or 0 in a job that only pads the list.
    teams: u32,
}
