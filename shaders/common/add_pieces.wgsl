// Completes the rows that several workgroups shared. One of those stored its sum in Y, and the others
// left carries. Here a workgroup takes LANES packs of one such row, and adds its carries in a fixed order.

// #import common/product.wgsl
// #import common/strides.wgsl

const LANES = 8u;
const TEAMS = 16u;
const THREADS = LANES * TEAMS;

struct Extent {
    split_count: u32,
}

@group(0) @binding(6) var<uniform> extent: Extent;
// The row, and the first and the end of its carries.
@group(0) @binding(7) var<storage, read> split_rows: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read> carries: array<Pack>;

var<workgroup> partials: array<Pack, THREADS>;

fn carry_before(end: u32, piece: u32, pack: u32) -> Pack {
    return select(Pack(), carries[min(piece, end - 1u) * params.packs + pack], piece < end);
}

fn four_partials(at: u32) -> Pack {
    return (partials[at] + partials[at + LANES]) + (partials[at + 2u * LANES] + partials[at + 3u * LANES]);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let split = split_rows[workgroup % extent.split_count];
    let pack = workgroup / extent.split_count * LANES + local % LANES;
    var sum = Pack();
    for (var piece = split.y + local / LANES; piece < split.z && pack < params.packs; piece += 4u * TEAMS) {
        sum += (carry_before(split.z, piece, pack) + carry_before(split.z, piece + TEAMS, pack))
            + (carry_before(split.z, piece + 2u * TEAMS, pack) + carry_before(split.z, piece + 3u * TEAMS, pack));
    }
    partials[local] = sum;
    workgroupBarrier();
    if local < LANES && pack < params.packs {
        let total = (four_partials(local) + four_partials(local + 4u * LANES))
            + (four_partials(local + 8u * LANES) + four_partials(local + 12u * LANES));
        y[y_index(split.x, pack)] += params.alpha * total;
    }
}
