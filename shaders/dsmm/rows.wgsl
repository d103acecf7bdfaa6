// Row-based SpMM on the packed X that transposes its own result into Y. A workgroup takes ROWS rows
// and one tile of packs, with LANES threads across it. The sums pass through workgroup memory, so
// neighbouring threads write neighbouring elements of each line of Y.

// #import spmm/sum.wgsl

const ROWS = 32u;
const LANES = 8u;
const THREADS = ROWS * LANES;

struct Dense {
    width: u32,
    // All the rows of one tile come before the next tile's, so a cache need hold only that part of X.
    workgroups: u32,
}

@group(0) @binding(6) var<uniform> dense: Dense;
@group(0) @binding(7) var<storage, read_write> lines: array<Scalar>;

// Padded, so that neither side collides on a bank.
var<workgroup> tile: array<Pack, LANES * (ROWS + 1u)>;

fn store_line(line: u32, row: u32, sum: Scalar) {
    if line < dense.width {
        let at = line * params.rows + row;
        var result = params.alpha * sum;
        if params.beta != Scalar() {
            result += params.beta * lines[at];
        }
        lines[at] = result;
    }
}

fn store_pack(pack: u32, row: u32, sums: vec4<Scalar>) {
    store_line(4u * pack, row, sums.x);
    store_line(4u * pack + 1u, row, sums.y);
    store_line(4u * pack + 2u, row, sums.z);
    store_line(4u * pack + 3u, row, sums.w);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let first_pack = workgroup / dense.workgroups * LANES;
    let first_row = workgroup % dense.workgroups * ROWS;
    let ends = min(first_row + local / LANES + vec2(0u, 1u), vec2(params.rows));
    let sums = sums_of(row_ptr[ends.x], row_ptr[ends.y], 1u, vec2(first_pack + local % LANES));
    tile[local % LANES * (ROWS + 1u) + local / LANES] = sums.first;
    workgroupBarrier();

    let row = first_row + local % ROWS;
    if row < params.rows {
        store_pack(first_pack + local / ROWS, row, vec4(tile[local / ROWS * (ROWS + 1u) + local % ROWS]));
    }
}
