// Controls for the sanitizer: SpMV with a workgroup per row, whose threads combine their sums in three
// ways. Each is right, and each does something that a careless checker would take for a hazard.

// #import faults/product.wgsl

const THREADS = 64u;

struct Halves {
    low: f32,
    high: f32,
}

@group(1) @binding(0) var<storage, read_write> partials: array<Halves>;

var<workgroup> span: vec2<u32>;
var<workgroup> tile: array<f32, THREADS>;
var<workgroup> total: atomic<u32>;

fn own_sum(row: u32, local: u32) -> f32 {
    var sum = 0.0;
    for (var at = row_ptr[row] + local; at < row_ptr[row + 1u]; at += THREADS) {
        sum += values[at] * x[col_idx[at]];
    }
    return sum;
}

// Products are staged a tile at a time. `workgroupUniformLoad` is the only barrier after `span` is set.
@compute @workgroup_size(THREADS)
fn by_tiles(place: Place) {
    if place.local == 0u {
        span = vec2(row_ptr[place.group.x], row_ptr[place.group.x + 1u]);
    }
    let entries = workgroupUniformLoad(&span);
    var sum = 0.0;
    for (var first = entries.x; first < entries.y; first += THREADS) {
        let entry = min(first + place.local, entries.y - 1u);
        tile[place.local] = values[entry] * x[col_idx[entry]];
        workgroupBarrier();
        if place.local == 0u {
            for (var slot = 0u; slot < min(THREADS, entries.y - first); slot++) {
                sum += tile[slot];
            }
        }
        workgroupBarrier(); // The next tile may now be written.
    }
    if place.local == 0u {
        store(place.group.x, sum);
    }
}

// Two threads write the neighbouring members of one struct, and a third reads both.
@compute @workgroup_size(THREADS)
fn by_members(place: Place) {
    let row = place.group.x;
    tile[place.local] = own_sum(row, place.local);
    workgroupBarrier();
    if place.local < 2u {
        var half = 0.0;
        for (var slot = place.local; slot < THREADS; slot += 2u) {
            half += tile[slot];
        }
        if place.local == 0u {
            partials[row].low = half;
        } else {
            partials[row].high = half;
        }
    }
    storageBarrier();
    if place.local == 2u {
        store(row, partials[row].low + partials[row].high);
    }
}

// Each thread adds its sum to one total, in a compare-exchange loop.
@compute @workgroup_size(THREADS)
fn by_exchange(place: Place) {
    if place.local == 0u {
        atomicStore(&total, 0u);
    }
    workgroupBarrier(); // The total has been cleared.
    let own = own_sum(place.group.x, place.local);
    var expected = 0u;
    while own != 0.0 {
        let swap = atomicCompareExchangeWeak(&total, expected, bitcast<u32>(bitcast<f32>(expected) + own));
        if swap.exchanged {
            break;
        }
        expected = swap.old_value;
    }
    workgroupBarrier();
    if place.local == 0u {
        store(place.group.x, bitcast<f32>(atomicLoad(&total)));
    }
}
