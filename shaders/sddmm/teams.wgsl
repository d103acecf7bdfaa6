// SDDMM with a team of LANES threads for every four neighbouring entries, so its time does not depend
// on the lengths of rows. Lanes take turns at the packs of a row of U and of V, and so read each as one
// stretch of memory. Their sums meet in workgroup memory: no subgroup size is assumed.
//
// Buffers of entries are padded with zeros, so a quad that holds any real entry is safe to gather through.

// #import common/grid.wgsl

alias Scalar = f32;
// The neighbouring columns of U and V that one thread takes: a scalar, or a vector of them.
alias Pack = Scalar;
const PACK_LEN = 1u;

const THREADS = 128u;
// A power of two, and at most THREADS.
const LANES = 8u;
const TEAMS = THREADS / LANES;
const STRIDE = TEAMS | 1u;

struct Params {
    nnz: u32,
    // Packs in a row of U or V.
    packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> entry_rows: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read> col_idx: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read> values: array<vec4<Scalar>>;
@group(0) @binding(4) var<storage, read> u: array<Pack>;
@group(0) @binding(5) var<storage, read> v: array<Pack>;
@group(0) @binding(6) var<storage, read_write> c_values: array<Scalar>;

// Lane-major with an odd stride, so that neither the writes nor the reads collide on a bank.
var<workgroup> sums: array<vec4<Scalar>, LANES * STRIDE>;

fn total(pack: Pack) -> Scalar {
    let spread = vec4<Scalar>(pack);
    return select(spread.x, (spread.x + spread.y) + (spread.z + spread.w), PACK_LEN == 4u);
}

fn lane_sums(quad: u32, lane: u32) -> vec4<Scalar> {
    let rows = entry_rows[quad] * params.packs;
    let columns = col_idx[quad] * params.packs;
    let scales = values[quad];
    var found = vec4<Scalar>();
    for (var pack = lane; pack < params.packs; pack += LANES) {
        let right = array(v[columns.x + pack], v[columns.y + pack], v[columns.z + pack], v[columns.w + pack]);
        let first = u[rows.x + pack];
        var left = array(first, first, first);
        if any(rows.yzw != rows.xxx) {
            left = array(u[rows.y + pack], u[rows.z + pack], u[rows.w + pack]);
        }
        found += vec4(total(first * right[0]), total(left[0] * right[1]), total(left[1] * right[2]), total(left[2] * right[3]));
    }
    return scales * found;
}

fn put(entry: u32, value: Scalar) {
    if entry < params.nnz {
        c_values[entry] = value;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let first_quad = workgroup_index(grid.group, grid.groups) * TEAMS;
    let quad = first_quad + local / LANES;
    var own = vec4<Scalar>();
    if 4u * quad < params.nnz {
        own = lane_sums(quad, local % LANES);
    }
    if LANES == 1u {
        put(4u * quad, own.x);
        put(4u * quad + 1u, own.y);
        put(4u * quad + 2u, own.z);
        put(4u * quad + 3u, own.w);
        return;
    }
    sums[local % LANES * STRIDE + local / LANES] = own;
    workgroupBarrier();
    for (var entry = local; entry < 4u * TEAMS; entry += THREADS) {
        var sum = Scalar();
        for (var lane = 0u; lane < LANES; lane += 2u) {
            let at = lane * STRIDE + entry / 4u;
            sum += sums[at][entry % 4u] + sums[at + STRIDE][entry % 4u];
        }
        put(4u * first_quad + entry, sum);
    }
}
