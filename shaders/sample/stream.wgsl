// The random words of one draw, and uniform and exponential variates from them.
//
// The key is the seed. The counter is the draw's 64-bit index, the number of blocks that the draw
// has used, and whether the block refines the one before. So a draw depends on nothing but the seed,
// the parameters and its index. The scalar laws index quads of draws instead.

// #import common/grid.wgsl
// #import sample/philox.wgsl

const THREADS = 256u;
// For testing: a draw's first three blocks, and every refinement, hold only the words 0 and
// 0xffffffff, in the combination that the index's bits spell.
const EXTREME = false;

struct Window {
    seed_low: u32,
    seed_high: u32,
    first_low: u32,
    first_high: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> window: Window;

var<private> index: vec2<u32>;
var<private> blocks_used: u32;

fn begin(draw: vec2<u32>) {
    index = draw;
    blocks_used = 0u;
}

// The index of the window's draw number `offset`.
fn draw_index(offset: u32) -> vec2<u32> {
    let low = window.first_low + offset;
    return vec2(low, window.first_high + u32(low < offset));
}

fn block_at(block: u32, refines: u32) -> vec4<u32> {
    if EXTREME && (block < 3u || refines == 1u) {
        let bits = vec4(index.x >> (4u * select(block, 3u, refines == 1u))) & vec4(1u, 2u, 4u, 8u);
        return select(vec4(0u), vec4(0xffffffffu), bits != vec4(0u));
    }
    return philox(vec4(index, block, refines), vec2(window.seed_low, window.seed_high));
}

fn next_block() -> vec4<u32> {
    blocks_used += 1u;
    return block_at(blocks_used - 1u, 0u);
}

// 32 more low bits for each word of the last block.
fn refinement() -> vec4<u32> {
    return block_at(blocks_used - 1u, 1u);
}

const LN_2 = 0.6931471805599453;
const WORD_WEIGHT = 1.0 / 4294967296.0;

// Points in (0, 1) by their distance from one end, so that f32 resolves either tail.
struct Uniforms {
    // Below 1/16, and so measured from 0. The others are measured from 1.
    is_low: vec4<bool>,
    distances: vec4<f32>,
    // Bit 0 is a fair coin, independent of the point.
    coins: vec4<u32>,
}

fn points_of(words: vec4<u32>) -> vec4<f32> {
    return vec4<f32>(words) * WORD_WEIGHT + 0.5 * WORD_WEIGHT;
}

fn coarse_uniforms(words: vec4<u32>) -> Uniforms {
    let is_low = words < vec4(1u << 28u);
    return Uniforms(is_low, points_of(select(~words, words, is_low)), words);
}

fn uniforms_at(point: f32) -> Uniforms {
    let is_low = point < 1.0 / 16.0;
    return Uniforms(vec4(is_low), vec4(select(1.0 - point, point, is_low)), vec4(0u));
}

fn next_uniforms() -> Uniforms {
    return refined_uniforms(next_block());
}

// Of words from the last block. Within 2^-20 of an end a word has few significant bits, so there
// the point is refined to 2^-64.
fn refined_uniforms(words: vec4<u32>) -> Uniforms {
    var uniforms = coarse_uniforms(words);
    let from_end = select(~words, words, uniforms.is_low);
    if min(min(from_end.x, from_end.y), min(from_end.z, from_end.w)) < 4096u {
        let is_coarse = from_end < vec4(4096u);
        let fine = refinement();
        let refined = (vec4<f32>(from_end) + points_of(select(~fine, fine, uniforms.is_low))) * WORD_WEIGHT;
        uniforms.distances = select(uniforms.distances, refined, is_coarse);
        uniforms.coins = select(words, fine, is_coarse);
    }
    return uniforms;
}

// -scale * log(1 - u). Near 1, `log` has a large relative error, so there a polynomial takes over.
// Its coefficients minimise the largest relative error up to 1/16, which is then under an ULP.
fn scaled_exponentials(uniforms: Uniforms, scale: f32) -> vec4<f32> {
    let u = uniforms.distances;
    let k = scale * vec3(0.50001007, 0.33237037, 0.27588703);
    let near = scale + u * (k.x + u * (k.y + u * k.z));
    return select(log2(u) * (-LN_2 * scale), u * near, uniforms.is_low);
}

fn unit_exponentials(uniforms: Uniforms) -> vec4<f32> {
    return scaled_exponentials(uniforms, 1.0);
}
