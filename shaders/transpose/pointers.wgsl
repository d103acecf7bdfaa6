// The row pointers of a transpose, by bisecting the sorted columns, so no run of empty ones makes a
// long loop.

// #import common/grid.wgsl

const THREADS = 256u;
// 1 or 4.
const POINTERS_PER_THREAD = 4u;

struct Params {
    cols: u32,
    nnz: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> new_columns: array<u32>;
@group(0) @binding(2) var<storage, read_write> c_row_ptr: array<u32>;

fn put(column: u32, start: u32) {
    if column <= params.cols {
        c_row_ptr[column] = start;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first = workgroup_index(grid.group, grid.groups) * POINTERS_PER_THREAD * THREADS + local;
    let columns = first + THREADS * (vec4(0u, 1u, 2u, 3u) % POINTERS_PER_THREAD);
    var starts = vec4(0u);
    for (var span = params.nnz + 1u; span > 1u; span -= span / 2u) {
        let at = starts + (span / 2u - 1u);
        let before = vec4(new_columns[at.x], new_columns[at.y], new_columns[at.z], new_columns[at.w]);
        starts = select(starts, at + 1u, before < columns);
    }
    put(columns.x, starts.x);
    if POINTERS_PER_THREAD > 1u {
        put(columns.y, starts.y);
        put(columns.z, starts.z);
        put(columns.w, starts.w);
    }
}
