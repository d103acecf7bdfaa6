// The merge path of a CSR matrix takes its entries in order, with one more step at the end of each
// row: rows + nnz steps in all. Cutting it every SHARE steps gives equal work whatever the rows.

// #import common/product.wgsl

const SHARE = 256u;

fn share_count() -> u32 {
    return (params.rows + params.nnz + SHARE - 1u) / SHARE;
}

// The step at which a share starts.
fn first_step(share: u32) -> u32 {
    return min(share * SHARE, params.rows + params.nnz);
}
