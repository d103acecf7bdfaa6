// Copies each value to where its word is. The word's slot gives the row and its column the entry, by
// bisection, so no table of places has to be kept.

// #import column_blocks/layout.wgsl

@group(0) @binding(1) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(2) var<storage, read> col_idx: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read> blocks: array<Block>;
@group(0) @binding(5) var<storage, read> words: array<u32>;
@group(0) @binding(6) var<storage, read> chunk_columns: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_values: array<f32>;

fn part_with(slot: u32, block: Block, next: Block) -> Part {
    // Every row has a slot, and the entries account for only so many more.
    var high = min(block.row + slot - 1u, next.row);
    var low = block.row + slot - 1u - min((next.entry - block.entry) >> spread.spread_bits, slot - 1u);
    while low < high {
        let middle = (low + high + 1u) / 2u;
        if part_of(middle, block, next).first_slot <= slot {
            low = middle;
        } else {
            high = middle - 1u;
        }
    }
    return part_of(low, block, next);
}

fn entry_with(column: u32, part: Part) -> u32 {
    var low = part.start;
    var high = part.end - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if col_idx[middle] < column {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups);
    if index >= spread.block_count {
        return;
    }
    let block = blocks[index];
    let next = blocks[index + 1u];
    for (var at = block.first_chunk * CHUNK + local; at < block.end_chunk * CHUNK; at += THREADS) {
        let word = words[at];
        if word != 0u {
            let column = chunk_columns[at / CHUNK] + word % (1u << COLUMN_BITS);
            sorted_values[at] = values[entry_with(column, part_with(word >> COLUMN_BITS, block, next))];
        }
    }
}
