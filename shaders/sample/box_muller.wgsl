// Two independent normals from a radius and a random word, by Box and Muller.
//
// The word's low 30 bits give an angle within an eighth of a turn of the x axis. One more bit swaps
// the coordinates and the last negates both, which carries that quarter of the circle to all four.

// #import sample/stream.wgsl

// WGSL promises `sin` and `cos` only to 2^-11. These hold to an ULP within an eighth of a turn.
fn cos_and_sin(angle: f32) -> vec2<f32> {
    let square = angle * angle;
    let tails = vec2(1.0 / 40320.0, 1.0 / 362880.0) * square - vec2(1.0 / 720.0, 1.0 / 5040.0);
    let sums = 1.0 + square * (square * (vec2(1.0 / 24.0, 1.0 / 120.0) + square * tails) - vec2(1.0 / 2.0, 1.0 / 6.0));
    return vec2(sums.x, angle * sums.y);
}

// They are standard if `radius` is the root of twice a unit exponential.
fn normals(radius: f32, word: u32) -> vec2<f32> {
    let point = cos_and_sin(f32(bitcast<i32>(word * 4u + 2u)) * (0.7853981633974483 / 2147483648.0));
    let signed_radius = bitcast<f32>(bitcast<u32>(radius) ^ (word & 0x80000000u));
    return signed_radius * select(point, point.yx, (word & 0x40000000u) != 0u);
}

// A block gives two radii and two angles.
fn next_normals(std_dev: f32) -> vec4<f32> {
    let words = next_block();
    // A compiler drops the repeated lanes.
    let radii = std_dev * sqrt(scaled_exponentials(refined_uniforms(words.xzxz), 2.0).xy);
    return vec4(normals(radii.x, words.y), normals(radii.y, words.w));
}
