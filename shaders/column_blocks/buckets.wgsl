// The buckets of columns by which each block's entries are sorted.

// #import column_blocks/layout.wgsl

struct Buckets {
    bucket_bits: u32,
    // In each block.
    buckets: u32,
    panels: u32,
}

@group(0) @binding(0) var<uniform> params: Buckets;
@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
