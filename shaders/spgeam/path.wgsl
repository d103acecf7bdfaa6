// The merge path of a sum takes each row's entries of A and B in column order, A first where they
// tie, and then one step to end the row. It is cut every SHARE steps.

// #import spgeam/sum.wgsl

const SHARE = 1407u;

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
