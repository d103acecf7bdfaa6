// Gamma variates by Marsaglia and Tsang's rejection method.
//
// One block gives two attempts, and more than 95% of attempts are accepted. A thread keeps the
// first four that are, so few are wasted. A shape below 1 is raised by 1, and the variate later
// scaled by U^(1/shape). That factor often underflows, so it is kept as a logarithm until the law
// has combined its variates.

// #import sample/stream.wgsl
// #import sample/box_muller.wgsl

const MAX_BLOCKS = 16u;
const LARGEST = 3.40282346e38f;
const LOG_LARGEST = 88.7228;

// Loops that ran out. The host fails the case if there are any.
@group(0) @binding(4) var<storage, read_write> exhausted: atomic<u32>;

// log(1 + y) less its first three terms. The textbook test subtracts those, and cancels in f32.
fn log_remainder(y: vec2<f32>) -> vec2<f32> {
    let late = 1.0 / 8.0 - y * (1.0 / 9.0 - y * (1.0 / 10.0 - y * (1.0 / 11.0 - y / 12.0)));
    let series = -(y * y) * (y * y) * (1.0 / 4.0 - y * (1.0 / 5.0 - y * (1.0 / 6.0 - y * (1.0 / 7.0 - y * late))));
    let direct = log(max(1.0 + y, vec2(1e-30))) - y * (1.0 - y * (0.5 - y / 3.0));
    return select(direct, series, abs(y) < vec2(0.25));
}

struct Attempts {
    variates: vec2<f32>,
    are_accepted: vec2<bool>,
}

// `d` is the shape, of at least 1, less a third, and `c` is 1 / sqrt(9 d).
fn attempts(d: f32, c: f32) -> Attempts {
    let words = next_block();
    let y = c * normals(sqrt(scaled_exponentials(coarse_uniforms(words), 2.0).x), words.y);
    let are_accepted = (y > vec2(-1.0)) & (points_of(words).zw < exp(3.0 * d * log_remainder(y)));
    // d * (1 + y)^3, without first rounding 1 + y where y is small.
    return Attempts(select(d + d * (y * (3.0 + y * (3.0 + y))), d * (1.0 + y) * (1.0 + y) * (1.0 + y), y < vec2(-0.25)), are_accepted);
}

// `wanted` variates of a shape of at least 1, from x on. It is at most four.
fn plain_gammas(shape: f32, wanted: u32) -> vec4<f32> {
    let d = shape - 1.0 / 3.0;
    let c = inverseSqrt(9.0 * d);
    var kept = vec4(d);
    var count = 0u;
    for (var block = 0u; block < MAX_BLOCKS; block += 1u) {
        let tried = attempts(d, c);
        // A fifth variate pushes the first out, which is as good as any.
        kept = select(kept, vec4(tried.variates.x, kept.xyz), tried.are_accepted.x);
        kept = select(kept, vec4(tried.variates.y, kept.xyz), tried.are_accepted.y);
        count += u32(tried.are_accepted.x) + u32(tried.are_accepted.y);
        if count >= wanted {
            return kept;
        }
    }
    atomicAdd(&exhausted, 1u);
    return kept;
}

// base * exp(log_factor)
struct Gammas {
    base: vec4<f32>,
    log_factor: vec4<f32>,
}

fn gammas(shape: f32) -> Gammas {
    var variates = Gammas(plain_gammas(select(shape, shape + 1.0, shape < 1.0), 4u), vec4(0.0));
    if shape < 1.0 {
        variates.log_factor = -unit_exponentials(next_uniforms()) / shape;
    }
    return variates;
}

// `least_shape` tells whether there is any factor at all.
fn rescale_four(values: vec4<f32>, log_factors: vec4<f32>, least_shape: f32) -> vec4<f32> {
    if least_shape >= 1.0 {
        return values;
    }
    return vec4(
        rescale(values.x, log_factors.x),
        rescale(values.y, log_factors.y),
        rescale(values.z, log_factors.z),
        rescale(values.w, log_factors.w),
    );
}

// value * exp(log_factor), stopping at the largest f32. WGSL leaves overflow undefined.
fn rescale(value: f32, log_factor: f32) -> f32 {
    if log_factor == 0.0 {
        return value;
    }
    if log_factor > 0.0 && log(abs(value)) + log_factor > LOG_LARGEST - 1e-4 {
        return sign(value) * LARGEST;
    }
    let half_factor = exp(0.5 * log_factor);
    // The clamp keeps a compiler from squaring the factor first, which may overflow.
    return clamp(value * half_factor, -LARGEST, LARGEST) * half_factor;
}
