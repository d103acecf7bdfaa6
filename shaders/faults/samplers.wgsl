// Controls: textbook samplers with a thread per draw. Each is right for the parameters that
// controls.toml gives as its domain.

// #import faults/common.wgsl
// #import sample/philox.wgsl

struct Stream {
    count: u32,
    seed: vec2<u32>,
}

@group(0) @binding(0) var<uniform> stream: Stream;
// The law's parameters, in the order of its spec.
@group(0) @binding(1) var<uniform> law: vec2<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read_write> counts: array<u32>;
@group(0) @binding(4) var<storage, read> cdf: array<f32>;
@group(0) @binding(5) var<storage, read> uniforms: array<f32>;

var<private> draw: u32;
var<private> blocks_used: u32;

// Whether this thread has a draw to make.
fn begin(thread: u32) -> bool {
    draw = thread;
    return draw < stream.count;
}

// Four uniforms in (0, 1).
fn uniforms4() -> vec4<f32> {
    blocks_used++;
    let words = philox(vec4(draw, blocks_used, 0u, 0u), stream.seed);
    return min((vec4<f32>(words) + 0.5) * 0x1p-32, vec4(0x1.fffffep-1));
}

fn exponential_of(u: f32) -> f32 {
    // Near 1, `log` has too large a relative error.
    return select(-log(1.0 - u), u * (1.0 + u * (0.5 + u / 3.0)), u < 0.01);
}

fn normal_of(u: vec2<f32>) -> f32 {
    return sqrt(2.0 * exponential_of(u.x)) * cos(6.2831853 * (u.y - 0.5));
}

// Marsaglia and Tsang's method, for a shape of at least 1.
fn standard_gamma(shape: f32) -> f32 {
    let d = shape - 1.0 / 3.0;
    for (var attempt = 0; attempt < 64; attempt++) {
        let u = uniforms4();
        let z = normal_of(u.xy);
        let root = 1.0 + z / sqrt(9.0 * d);
        let v = root * root * root;
        if v > 0.0 && log(u.z) < 0.5 * z * z + d * (1.0 - v + log(v)) {
            return d * v;
        }
    }
    return d;
}

fn chi_squared_of(df: f32) -> f32 {
    return 2.0 * standard_gamma(df / 2.0);
}

fn category_of(u: f32) -> u32 {
    var category = 0u;
    while cdf[category] <= u && cdf[category] < 1.0 {
        category++;
    }
    return category;
}

@compute @workgroup_size(64)
fn bernoulli(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        counts[draw] = u32(uniforms4().x < law.x);
    }
}

@compute @workgroup_size(64)
fn beta(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        let first = standard_gamma(law.x);
        out[draw] = min(first / (first + standard_gamma(law.y)), 1.0);
    }
}

@compute @workgroup_size(64)
fn gamma(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        out[draw] = standard_gamma(law.x) * law.y;
    }
}

@compute @workgroup_size(64)
fn exponential(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        out[draw] = exponential_of(uniforms4().x) / law.x;
    }
}

// Counts the arrivals in a span of `lambda`.
@compute @workgroup_size(64)
fn poisson(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        var arrivals = 0u;
        var time = 0.0;
        while time <= law.x {
            let u = uniforms4();
            let gaps = vec4(exponential_of(u.x), exponential_of(u.y), exponential_of(u.z), exponential_of(u.w));
            let times = time + vec4(gaps.x, gaps.x + gaps.y, gaps.x + gaps.y + gaps.z, dot(gaps, vec4(1.0)));
            arrivals += dot(vec4<u32>(times <= vec4(law.x)), vec4(1u));
            time = times.w;
        }
        counts[draw] = arrivals;
    }
}

@compute @workgroup_size(64)
fn binomial(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        var successes = 0u;
        for (var trial = 0.0; trial < law.x; trial += 4.0) {
            let is_trial = trial + vec4(0.0, 1.0, 2.0, 3.0) < vec4(law.x);
            successes += dot(vec4<u32>(uniforms4() < vec4(law.y)), vec4<u32>(is_trial));
        }
        counts[draw] = successes;
    }
}

@compute @workgroup_size(64)
fn laplace(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        let u = uniforms4();
        out[draw] = law.x + law.y * select(-1.0, 1.0, u.y < 0.5) * exponential_of(u.x);
    }
}

@compute @workgroup_size(64)
fn chi_squared(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        out[draw] = chi_squared_of(law.x);
    }
}

@compute @workgroup_size(64)
fn student_t(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        out[draw] = normal_of(uniforms4().xy) * sqrt(law.x / chi_squared_of(law.x));
    }
}

@compute @workgroup_size(64)
fn f(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        out[draw] = (chi_squared_of(law.x) / law.x) / (chi_squared_of(law.y) / law.y);
    }
}

@compute @workgroup_size(64)
fn normal(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        out[draw] = law.x + law.y * normal_of(uniforms4().xy);
    }
}

// On the usual grid of 2^24 steps, which includes 0.
@compute @workgroup_size(64)
fn uniform_between(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        let step = floor(uniforms4().x * 0x1p24) * 0x1p-24;
        out[draw] = min(law.x + (law.y - law.x) * step, law.y);
    }
}

// Bisects the cdf for the first entry that exceeds a uniform.
@compute @workgroup_size(64)
fn categorical(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        let point = uniforms4().x;
        var chosen = 0u;
        for (var span = arrayLength(&cdf); span > 1u; span -= span / 2u) {
            chosen += select(0u, span / 2u, cdf[chosen + span / 2u - 1u] <= point);
        }
        counts[draw] = chosen;
    }
}

@compute @workgroup_size(64)
fn multinomial(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        for (var left = u32(law.x); left > 0u; left--) {
            counts[draw * arrayLength(&cdf) + category_of(uniforms4().x)]++;
        }
    }
}

@compute @workgroup_size(64)
fn multinomial_count(place: Place) {
    if begin(thread_of(place.group, place.groups, place.local)) {
        let trials = u32(law.x);
        for (var at = 0u; at < trials; at++) {
            counts[draw * arrayLength(&cdf) + category_of(uniforms[draw * trials + at])]++;
        }
    }
}
