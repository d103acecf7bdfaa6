// Each product is added to its entry of the result. The order varies from run to run.

// #import spgemm/split_rows/piece.wgsl

@group(0) @binding(6) var<storage, read_write> c_sums: array<atomic<f32>>;
@group(0) @binding(9) var<storage, read> split_words: array<vec2<u32>>;

fn add(out: u32, term: f32, is_real: bool) {
    if is_real {
        atomicAdd(&c_sums[out], term);
    }
}

fn place_of(word: u32, column: u32) -> u32 {
    let ranked = split_words[word];
    return ranked.y + countOneBits(ranked.x & ((1u << (column % 32u)) - 1u));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups);
    if index < piece_count() {
        let piece = find_piece(index, local);
        let columns = piece.products.columns;
        let terms = terms_of(piece.products);
        let outs = c_start(piece.row) + vec4(
            place_of(piece.words.x, columns.x), place_of(piece.words.y, columns.y),
            place_of(piece.words.z, columns.z), place_of(piece.words.w, columns.w),
        );
        add(outs.x, terms.x, piece.products.is_real.x);
        add(outs.y, terms.y, piece.products.is_real.y);
        add(outs.z, terms.z, piece.products.is_real.z);
        add(outs.w, terms.w, piece.products.is_real.w);
    }
}
