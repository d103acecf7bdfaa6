// A workgroup per piece, in which a thread finds four products.

// #import spgemm/split_rows/layout.wgsl

@group(0) @binding(8) var<storage, read> split_list: array<vec2<u32>>;

struct Piece {
    row: u32,
    // Each product's place in `split_words`.
    words: vec4<u32>,
    products: Products,
}

fn piece_count() -> u32 {
    return split_list[0].x % (1u << PIECE_BITS);
}

fn find_piece(piece: u32, local: u32) -> Piece {
    var slot = 0u;
    for (var span = split.split_count; span > 1u; span -= span / 2u) {
        slot += select(0u, span / 2u, split_list[1u + slot + span / 2u].y <= piece);
    }
    let row = split_list[1u + slot].x;
    let first = first_product(row) + (piece - split_list[1u + slot].y) * PIECE;
    let end = min(first + PIECE, first_product(row + 1u));
    // All threads take the same steps to the piece's entries, so those loads are shared.
    var entries = vec2(a_start(row));
    for (var span = a_start(row + 1u) - entries.x; span > 1u; span -= span / 2u) {
        let probes = entries + span / 2u;
        entries = select(entries, probes, vec2(product_ptr[probes.x], product_ptr[probes.y]) <= vec2(first, end - 1u));
    }
    let products = expand(entries + vec2(0u, 1u), first + local + THREADS * vec4(0u, 1u, 2u, 3u), end);
    return Piece(row, slot * split.words_per_row + products.columns / 32u, products);
}
