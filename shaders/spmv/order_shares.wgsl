// Orders the shares of a merge path by the band of x that each one's middle entry reads, so that
// shares that run together find it in cache. It is a counting sort, a thread to a share: without FILL
// it counts each band's shares, and with it, `cursors` have been summed. The order changes no sum.

// #import common/merge_path.wgsl

const FILL = true;
const THREADS = 128u;

struct Bands {
    band_len: u32,
}

@group(0) @binding(6) var<storage, read> first_rows: array<u32>;
@group(0) @binding(7) var<storage, read_write> cursors: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> order: array<u32>;
@group(0) @binding(9) var<uniform> bands: Bands;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if share >= share_count() {
        return;
    }
    let start = first_step(share) - first_rows[share];
    let end = first_step(share + 1u) - first_rows[share + 1u];
    let middle = max((start + end) / 2u, 1u) - 1u;
    let rank = atomicAdd(&cursors[col_idx[middle / 4u].x / bands.band_len], 1u);
    if FILL {
        order[rank] = share;
    }
}
