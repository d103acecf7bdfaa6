// Measures how scattered a matrix's columns are. Each workgroup takes a sample of consecutive
// entries. It counts the lines of x that they read, by marking those in a bitmap, and finds their
// mean column.

// #import common/grid.wgsl

const THREADS = 256u;
const SAMPLE = 4u * THREADS;
const LINE = 32u;
// Lines are hashed to this many bits, so few of a sample's collide.
const BITS = 32u * THREADS;
const GOLDEN = 0x9e3779b1u;

struct Params {
    // Each sample lies somewhere within its own stretch of this many entries.
    spacing: u32,
}

struct Sample {
    lines: atomic<u32>,
    mean_column: atomic<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> col_idx: array<u32>;
@group(0) @binding(2) var<storage, read_write> samples: array<Sample>;

var<workgroup> marks: array<atomic<u32>, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let sample = workgroup_index(grid.group, grid.groups);
    // Evenly spaced samples could all meet the same phase of a pattern that repeats.
    let first = sample * params.spacing + sample * GOLDEN % (params.spacing - SAMPLE + 1u);
    atomicStore(&marks[local], 0u);
    workgroupBarrier();
    var part_of_mean = 0u;
    for (var entry = first + local; entry < first + SAMPLE; entry += THREADS) {
        let bit = (col_idx[entry] / LINE * GOLDEN) / (0xffffffffu / BITS + 1u);
        atomicOr(&marks[bit / 32u], 1u << (bit % 32u));
        part_of_mean += col_idx[entry] / SAMPLE;
    }
    workgroupBarrier();
    atomicAdd(&samples[sample].lines, countOneBits(atomicLoad(&marks[local])));
    atomicAdd(&samples[sample].mean_column, part_of_mean);
}
