// Counts the digits of a stretch, with a workgroup to each. Neighbouring entries often have the same
// digit, so neighbouring threads add to different copies of its count.

// #import transpose/tile.wgsl

const COPIES = 8u;
// Odd, so that the copies of one count lie on different banks.
const STRIDE = DIGITS + 1u;

var<workgroup> counts: array<atomic<u32>, COPIES * STRIDE>;

fn count(entries: vec4<u32>, columns: vec4<u32>, copy: u32) {
    let cells = copy * STRIDE + digits_of(columns);
    let are_real = vec4<u32>(entries < vec4(params.nnz));
    atomicAdd(&counts[cells.x], are_real.x);
    atomicAdd(&counts[cells.y], are_real.y);
    atomicAdd(&counts[cells.z], are_real.z);
    atomicAdd(&counts[cells.w], are_real.w);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let stretch = workgroup_index(grid.group, grid.groups);
    if stretch >= params.stretches {
        return;
    }
    let early = stretch * STRETCH + local + THREADS * vec4(0u, 1u, 2u, 3u);
    let late = early + STRETCH / 2u;
    let early_columns = columns_at(early);
    let late_columns = columns_at(late);
    for (var cell = local; cell < COPIES * STRIDE; cell += THREADS) {
        atomicStore(&counts[cell], 0u);
    }
    workgroupBarrier();
    count(early, early_columns, local % COPIES);
    count(late, late_columns, local % COPIES);
    workgroupBarrier();
    if local < params.digits {
        var total = 0u;
        for (var copy = 0u; copy < COPIES; copy++) {
            total += atomicLoad(&counts[copy * STRIDE + local]);
        }
        runs[run_of(local, stretch)] = total;
    }
}
