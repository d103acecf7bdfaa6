// What the count works out, and the fill would otherwise work out again. It takes a ninth storage
// buffer, and stands in for unkept.wgsl where the device has one and there is room.

const KEEPS = true;

@group(0) @binding(11) var<storage, read_write> kept: array<vec2<u32>>;

fn keep(at: u32, words: vec2<u32>) {
    kept[at] = words;
}

fn recall(at: u32) -> vec2<u32> {
    return kept[at];
}
