// Compares a row with the one before it, with LANES threads that take its entries in turn.

// #import spgemm/followers/run.wgsl

const THREADS = 256u;
// A power of two, at most THREADS / GROUP.
const LANES = 4u;
const ROWS = THREADS / LANES;
const GROUPS = ROWS / GROUP;

// A bit for each row that does not follow.
var<workgroup> breaks: array<atomic<u32>, GROUPS>;

// From where a row starts and ends, and where the one before it starts. NONE unless the two are as
// long, and have 1 to `longest` entries.
fn first_step(before: u32, entries: vec2<u32>, longest: u32) -> u32 {
    let len = entries.y - entries.x;
    if len == 0u || len > longest || entries.x - before != len {
        return NONE;
    }
    return col_idx[entries.x] - col_idx[before];
}

// A lane's next four entries from `first`. Past the row's end, they are its last again.
fn next_four(first: u32, end: u32) -> vec4<u32> {
    return min(first + LANES * vec4(0u, 1u, 2u, 3u), vec4(end - 1u));
}

fn clear_breaks(local: u32) {
    if local < GROUPS {
        atomicStore(&breaks[local], 0u);
    }
    workgroupBarrier();
}

fn report(local: u32, follows: bool) {
    if !follows {
        atomicOr(&breaks[local / LANES / GROUP], 1u << (local / LANES % GROUP));
    }
    workgroupBarrier();
}
