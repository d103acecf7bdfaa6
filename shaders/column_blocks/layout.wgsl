// A matrix repacked for rows that gather from all over x.
//
// A block is a stretch of the matrix's entries, which one workgroup takes. They are sorted by column,
// so neighbouring threads gather from the same lines of x. Each entry's word holds its column within
// a panel of columns, and the slot of workgroup memory that its product is added to.
//
// A row has one slot, or several if it is long, so that threads seldom meet at one. Slot 0 belongs to
// no row. It takes the zeros that pad each panel of a block to whole chunks.

// #import common/grid.wgsl

const THREADS = 256u;
const COLUMN_BITS = 18u;
const LANES = 32u;
const CHUNK = 4u * LANES;
const MOST_SLOTS_OF_A_ROW = 256u;

// It ends where the next one starts, in the middle of a row or not.
struct Block {
    row: u32,
    entry: u32,
    first_chunk: u32,
    end_chunk: u32,
}

struct Spread {
    // A row gets one more slot for each 2^spread_bits of its entries.
    spread_bits: u32,
    block_count: u32,
}

@group(0) @binding(10) var<uniform> spread: Spread;

// The part of a row that lies in a block.
struct Part {
    start: u32,
    end: u32,
    first_slot: u32,
    slots: u32,
}

// `row` may be the one that the block leaves unfinished, even if that is past the matrix's last.
fn part_of(row: u32, block: Block, next: Block) -> Part {
    let start = max(row_ptr[row], block.entry);
    let end = select(row_ptr[min(row + 1u, next.row)], next.entry, row == next.row);
    let first_slot = 1u + row - block.row + ((start - block.entry) >> spread.spread_bits);
    return Part(start, end, first_slot, min(1u + ((end - start) >> spread.spread_bits), MOST_SLOTS_OF_A_ROW));
}
