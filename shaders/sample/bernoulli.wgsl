// Bernoulli: 1 if a 64-bit random number is below p * 2^64. The low word is drawn only on a tie.

// #import sample/by_quads.wgsl

struct Law {
    threshold_high: u32,
    threshold_low: u32,
    is_certain: u32,
}

@group(0) @binding(1) var<uniform> law: Law;

fn draw_quad() -> vec4<f32> {
    let words = next_block();
    var is_below = (words < vec4(law.threshold_high)) | vec4(law.is_certain == 1u);
    let ties = words == vec4(law.threshold_high);
    if any(ties) {
        is_below |= ties & (refinement() < vec4(law.threshold_low));
    }
    return vec4<f32>(is_below);
}
