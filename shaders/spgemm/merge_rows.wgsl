// A workgroup takes a run of whole rows with about the same number of products as every other, and
// makes them one by one: in a hash table where they fit, and by bitmap where they do not.
// Rows with no products have been counted already, by bin.wgsl.

// #import spgemm/hash_table.wgsl
// #import spgemm/bitmap.wgsl

struct Shares {
    shares: u32,
}

@group(0) @binding(8) var<storage, read> first_rows: array<u32>;
@group(0) @binding(9) var<uniform> plan: Shares;

// The first row of start..end that has any products, or `end`.
fn next_row(start: u32, end: u32) -> u32 {
    let first = first_product(start);
    if start == end || first_product(start + 1u) > first {
        return start;
    }
    var row = start;
    for (var span = end + 1u - start; span > 1u; span -= span / 2u) {
        row += select(0u, span / 2u, first_product(row + span / 2u) == first);
    }
    return row;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let share = workgroup_index(grid);
    if share >= plan.shares {
        return;
    }
    let end = first_rows[share + 1u];
    for (var index = next_row(first_rows[share], end); index < end; index = next_row(index + 1u, end)) {
        let row = row_at(index);
        if row.products.y - row.products.x > CAPACITY {
            row_by_bitmap(row, grid.local);
        } else {
            row_by_hash_table(row, grid.local);
        }
        workgroupBarrier();
    }
}
