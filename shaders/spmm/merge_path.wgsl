// Merge-path SpMM: a thread walks one share of rows plus entries for one pack of columns.
//
// The walk is over quads, not rows, so that threads on different shares keep loading in step.
// Before each entry it stores every row that has ended. What is left at the end is the share's
// carry for common/add_carries.wgsl. No thread loops more than a few times SHARE.

// #import common/merge_path.wgsl

const THREADS = 128u;

@group(0) @binding(6) var<storage, read> first_rows: array<u32>;
@group(0) @binding(7) var<storage, read_write> carries: array<Pack>;

var<private> pack: u32;
var<private> row: u32;
var<private> row_end: u32;
var<private> sum: Pack;

fn finish_row() {
    store(row * params.packs + pack, sum);
    sum = Pack();
    row += 1u;
    row_end = row_ptr[min(row + 1u, params.rows)];
}

fn take(entry: u32, is_ours: bool, product: Pack) {
    if is_ours {
        while entry >= row_end {
            finish_row();
        }
        sum += product;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let at = workgroup_index(grid.group, grid.groups) * THREADS + local;
    let share = at / params.packs;
    if share >= share_count() {
        return;
    }
    pack = at - share * params.packs;
    row = first_rows[share];
    row_end = row_ptr[row + 1u];
    sum = Pack();
    let open_row = first_rows[share + 1u];
    let start = first_step(share) - row;
    let end = first_step(share + 1u) - open_row;

    let last_quad = (max(end, 1u) - 1u) / 4u;
    var columns = col_idx[min(start / 4u, last_quad)];
    for (var quad = start / 4u; 4u * quad < end; quad += 1u) {
        let sources = columns * params.packs + pack;
        let scales = quad_values(quad);
        columns = col_idx[min(quad + 1u, last_quad)];
        let first = scales.x * x[sources.x];
        let second = scales.y * x[sources.y];
        let third = scales.z * x[sources.z];
        let fourth = scales.w * x[sources.w];
        let mask = quad_mask(quad, start, end);
        take(4u * quad, mask.x, first);
        take(4u * quad + 1u, mask.y, second);
        take(4u * quad + 2u, mask.z, third);
        take(4u * quad + 3u, mask.w, fourth);
    }
    while row < open_row {
        finish_row();
    }
    carries[at] = sum;
}
