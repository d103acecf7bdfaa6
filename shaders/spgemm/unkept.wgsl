// The count keeps nothing, so the fill repeats its work. kept.wgsl may stand in for this.

const KEEPS = false;

fn keep(at: u32, words: vec2<u32>) {}

fn recall(at: u32) -> vec2<u32> {
    return vec2(0u);
}
