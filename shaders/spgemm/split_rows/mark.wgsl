// Each product sets its column's bit.

// #import spgemm/split_rows/piece.wgsl

@group(0) @binding(9) var<storage, read_write> split_words: array<atomic<u32>>;

fn mark(word: u32, missing: u32) {
    if missing != 0u {
        atomicOr(&split_words[2u * word], missing);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups);
    if index < piece_count() {
        let piece = find_piece(index, local);
        // Threads that change one word take turns, and those that only read it do not.
        let at = 2u * piece.words;
        let held = vec4(atomicLoad(&split_words[at.x]), atomicLoad(&split_words[at.y]), atomicLoad(&split_words[at.z]), atomicLoad(&split_words[at.w]));
        let missing = (vec4(1u) << (piece.products.columns % 32u)) & ~held;
        mark(piece.words.x, missing.x);
        mark(piece.words.y, missing.y);
        mark(piece.words.z, missing.z);
        mark(piece.words.w, missing.w);
    }
}
