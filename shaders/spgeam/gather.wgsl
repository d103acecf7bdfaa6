// Merge-path sparse addition, second pass: a workgroup writes the outputs of one share.
//
// The bits that merge_path.wgsl left before an output's own say which entries of A and B it sums,
// so neighbouring threads read and write neighbouring memory, and none depends on another.

// #import spgeam/path.wgsl
// #import scan/workgroup.wgsl

const THREADS = FEW_SHARES;

// Where each row starts among the outputs of the share in which the one before it ends.
@group(0) @binding(7) var<storage, read> row_counts: array<u32>;
// Where each share's outputs start, or with few shares, how many each has.
@group(0) @binding(8) var<storage, read> share_ptr: array<u32>;
@group(0) @binding(9) var<storage, read> merged: array<Merged>;

struct Entry {
    column: u32,
    value: Scalar,
}

// Past the last of `outputs`, it is the last again.
fn entry_at(share: u32, wanted: u32, outputs: u32) -> Entry {
    let out = min(wanted, outputs - 1u);
    let source = merged[share].sources[out / 32u];
    let bits = vec2(source.in_a, source.in_b);
    let has = (bits & vec2(1u << (out % 32u))) != vec2(0u);
    let entries = vec2(source.first_a, source.first_b) + countOneBits(bits & vec2((1u << (out % 32u)) - 1u));
    let leading = select(entries.y, entries.x, has.x);
    let column = col_idx[leading] - select(params.b_base, params.a_base, has.x);
    let terms = select(vec2<Scalar>(), vec2(values[leading], values[select(leading, entries.y, has.y)]), has);
    return Entry(column, params.alpha * terms.x + params.beta * terms.y);
}

fn put(first_out: u32, out: u32, outputs: u32, entry: Entry) {
    if out < outputs {
        put_entry(first_out + out, entry.column, entry.value);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let share = workgroup_index(grid.group, grid.groups);
    if share >= share_count() {
        return;
    }
    var first_out = share_ptr[share];
    var outputs = share_ptr[share + 1u] - first_out;
    if ARE_FEW {
        outputs = share_ptr[share];
        first_out = workgroup_scan(local, select(0u, share_ptr[min(local, share)], local < share)).total;
    }
    let rows = merged[share].rows;
    // Each 32 threads write one aligned stretch of memory. Before the first output, `out` wraps.
    let lead = select(first_out % 32u, 0u, outputs == 0u);
    for (var place = local; place < lead + outputs; place += 4u * THREADS) {
        let out = place - lead;
        let first = entry_at(share, out, outputs);
        let second = entry_at(share, out + THREADS, outputs);
        let third = entry_at(share, out + 2u * THREADS, outputs);
        let fourth = entry_at(share, out + 3u * THREADS, outputs);
        put(first_out, out, outputs, first);
        put(first_out, out + THREADS, outputs, second);
        put(first_out, out + 2u * THREADS, outputs, third);
        put(first_out, out + 3u * THREADS, outputs, fourth);
    }
    for (var row = rows.x + 1u + local; row <= rows.y; row += THREADS) {
        c_row_ptr[row] = row_counts[row] + first_out + params.c_base;
    }
    if share == 0u && local == 0u {
        c_row_ptr[0] = params.c_base;
    }
}
