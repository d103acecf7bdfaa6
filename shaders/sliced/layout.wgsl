// A matrix repacked for rows that are in step, as in a stencil, a band or a matrix of blocks.
//
// A slice of SLICE rows keeps the first value of each row, then the second of each, and so on, so
// neighbouring threads load neighbouring values. Columns are not copied. A row that has the columns
// of an earlier one in its slice, moved along by some shift, reads that leader's. So few columns are
// ever read from memory.

// #import common/grid.wgsl

const SLICE = 32u;
const THREADS = 128u;
// A row's word holds its length, its shift, and where its leader's columns start within the slice's.
const START_BITS = 16u;
const SHIFT_BITS = 5u;
const LONGEST_ROW = 2047u;

fn word_of(len: u32, shift: u32, start: u32) -> u32 {
    return (((len << SHIFT_BITS) | shift) << START_BITS) | start;
}

fn len_in(word: u32) -> u32 {
    return word >> (START_BITS + SHIFT_BITS);
}

fn shift_in(word: u32) -> u32 {
    return (word >> START_BITS) % (1u << SHIFT_BITS);
}

fn start_in(word: u32) -> u32 {
    return word % (1u << START_BITS);
}
