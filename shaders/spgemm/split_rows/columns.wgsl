// A thread per byte of the bitmaps writes the entries of its bits, with sums of 0.

// #import spgemm/split_rows/layout.wgsl

@group(0) @binding(8) var<storage, read> split_list: array<vec2<u32>>;
@group(0) @binding(9) var<storage, read> split_words: array<vec2<u32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let word = workgroup_index(grid.group, grid.groups) * (THREADS / 4u) + local / 4u;
    let slot = word / split.words_per_row;
    if slot < split.split_count {
        let bits = split_words[word].x;
        let shift = 8u * (local % 4u);
        var out = c_start(split_list[1u + slot].x) + split_words[word].y + countOneBits(bits & ((1u << shift) - 1u));
        for (var left = bits & (0xffu << shift); left != 0u; left &= left - 1u) {
            put_entry(out, 32u * (word % split.words_per_row) + firstTrailingBit(left), Scalar());
            out += 1u;
        }
    }
}
