// The rows of one bin.

struct Bin {
    bin_start: u32,
    bin_len: u32,
}

@group(0) @binding(8) var<storage, read> binned_rows: array<u32>;
@group(0) @binding(9) var<uniform> bin: Bin;
