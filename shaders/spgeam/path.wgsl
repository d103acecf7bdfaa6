// The merge path of a sum takes each row's entries of A and B in column order, A first where they
// tie, and then one step to end the row. It is cut every SHARE steps.

// #import spgeam/sum.wgsl

const SHARE = 1919u;
// With at most FEW_SHARES, each workgroup finds its own cuts and its own place in the result, which
// is quicker than the passes that would.
const FEW_SHARES = 256u;
const ARE_FEW = false;

// A point on the path: the rows ended, and the next entry of each operand.
struct Cut {
    row: u32,
    a: u32,
    b: u32,
}

fn step_count() -> u32 {
    return params.rows + params.a_nnz + params.b_nnz;
}

fn share_count() -> u32 {
    return (step_count() + SHARE - 1u) / SHARE;
}

// For 32 consecutive outputs of one share: a bit for each that has an entry of A, the same for B,
// and the entries of A and B that the first starts from.
struct Sources {
    in_a: u32,
    in_b: u32,
    first_a: u32,
    first_b: u32,
}

const SOURCES_PER_SHARE = SHARE / 32u + 1u;

// What merging a share leaves for the fill.
struct Merged {
    // Where its rows start and end.
    rows: vec2<u32>,
    @align(16) sources: array<Sources, SOURCES_PER_SHARE>,
}
