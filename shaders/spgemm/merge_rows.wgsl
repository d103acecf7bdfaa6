// A workgroup takes a run of whole rows with about the same number of products as every other, and
// makes them one by one: in a hash table where they fit, and by bitmap where they do not.

// #import spgemm/hash_table.wgsl
// #import spgemm/bitmap.wgsl

struct Shares {
    shares: u32,
}

@group(0) @binding(8) var<storage, read> first_rows: array<u32>;
@group(0) @binding(9) var<uniform> plan: Shares;

@compute @workgroup_size(THREADS)
fn main(grid: Grid) {
    let share = workgroup_index(grid);
    if share >= plan.shares {
        return;
    }
    for (var index = first_rows[share]; index < first_rows[share + 1u]; index += 1u) {
        let row = row_at(index);
        let products = row.products.y - row.products.x;
        if products > CAPACITY {
            row_by_bitmap(row, grid.local);
        } else if products > 0u {
            row_by_hash_table(row, grid.local);
        } else if !FILL && grid.local == 0u {
            c_row_ptr[index] = 0u;
        }
        workgroupBarrier();
    }
}
