// Gamma, chi-squared, beta, Student's t and F, by inversion in a table that the host builds in f64.
//
// A word's top bit picks an end of the law, and the rest is the probability between the draw and
// that end: its distance. As an f32, the distance's exponent and leading bits name a segment, so
// segments narrow towards the ends. The value is the segment's cubic in the remaining bits.

// #import sample/by_quads.wgsl

// Distances run from 2^-65 to a half.
const OCTAVES = 64u;
// An octave has 2^SEGMENT_BITS segments.
const SEGMENT_BITS = 5u;
const SEGMENTS_PER_END = OCTAVES << SEGMENT_BITS;
const PLACE_BITS = 23u - SEGMENT_BITS;
// The bits of the f32 2^31, which is a half in units of a word's last bit.
const MEDIAN = 0x4f000000u;
// From here on a word fills an f32's significand and has a bit left for the coin.
const LEAST_FULL_WORD = 1u << 24u;

struct Law {
    // A power of two that the table is in units of, to keep its coefficients from underflowing.
    unit: f32,
    // 1 if the table holds magnitudes, which take a random sign.
    is_folded: u32,
}

@group(0) @binding(1) var<uniform> law: Law;
// The lower end's segments and then the upper end's, each from the end to the median.
@group(0) @binding(3) var<storage, read> cubics: array<vec4<f32>>;

fn cubic_at(segment: u32, place: f32) -> f32 {
    let cubic = cubics[segment];
    return cubic.x + place * (cubic.y + place * (cubic.z + place * cubic.w));
}

fn draw_quad() -> vec4<f32> {
    let words = next_block();
    let ends = words >> vec4(31u);
    let from_end = min(words, ~words);
    var distances = vec4<f32>(from_end);
    var coins = words;
    let is_coarse = from_end < vec4(LEAST_FULL_WORD);
    if any(is_coarse) {
        let fine = refinement();
        distances = select(distances, distances + points_of(select(~fine, fine, ends == vec4(0u))), is_coarse);
        coins = select(words, fine, is_coarse);
    }
    // A word may round up to the median, where no segment starts.
    let bits = min(bitcast<vec4<u32>>(distances), vec4(MEDIAN - 1u)) - (MEDIAN - (OCTAVES << 23u));
    let segments = ends * SEGMENTS_PER_END + (bits >> vec4(PLACE_BITS));
    // From -1/2 to 1/2.
    let places = vec4<f32>(bits & vec4((1u << PLACE_BITS) - 1u)) * (1.0 / f32(1u << PLACE_BITS)) - 0.5;
    let entries = vec4(
        cubic_at(segments.x, places.x),
        cubic_at(segments.y, places.y),
        cubic_at(segments.z, places.z),
        cubic_at(segments.w, places.w),
    );
    // A negative entry is a beta less 1, which resolves its upper end.
    let values = entries * law.unit + select(vec4(0.0), vec4(1.0), entries < vec4(0.0));
    return select(values, -values, (coins & vec4(law.is_folded)) == vec4(1u));
}
