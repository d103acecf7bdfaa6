// Fills the first words of a buffer with one value of 32 or 64 bits, a thread per word,
// and leaves its guard words alone.

// #import common/grid.wgsl

struct Extent {
    words: u32,
    even_word: u32,
    odd_word: u32,
}

@group(0) @binding(0) var<uniform> extent: Extent;
@group(0) @binding(1) var<storage, read_write> written: array<u32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * 256u + local;
    if at < extent.words {
        written[at] = select(extent.even_word, extent.odd_word, at % 2u == 1u);
    }
}
