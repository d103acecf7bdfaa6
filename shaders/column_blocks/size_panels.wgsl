// A thread per panel of each block notes where it starts, and how many chunks it needs.

// #import column_blocks/buckets.wgsl

@group(0) @binding(4) var<storage, read> cursors: array<u32>;
@group(0) @binding(5) var<storage, read_write> panel_entries: array<u32>;
@group(0) @binding(6) var<storage, read_write> panel_chunks: array<u32>;

fn start_of(panel: u32) -> u32 {
    return cursors[panel / params.panels * params.buckets + ((panel % params.panels) << (COLUMN_BITS - params.bucket_bits))];
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let panel = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if panel < spread.block_count * params.panels {
        panel_entries[panel] = start_of(panel);
        panel_chunks[panel] = (start_of(panel + 1u) - start_of(panel) + CHUNK - 1u) / CHUNK;
    }
}
