// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: four random words from a counter and a key.

// #import sample/wide_halves.wgsl

fn philox_round(counter: vec4<u32>, key: vec2<u32>, index: u32) -> vec4<u32> {
    let round_key = key + index * vec2(0x9e3779b9u, 0xbb67ae85u);
    let first = wide_product(0xd2511f53u, counter.x);
    let second = wide_product(0xcd9e8d57u, counter.z);
    return vec4(second.y ^ counter.y ^ round_key.x, second.x, first.y ^ counter.w ^ round_key.y, first.x);
}

fn philox_two_rounds(counter: vec4<u32>, key: vec2<u32>, index: u32) -> vec4<u32> {
    return philox_round(philox_round(counter, key, index), key, index + 1u);
}

fn philox(counter: vec4<u32>, key: vec2<u32>) -> vec4<u32> {
    let halfway = philox_two_rounds(philox_two_rounds(philox_two_rounds(counter, key, 0u), key, 2u), key, 4u);
    return philox_two_rounds(philox_two_rounds(halfway, key, 6u), key, 8u);
}
