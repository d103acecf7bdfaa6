// SpMV on column blocks, a workgroup to a block. Threads add their products to the slots in whatever
// order they arrive, so the last bits of a sum may vary from run to run. A thread per row then adds up
// its slots. A row that the block leaves unfinished becomes a carry for common/add_pieces.wgsl.

// #import common/product.wgsl
// #import column_blocks/layout.wgsl

const SLOTS = 4096u;

@group(0) @binding(6) var<storage, read> blocks: array<Block>;
@group(0) @binding(7) var<storage, read> words: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read> sorted_values: array<vec4<f32>>;
@group(0) @binding(9) var<storage, read> chunk_columns: array<u32>;
@group(0) @binding(11) var<storage, read_write> carries: array<f32>;

// The bits of f32s, since WGSL cannot add those atomically.
var<workgroup> sums: array<atomic<u32>, SLOTS>;

fn exchange(slots: vec4<u32>, bits: vec4<u32>) -> vec4<u32> {
    return vec4(
        atomicExchange(&sums[slots.x], bits.x),
        atomicExchange(&sums[slots.y], bits.y),
        atomicExchange(&sums[slots.z], bits.z),
        atomicExchange(&sums[slots.w], bits.w),
    );
}

fn add_displaced(slot: u32, displaced: u32) {
    for (var held = displaced; held != 0u;) {
        let sum = bitcast<f32>(held) + bitcast<f32>(atomicExchange(&sums[slot], 0u));
        held = atomicExchange(&sums[slot], bitcast<u32>(sum));
    }
}

// Takes each sum out, adds to it, and puts it back. If another thread has put a sum there meanwhile,
// that one comes out and is added in turn. So every term is always in one place, and nobody waits.
fn add(slots: vec4<u32>, terms: vec4<f32>) {
    let displaced = exchange(slots, bitcast<vec4<u32>>(terms + bitcast<vec4<f32>>(exchange(slots, vec4(0u)))));
    if any(displaced != vec4(0u)) {
        add_displaced(slots.x, displaced.x);
        add_displaced(slots.y, displaced.y);
        add_displaced(slots.z, displaced.z);
        add_displaced(slots.w, displaced.w);
    }
}

fn sum_at(slot: u32, end: u32) -> f32 {
    if slot < end {
        return bitcast<f32>(atomicLoad(&sums[slot]));
    }
    return 0.0;
}

fn sum_of(row: u32, block: Block, next: Block) -> f32 {
    if (next.entry - block.entry) >> spread.spread_bits == 0u {
        return sum_at(1u + row - block.row, SLOTS);
    }
    let part = part_of(row, block, next);
    let end = part.first_slot + part.slots;
    var sum = 0.0;
    for (var slot = part.first_slot; slot < end; slot += 4u) {
        sum += (sum_at(slot, end) + sum_at(slot + 1u, end)) + (sum_at(slot + 2u, end) + sum_at(slot + 3u, end));
    }
    return sum;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let index = workgroup_index(grid.group, grid.groups);
    if index >= spread.block_count {
        return;
    }
    let block = blocks[index];
    let next = blocks[index + 1u];
    let used = 2u + next.row - block.row + ((next.entry - block.entry) >> spread.spread_bits);
    for (var slot = local; slot < used; slot += THREADS) {
        atomicStore(&sums[slot], 0u);
    }
    workgroupBarrier();

    for (var quad = block.first_chunk * LANES + local; quad < block.end_chunk * LANES; quad += THREADS) {
        let columns = words[quad] % (1u << COLUMN_BITS) + chunk_columns[quad / LANES];
        let gathered = vec4(x[columns.x], x[columns.y], x[columns.z], x[columns.w]);
        add(words[quad] >> vec4(COLUMN_BITS), sorted_values[quad] * gathered);
    }
    workgroupBarrier();

    for (var row = block.row + local; row <= next.row; row += THREADS) {
        let sum = sum_of(row, block, next);
        if row == next.row {
            carries[index] = sum;
        } else {
            store(row, sum);
        }
    }
}
