// A row that one workgroup would be left alone with is cut into pieces of PIECE products.
//
// Each such row has a bitmap of all the columns in storage. Its pieces set their columns' bits, and
// the bits set before a column's are its place in the row. The pieces then add their products there.
//
// `split_list` holds a counter and then, for each row, the row and its first piece. The counter has
// the rows above PIECE_BITS and the pieces below, so one addition takes both, in the same order.
// `split_words` holds each word of each bitmap, and beside it the bits set in the words before.

// #import spgemm/products.wgsl

const THREADS = 256u;
const PIECE = 4u * THREADS;
const PIECE_BITS = 22u;

struct Split {
    // Rows with more products are split.
    split_past: u32,
    split_count: u32,
    words_per_row: u32,
}

@group(0) @binding(10) var<uniform> split: Split;
