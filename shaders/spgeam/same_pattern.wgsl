// Adds the operands entry by entry, on the guess that they have one pattern, and checks that guess
// at every entry and row. A workgroup takes SPAN of each. Once any has found a difference, the
// result is void, and workgroups that start later do nothing. Without FILL it only checks.

// #import common/pair.wgsl

const THREADS = 256u;
const SPAN = 16u * THREADS;

@group(0) @binding(7) var<storage, read_write> patterns_differ: atomic<u32>;

var<workgroup> is_void: bool;
var<workgroup> has_told: atomic<u32>;

fn pointers_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(row_ptr[at.x], row_ptr[at.y], row_ptr[at.z], row_ptr[at.w]);
}

fn put(entry: u32, column: u32, sum: Scalar) {
    if FILL && entry < params.a_nnz {
        put_entry(entry, column, sum);
    }
}

fn put_pointer(row: u32, start: u32) {
    if FILL && row <= params.rows {
        c_row_ptr[row] = start + params.c_base;
    }
}

// This and `copy_pointers` return whether the operands agree there.
fn add_entries(entries: vec4<u32>) -> bool {
    let at = min(entries, vec4(params.a_nnz - 1u));
    let columns = columns_of(at) - params.a_base;
    let sums = params.alpha * values_of(at) + params.beta * values_of(at + params.a_nnz);
    let agree = all(columns == columns_of(at + params.a_nnz) - params.b_base);
    let wanted = select(vec4(NONE), entries, agree);
    put(wanted.x, columns.x, sums.x);
    put(wanted.y, columns.y, sums.y);
    put(wanted.z, columns.z, sums.z);
    put(wanted.w, columns.w, sums.w);
    return agree;
}

fn copy_pointers(rows: vec4<u32>) -> bool {
    let at = min(rows, vec4(params.rows));
    let starts = pointers_at(at) - params.a_base;
    let agree = all(starts == pointers_at(at + params.rows + 1u) - params.b_base);
    put_pointer(rows.x, starts.x);
    put_pointer(rows.y, starts.y);
    put_pointer(rows.z, starts.z);
    put_pointer(rows.w, starts.w);
    return agree;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    if local == 0u {
        is_void = atomicLoad(&patterns_differ) != 0u;
        atomicStore(&has_told, 0u);
    }
    if workgroupUniformLoad(&is_void) {
        return;
    }
    var agree = true;
    for (var step = 0u; step < SPAN && agree; step += 4u * THREADS) {
        let own = workgroup_index(grid.group, grid.groups) * SPAN + step + local + THREADS * vec4(0u, 1u, 2u, 3u);
        agree = (own.x >= params.a_nnz || add_entries(own)) && (own.x > params.rows || copy_pointers(own));
    }
    // Stores to one word of storage take turns, so a workgroup makes only one.
    if !agree && atomicExchange(&has_told, 1u) == 0u {
        atomicStore(&patterns_differ, 1u);
    }
}
