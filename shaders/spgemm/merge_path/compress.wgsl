// Keeps the last term of each column, which holds the column's total. A thread looks at four
// neighbouring places. Filling also notes, on side 1 of the keys, how many entries come before each
// place, for row_pointers.wgsl.

// #import spgemm/merge_path/batch.wgsl
// #import scan/workgroup.wgsl

// Entries per tile, and once scanned, where each tile's start in the batch.
@group(0) @binding(11) var<storage, read_write> tile_ptr: array<u32>;

fn is_kept(place: u32) -> u32 {
    if place >= batch.batch_products {
        return 0u;
    }
    let key = sort_keys[place];
    return u32(key >= ENDS_ROW || key != (sort_keys[place + 1u] & ~ENDS_ROW));
}

fn keep(place: u32, kept: u32, out: u32) {
    if place < batch.batch_products {
        sort_keys[batch.batch_products + place] = out;
    }
    if kept == 1u {
        put_entry(out, sort_keys[place] & ~ENDS_ROW, sort_terms[place]);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let tile = workgroup_index(grid.group, grid.groups);
    if tile >= tile_count() {
        return;
    }
    let first = tile * TILE + 4u * local;
    let kept = vec4(is_kept(first), is_kept(first + 1u), is_kept(first + 2u), is_kept(first + 3u));
    let scanned = workgroup_scan(local, dot(kept, vec4(1u)));
    if FILL {
        let outs = running_sums(batch.batch_out + tile_ptr[tile] + scanned.before, kept) - kept;
        keep(first, kept.x, outs.x);
        keep(first + 1u, kept.y, outs.y);
        keep(first + 2u, kept.z, outs.z);
        keep(first + 3u, kept.w, outs.w);
    } else if local == 0u {
        tile_ptr[tile] = scanned.total;
    }
}
