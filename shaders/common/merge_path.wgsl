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

// How many rows end before a share, by bisection. Row r ends at step row_ptr[r + 1] + r, which grows
// strictly with r.
fn rows_before(share: u32) -> u32 {
    let cut = first_step(share);
    var low = 0u;
    var high = params.rows;
    while low < high {
        let middle = (low + high) / 2u;
        if row_ptr[middle + 1u] + middle < cut {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}
