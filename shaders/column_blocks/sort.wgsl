// A counting sort of each block's entries by column, a workgroup to a block. Without FILL it counts
// the entries of each bucket. With it, `cursors` have been summed, and it writes each entry's word.

// #import column_blocks/buckets.wgsl

const FILL = true;

@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read_write> blocks: array<Block>;
@group(0) @binding(4) var<storage, read_write> cursors: array<atomic<u32>>;
// For each panel of each block: its first entry before padding, and its first chunk after.
@group(0) @binding(5) var<storage, read> panel_entries: array<u32>;
@group(0) @binding(6) var<storage, read> panel_chunks: array<u32>;
@group(0) @binding(7) var<storage, read_write> words: array<u32>;
@group(0) @binding(8) var<storage, read_write> chunk_columns: array<u32>;

// Without its chunks, which its own workgroup writes.
fn block_at(index: u32) -> Block {
    return Block(blocks[index].row, blocks[index].entry, 0u, 0u);
}

fn slot_of(entry: u32, block: Block, next: Block) -> u32 {
    var low = block.row;
    var high = next.row;
    while low < high {
        let middle = (low + high) / 2u;
        if row_ptr[middle + 1u] <= entry {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    let part = part_of(low, block, next);
    return part.first_slot + (entry - part.start) % part.slots;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups);
    if index >= spread.block_count {
        return;
    }
    let block = block_at(index);
    let next = block_at(index + 1u);
    let first_panel = index * params.panels;
    for (var entry = block.entry + local; entry < next.entry; entry += THREADS) {
        let column = col_idx[entry];
        let rank = atomicAdd(&cursors[index * params.buckets + (column >> params.bucket_bits)], 1u);
        if FILL {
            let panel = first_panel + (column >> COLUMN_BITS);
            let place = rank - panel_entries[panel];
            let chunk = panel_chunks[panel] + place / CHUNK;
            let within = column % (1u << COLUMN_BITS);
            // A thread loads four words at once, so neighbours in the order go to neighbouring threads.
            words[chunk * CHUNK + place % LANES * 4u + place / LANES % 4u] = (slot_of(entry, block, next) << COLUMN_BITS) | within;
            if place % CHUNK == 0u {
                chunk_columns[chunk] = column - within;
            }
        }
    }
    if FILL && local == 0u {
        blocks[index].first_chunk = panel_chunks[first_panel];
        blocks[index].end_chunk = panel_chunks[first_panel + params.panels];
    }
}
