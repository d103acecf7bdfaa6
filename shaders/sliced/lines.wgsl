// DSMM on a sliced matrix, with no transposing: a thread sums one row against LINES lines of X.
// Neighbouring rows read neighbouring elements of each line, and write neighbouring ones of Y.

// #import sliced/row.wgsl

alias Quad = vec4<Scalar>;

const PRODUCT_THREADS = 256u;
// A multiple of 4, and at most this.
const LINES = 16u;

struct Dense {
    cols: u32,
    width: u32,
}

@group(0) @binding(10) var<uniform> dense: Dense;

var<private> first_line: u32;
var<private> sums: array<Quad, 4>;

fn lines_of(quad: u32) -> vec4<u32> {
    return vec4(first_line + 4u * quad) + vec4(0u, 1u, 2u, 3u);
}

// Lines past the last repeat it, and are not stored.
fn add_to_quad(quad: u32, column: u32, value: Scalar) {
    if 4u * quad < LINES {
        let at = min(lines_of(quad), vec4(dense.width - 1u)) * dense.cols + column;
        sums[quad] += value * Quad(x[at.x], x[at.y], x[at.z], x[at.w]);
    }
}

fn add_entry(row: Row, entry: u32) {
    let column = column_of(row, entry);
    let value = value_of(row, entry);
    add_to_quad(0u, column, value);
    add_to_quad(1u, column, value);
    add_to_quad(2u, column, value);
    add_to_quad(3u, column, value);
}

fn store_line(line: u32, row: u32, sum: Scalar) {
    if line < dense.width {
        store(line * params.rows + row, sum);
    }
}

fn store_quad(quad: u32, row: u32) {
    if 4u * quad < LINES {
        let lines = lines_of(quad);
        store_line(lines.x, row, sums[quad].x);
        store_line(lines.y, row, sums[quad].y);
        store_line(lines.z, row, sums[quad].z);
        store_line(lines.w, row, sums[quad].w);
    }
}

@compute @workgroup_size(PRODUCT_THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    // Workgroups of the same rows run together, so the matrix is read from memory once.
    let workgroup = workgroup_index(grid.group, grid.groups);
    let bundles = (dense.width + LINES - 1u) / LINES;
    let index = workgroup / bundles * PRODUCT_THREADS + local;
    if index >= params.rows {
        return;
    }
    first_line = workgroup % bundles * LINES;
    let row = open_row(index);
    var entry = 0u;
    for (; entry + 3u <= row.len; entry += 3u) {
        add_entry(row, entry);
        add_entry(row, entry + 1u);
        add_entry(row, entry + 2u);
    }
    for (; entry < row.len; entry++) {
        add_entry(row, entry);
    }
    store_quad(0u, index);
    store_quad(1u, index);
    store_quad(2u, index);
    store_quad(3u, index);
}
