// Copies the first words of a buffer. An H100 takes 45 µs per million words by the copy command.

// #import common/grid.wgsl

struct Extent {
    copied_words: u32,
}

@group(0) @binding(0) var<uniform> extent: Extent;
@group(0) @binding(1) var<storage, read> original: array<u32>;
@group(0) @binding(2) var<storage, read_write> duplicate: array<u32>;

const THREADS = 256u;
const WORDS_PER_THREAD = 4u;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first = workgroup_index(grid.group, grid.groups) * THREADS * WORDS_PER_THREAD + local;
    for (var turn = 0u; turn < WORDS_PER_THREAD; turn++) {
        let at = first + turn * THREADS;
        if at < extent.copied_words {
            duplicate[at] = original[at];
        }
    }
}
