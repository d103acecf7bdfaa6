// Poisson, binomial and categorical, by Walker's alias method on a table that the host builds in f64.
//
// A 64-bit random number picks a slot with its top bits, and compares the rest with the slot's
// threshold, so every probability is right to 2^-64. The low word is drawn only on a tie.

// #import sample/by_quads.wgsl

struct Law {
    // From 1 to 24.
    slot_bits: u32,
    // The value of slot 0.
    lowest: u32,
}

@group(0) @binding(1) var<uniform> law: Law;
// Per slot, the threshold's high bits above the alias. After all those, the thresholds' low words.
@group(0) @binding(3) var<storage, read> table: array<u32>;

fn table_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(table[at.x], table[at.y], table[at.z], table[at.w]);
}

fn draw_quad() -> vec4<f32> {
    let words = next_block();
    let slot_count = 1u << law.slot_bits;
    let slots = words >> vec4(32u - law.slot_bits);
    let entries = table_at(slots);
    let aliases = entries & vec4(slot_count - 1u);
    let fractions = words << vec4(law.slot_bits);
    var stays = fractions < entries - aliases;
    let ties = fractions == entries - aliases;
    if any(ties) {
        stays |= ties & (refinement() < table_at(slot_count + slots));
    }
    return vec4<f32>(law.lowest + select(aliases, slots, stays));
}
