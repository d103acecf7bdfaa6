// An exclusive prefix sum across one workgroup, whose THREADS is a multiple of 2 * RAKE.
//
// A few threads each scan RAKE values, and then every thread adds the totals before its own.
// Sums stop at the largest u32, so that a size past the index type is seen and not wrapped.

const RAKE = 16u;

// One word of padding per rake keeps the raking threads on different banks.
var<workgroup> raked: array<u32, THREADS + THREADS / RAKE>;
var<workgroup> rake_totals: array<u32, THREADS / RAKE>;
var<workgroup> rake_sums: array<Scanned, THREADS / RAKE>;

struct Scanned {
    before: u32,
    total: u32,
}

fn saturating_add(left: u32, right: u32) -> u32 {
    return left + min(right, ~left);
}

fn workgroup_scan(local: u32, value: u32) -> Scanned {
    let own = local + local / RAKE;
    raked[own] = value;
    workgroupBarrier();
    if local < THREADS / RAKE {
        var sum = 0u;
        for (var step = 0u; step < RAKE; step += 4u) {
            let at = local * (RAKE + 1u) + step;
            let next = vec4(raked[at], raked[at + 1u], raked[at + 2u], raked[at + 3u]);
            let sums = running_sums(sum, next);
            raked[at] = sum;
            raked[at + 1u] = sums.x;
            raked[at + 2u] = sums.y;
            raked[at + 3u] = sums.z;
            sum = sums.w;
        }
        rake_totals[local] = sum;
    }
    workgroupBarrier();
    if THREADS < 256u {
        let rakes = scan_rakes(local / RAKE);
        return Scanned(saturating_add(raked[own], rakes.before), rakes.total);
    }
    // With this many rakes, one more barrier costs less than every thread adding up all their totals.
    if local < THREADS / RAKE {
        rake_sums[local] = scan_rakes(local);
    }
    workgroupBarrier();
    return Scanned(saturating_add(raked[own], rake_sums[local / RAKE].before), rake_sums[0].total);
}

fn scan_rakes(own: u32) -> Scanned {
    var scanned = Scanned();
    for (var rake = 0u; rake < THREADS / RAKE; rake += 2u) {
        let totals = vec2(rake_totals[rake], rake_totals[rake + 1u]);
        let earlier = select(vec2(0u), totals, vec2(rake, rake + 1u) < vec2(own));
        scanned.before = saturating_add(scanned.before, saturating_add(earlier.x, earlier.y));
        scanned.total = saturating_add(scanned.total, saturating_add(totals.x, totals.y));
    }
    return scanned;
}

// The sums after each of four more values.
fn running_sums(start: u32, next: vec4<u32>) -> vec4<u32> {
    let first = saturating_add(start, next.x);
    let second = saturating_add(first, next.y);
    let third = saturating_add(second, next.z);
    return vec4(first, second, third, saturating_add(third, next.w));
}
