// Stands in for scan/workgroup.wgsl where probe/subgroups.wgsl has found subgroups of one size, dealt
// out in order. It takes one barrier, and its sums wrap.

enable subgroups;

const SUBGROUP = 32u;
const SUBGROUPS = (THREADS + SUBGROUP - 1u) / SUBGROUP;

var<workgroup> subgroup_totals: array<u32, SUBGROUPS>;

struct Scanned {
    before: u32,
    total: u32,
}

// Adds the totals of SUBGROUP subgroups from `first` on.
fn with_totals(scanned: Scanned, local: u32, first: u32) -> Scanned {
    let other = first + local % SUBGROUP;
    let total = subgroup_totals[min(other, SUBGROUPS - 1u)];
    return Scanned(
        scanned.before + subgroupAdd(select(0u, total, other < local / SUBGROUP)),
        scanned.total + subgroupAdd(select(0u, total, other < SUBGROUPS)),
    );
}

fn workgroup_scan(local: u32, value: u32) -> Scanned {
    var scanned = Scanned(subgroupExclusiveAdd(value), 0u);
    if local % SUBGROUP == min(SUBGROUP, THREADS) - 1u {
        subgroup_totals[local / SUBGROUP] = scanned.before + value;
    }
    workgroupBarrier();
    // A loop of one iteration would still be kept, and would hide that all threads are active.
    if SUBGROUPS <= SUBGROUP {
        return with_totals(scanned, local, 0u);
    }
    for (var first = 0u; first < SUBGROUPS; first += SUBGROUP) {
        scanned = with_totals(scanned, local, first);
    }
    return scanned;
}
