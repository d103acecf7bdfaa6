// A workgroup per row counts the bits before each word of its bitmap, and so the row's entries.

// #import spgemm/split_rows/layout.wgsl
// #import scan/workgroup.wgsl

// A thread takes this many words at a time, and a row has a whole number of such runs.
const RUN = 8u;

@group(0) @binding(8) var<storage, read> split_list: array<vec2<u32>>;
// Two words at a time.
@group(0) @binding(9) var<storage, read_write> split_words: array<vec4<u32>>;

fn population(two: vec4<u32>) -> u32 {
    return countOneBits(two.x) + countOneBits(two.z);
}

fn put_ranks(at: u32, two: vec4<u32>, rank: u32) -> u32 {
    split_words[at] = vec4(two.x, rank, two.z, rank + countOneBits(two.x));
    return rank + population(two);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let slot = workgroup_index(grid.group, grid.groups);
    if slot >= split.split_count {
        return;
    }
    var count = 0u;
    for (var first = 0u; first < split.words_per_row; first += RUN * THREADS) {
        let word = first + RUN * local;
        let at = (slot * split.words_per_row + word) / 2u;
        var run = array<vec4<u32>, 4>();
        if word < split.words_per_row {
            run = array(split_words[at], split_words[at + 1u], split_words[at + 2u], split_words[at + 3u]);
        }
        let scanned = workgroup_scan(local, population(run[0]) + population(run[1]) + population(run[2]) + population(run[3]));
        if word < split.words_per_row {
            var rank = put_ranks(at, run[0], count + scanned.before);
            rank = put_ranks(at + 1u, run[1], rank);
            rank = put_ranks(at + 2u, run[2], rank);
            put_ranks(at + 3u, run[3], rank);
        }
        count += scanned.total;
        workgroupBarrier();
    }
    if local == 0u {
        c_row_ptr[split_list[1u + slot].x] = count;
    }
}
