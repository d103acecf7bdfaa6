// Multinomial: a thread per sample takes each category's count as a binomial of the trials left.
//
// A binomial is the number of n uniforms below p. While n * p is large, one of their order
// statistics near p is drawn as a beta, which leaves a binomial with about the square root of that
// mean. A small one is counted by the geometric gaps between its successes. Both steps are exact.

// #import sample/marsaglia_tsang.wgsl

const SMALL_MEAN = 8.0;
const MAX_STEPS = 32u;

struct Law {
    trials: u32,
    categories: u32,
}

@group(0) @binding(1) var<uniform> law: Law;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
// Each category's share of the weight from it on, and one less that.
@group(0) @binding(3) var<storage, read> shares: array<vec2<f32>>;

// For a p of at most a half.
fn count_by_gaps(trials: u32, p: f32) -> u32 {
    let rate = unit_exponentials(uniforms_at(p)).x;
    var left = select(trials, 0u, p == 0.0);
    var successes = 0u;
    for (var step = 0u; left > 0u && step < MAX_STEPS; step += 1u) {
        // A gap past 2^25 is past every trial, however much further.
        let gaps = vec4<u32>(min(unit_exponentials(next_uniforms()), vec4(rate * 33554432.0)) / rate) + 1u;
        let reached = vec4(gaps.x, gaps.x + gaps.y, gaps.x + gaps.y + gaps.z, dot(gaps, vec4(1u)));
        successes += dot(vec4<u32>(reached <= vec4(left)), vec4(1u));
        left -= min(left, reached.w);
    }
    if left > 0u {
        atomicAdd(&exhausted, 1u);
    }
    return successes;
}

fn binomial(trials: u32, share: vec2<f32>) -> u32 {
    // The answer is `settled` plus, or once flipped minus, a binomial of n and odds.x.
    var settled = 0u;
    var direction = 1u;
    var n = trials;
    var odds = share;
    for (var step = 0u; step < MAX_STEPS; step += 1u) {
        if odds.x > odds.y {
            settled += direction * n;
            direction = 0u - direction;
            odds = odds.yx;
        }
        if f32(n) * odds.x < SMALL_MEAN {
            break;
        }
        let rank = u32(f32(n) * odds.x) + 1u;
        let below = plain_gammas(f32(rank), 1u).x;
        let pivot = below / (below + plain_gammas(f32(n + 1u - rank), 1u).x);
        if pivot <= odds.x {
            settled += direction * rank;
            n -= rank;
            odds = vec2(odds.x - pivot, odds.y) / (1.0 - pivot);
        } else {
            n = rank - 1u;
            odds = vec2(odds.x, pivot - odds.x) / pivot;
        }
    }
    return settled + direction * count_by_gaps(n, odds.x);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if at >= window.count {
        return;
    }
    begin(draw_index(at));
    var left = law.trials;
    for (var category = 0u; category + 1u < law.categories; category += 1u) {
        let count = binomial(left, shares[category]);
        out[at * law.categories + category] = f32(count);
        left -= count;
    }
    out[(at + 1u) * law.categories - 1u] = f32(left);
}
