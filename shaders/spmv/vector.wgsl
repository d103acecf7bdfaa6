// Row-based SpMV with LANES threads per row. They take the row's quads in turn, so neighbouring
// threads load neighbouring memory. Their sums meet in workgroup memory, where one thread per row
// adds them up: no subgroup size is assumed.

// #import spmv/quad.wgsl

const THREADS = 128u;
// Even, and at most THREADS. Threads past the last whole team are idle.
const LANES = 8u;
const ROWS = THREADS / LANES;
const STRIDE = (ROWS + u32(THREADS % LANES != 0u)) | 1u;

// Lane-major with an odd stride, so that neither the writes nor the reads collide on a bank.
var<workgroup> sums: array<Scalar, LANES * STRIDE>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first_row = workgroup_index(grid.group, grid.groups) * ROWS;
    let lane = local % LANES;
    let slot = local / LANES;
    var sum = Scalar();
    if slot < ROWS && first_row + slot < params.rows {
        sum = strided_sum(row_ptr[first_row + slot], row_ptr[first_row + slot + 1u], lane, LANES, 0u);
    }
    sums[lane * STRIDE + slot] = sum;
    workgroupBarrier();

    if local < ROWS && first_row + local < params.rows {
        var row_sum = Scalar();
        for (var other = 0u; other < LANES; other += 2u) {
            let at = other * STRIDE + local;
            row_sum += sums[at] + sums[at + STRIDE];
        }
        store(first_row + local, row_sum);
    }
}
