// Notes how many products each entry of A makes: the length of its row of B. Scanned, these number
// every product of A * B. A workgroup takes a block of that scan, and sums it as scan/reduce.wgsl would.

// #import common/pair.wgsl
// #import scan/workgroup.wgsl

const THREADS = 256u;
const BLOCK = 16u * THREADS;

@group(0) @binding(7) var<storage, read_write> product_ptr: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read_write> block_sums: array<u32>;

fn lens_of(quad: u32) -> vec4<u32> {
    let entries = 4u * quad + vec4(0u, 1u, 2u, 3u);
    let rows = columns_of(min(entries, vec4(params.a_nnz - 1u)));
    return select(vec4(0u), b_starts(rows + 1u) - b_starts(rows), entries < vec4(params.a_nnz));
}

fn note(quad: u32, lens: vec4<u32>, sum: u32) -> u32 {
    if 4u * quad < params.a_nnz {
        product_ptr[quad] = lens;
    }
    return running_sums(sum, lens).w;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let block = workgroup_index(grid.group, grid.groups);
    var sum = 0u;
    if block * BLOCK + 4u * local < params.a_nnz {
        let quads = block * (BLOCK / 4u) + local + THREADS * vec4(0u, 1u, 2u, 3u);
        let lens = array(lens_of(quads.x), lens_of(quads.y), lens_of(quads.z), lens_of(quads.w));
        sum = note(quads.w, lens[3], note(quads.z, lens[2], note(quads.y, lens[1], note(quads.x, lens[0], 0u))));
    }
    let scanned = workgroup_scan(local, sum);
    if local == 0u && block * BLOCK <= params.a_nnz {
        block_sums[block] = scanned.total;
    }
}
