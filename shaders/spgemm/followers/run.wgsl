// In a stencil, a band or a matrix of blocks, most rows of the result have the columns of the row
// before, all moved on by a step of 0 or 1. Such a row is a follower, and the last row before it that
// is not one is its leader. Only leaders' columns have to be found.
//
// A row follows by 0 if its row of A does. It follows by 1 if its row of A does, and so does every
// row of B that it meets.

// #import spgemm/products.wgsl

// Every row whose index is a multiple of this is a leader. It is the bits of a word.
const GROUP = 32u;

// A leader, and the rows after it that follow by one step.
struct Run {
    leader: u32,
    followers: u32,
    step: u32,
}
