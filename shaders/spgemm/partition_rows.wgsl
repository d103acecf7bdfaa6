// Cuts the prefix sum of products per row into equal shares, at row boundaries. A thread per cut
// bisects for the first row that starts at or past it. Each row also counts as ROW_COST products,
// so that a share never holds a great many empty ones.

// #import spgemm/products.wgsl

const ROW_COST = 32u;
// In rows' worth.
const SHARE = 128u;

struct Shares {
    shares: u32,
}

@group(0) @binding(8) var<storage, read_write> first_rows: array<u32>;
@group(0) @binding(9) var<uniform> plan: Shares;

@compute @workgroup_size(64)
fn main(grid: Grid) {
    let share = workgroup_index(grid) * 64u + grid.local;
    if share > plan.shares {
        return;
    }
    var low = 0u;
    var high = params.rows;
    while low < high {
        let middle = (low + high) / 2u;
        if first_product(middle) / ROW_COST + middle < share * SHARE {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    first_rows[share] = low;
}
