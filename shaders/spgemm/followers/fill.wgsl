// Makes the followers of a run, once their leader is filled. LANES threads take a run, and each takes
// one of the leader's entries at a time, for all the followers.
//
// It bisects for its column in each row of B that the first follower meets. Where it finds it, every
// other follower has a product at the same place in its own row of B. So one search serves the whole
// run, sums stay in registers, and their order is fixed.

// #import spgemm/followers/listed.wgsl

const THREADS = 128u;
// A power of two, at most THREADS.
const LANES = 32u;

// Four followers to each. Named one by one, since an array that a loop indexes would not stay in registers.
struct Sums {
    a: Quad,
    b: Quad,
    c: Quad,
    d: Quad,
    e: Quad,
    f: Quad,
    g: Quad,
    h: Quad,
}

var<private> run: Run;

// `entries` are the first follower's, of A and of B, and each next follower's are `strides` further on.
fn terms_from(follower: u32, entries: vec2<u32>, strides: vec2<u32>) -> Quad {
    let own = min(follower + vec4(0u, 1u, 2u, 3u), vec4(run.followers - 1u));
    return values_of(entries.x + own * strides.x) * values_of(entries.y + own * strides.y);
}

// Each branch starts all its loads together.
fn add_terms(sums: ptr<function, Sums>, entries: vec2<u32>, strides: vec2<u32>) {
    if run.followers > 16u {
        sums.a += terms_from(0u, entries, strides);
        sums.b += terms_from(4u, entries, strides);
        sums.c += terms_from(8u, entries, strides);
        sums.d += terms_from(12u, entries, strides);
        sums.e += terms_from(16u, entries, strides);
        sums.f += terms_from(20u, entries, strides);
        sums.g += terms_from(24u, entries, strides);
        sums.h += terms_from(28u, entries, strides);
    } else if run.followers > 8u {
        sums.a += terms_from(0u, entries, strides);
        sums.b += terms_from(4u, entries, strides);
        sums.c += terms_from(8u, entries, strides);
        sums.d += terms_from(12u, entries, strides);
    } else {
        sums.a += terms_from(0u, entries, strides);
        sums.b += terms_from(4u, entries, strides);
    }
}

// The entry with this column in each of four rows of B, or NONE.
fn search(starts: vec4<u32>, lens: vec4<u32>, column: u32) -> vec4<u32> {
    var found = select(vec4(0u), starts, lens > vec4(0u));
    for (var spans = lens; any(spans > vec4(1u)); spans -= spans / 2u) {
        let probes = found + spans / 2u;
        found = select(found, probes, columns_of(probes) <= vec4(column));
    }
    return select(vec4(NONE), found, (lens > vec4(0u)) & (columns_of(found) == vec4(column)));
}

fn sums_at(column: u32) -> Sums {
    var sums = Sums();
    let entries = vec2(a_start(run.leader + 1u), a_start(run.leader + 2u));
    for (var entry = entries.x; entry < entries.y; entry += 4u) {
        let wanted = entry + vec4(0u, 1u, 2u, 3u);
        let rows = columns_of(min(wanted, vec4(entries.y - 1u)));
        let starts = b_starts(rows);
        var lens = select(vec4(0u), b_starts(rows + 1u) - starts, wanted < vec4(entries.y));
        var found = search(starts, lens, column);
        for (var own = entry; any(found != vec4(NONE)); own += 1u) {
            if found.x != NONE {
                add_terms(&sums, vec2(own, found.x), vec2(entries.y - entries.x, run.step * lens.x));
            }
            found = vec4(found.yzw, NONE);
            lens = lens.yzwx;
        }
    }
    return sums;
}

// `first` is the first follower's place and column, and `strides` those of each next one.
fn put(follower: u32, first: vec2<u32>, strides: vec2<u32>, sum: Scalar) {
    if follower < run.followers {
        let own = first + follower * strides;
        put_entry(own.x, own.y, sum);
    }
}

fn put_four(follower: u32, first: vec2<u32>, strides: vec2<u32>, sums: Quad) {
    if follower < run.followers {
        put(follower, first, strides, sums.x);
        put(follower + 1u, first, strides, sums.y);
        put(follower + 2u, first, strides, sums.z);
        put(follower + 3u, first, strides, sums.w);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups) * (THREADS / LANES) + local / LANES;
    if index >= listed.run_count {
        return;
    }
    run = runs[index];
    let led = vec2(c_start(run.leader), c_start(run.leader + 1u));
    let strides = vec2(led.y - led.x, run.step);
    for (var at = led.x + local % LANES; at < led.y; at += LANES) {
        let first = vec2(at, c_col_idx[at]) + strides;
        let sums = sums_at(first.y);
        put_four(0u, first, strides, sums.a);
        put_four(4u, first, strides, sums.b);
        put_four(8u, first, strides, sums.c);
        put_four(12u, first, strides, sums.d);
        put_four(16u, first, strides, sums.e);
        put_four(20u, first, strides, sums.f);
        put_four(24u, first, strides, sums.g);
        put_four(28u, first, strides, sums.h);
    }
}
