// Expands a tile's products, and sorts each row's part of them in workgroup memory.
//
// Runs double in width, counted from the start of that part. A thread carries four products, and
// moves each past the sibling run's smaller columns, which it counts by bisection.

// #import spgemm/merge_path/batch.wgsl

@group(0) @binding(11) var<storage, read> cuts: array<Cut>;

var<workgroup> keys: array<u32, TILE>;
var<workgroup> terms: array<Scalar, TILE>;
var<workgroup> longest: atomic<u32>;
var<workgroup> longest_part: u32;

fn rows_of(entries: vec4<u32>, first: u32, last: u32) -> vec4<u32> {
    var rows = vec4(first);
    for (var span = last + 1u - first; span > 1u; span -= span / 2u) {
        let probes = rows + span / 2u;
        let starts = vec4(a_start(probes.x), a_start(probes.y), a_start(probes.z), a_start(probes.w));
        rows = select(rows, probes, starts <= entries);
    }
    return rows;
}

fn keys_at(places: vec4<u32>) -> vec4<u32> {
    let at = places % TILE;
    return vec4(keys[at.x], keys[at.y], keys[at.z], keys[at.w]);
}

fn stage(place: u32, column: u32, term: Scalar) {
    keys[place] = column;
    terms[place] = term;
}

fn put(is_real: bool, row: u32, place: u32, column: u32, term: Scalar) {
    if is_real {
        let stretch = stretch_of(row);
        put_sorted(stretch, rounds_for(stretch), place, column, term);
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let tile = workgroup_index(grid.group, grid.groups);
    if tile >= tile_count() {
        return;
    }
    if local == 0u {
        atomicStore(&longest, 0u);
    }
    workgroupBarrier();

    let origin = batch.batch_start + tile * TILE;
    var places = vec4(local) + THREADS * vec4(0u, 1u, 2u, 3u);
    let entries = vec2(cuts[tile].entry, cuts[tile + 1u].entry + 1u);
    let products = expand(entries, origin + places, batch.batch_start + batch.batch_products);
    let columns = products.columns;
    var sums = terms_of(products);
    let rows = rows_of(products.a_entries, cuts[tile].row, cuts[tile + 1u].row);
    let row_starts = vec4(first_product(rows.x), first_product(rows.y), first_product(rows.z), first_product(rows.w));
    let next = rows + 1u;
    let row_ends = vec4(first_product(next.x), first_product(next.y), first_product(next.z), first_product(next.w));
    // A place past the last product is a part of its own.
    let starts = select(places, max(row_starts, vec4(origin)) - origin, products.is_real);
    let ends = select(places + 1u, min(row_ends - origin, vec4(TILE)), products.is_real);
    let lengths = select(vec4(0u), ends - starts, places == starts);
    if any(lengths > vec4(1u)) {
        atomicMax(&longest, max(max(lengths.x, lengths.y), max(lengths.z, lengths.w)));
    }
    workgroupBarrier();
    if local == 0u {
        longest_part = atomicLoad(&longest);
    }
    let widest = workgroupUniformLoad(&longest_part);

    for (var width = 1u; width < widest; width *= 2u) {
        stage(places.x, columns.x, sums.x);
        stage(places.y, columns.y, sums.y);
        stage(places.z, columns.z, sums.z);
        stage(places.w, columns.w, sums.w);
        workgroupBarrier();
        let offsets = places - starts;
        let is_right = (offsets & vec4(width)) != vec4(0u);
        let sibling = starts + ((offsets ^ vec4(width)) & vec4(~(width - 1u)));
        // The right run's products go after equal columns, and the left run's before.
        let limits = columns + select(vec4(0u), vec4(1u), is_right);
        var passed = sibling;
        for (var span = width; span > 1u; span /= 2u) {
            let probes = passed + (span / 2u - 1u);
            passed = select(passed, probes + 1u, (probes < ends) & (keys_at(probes) < limits));
        }
        passed = select(passed, passed + 1u, (passed < ends) & (keys_at(passed) < limits));
        let last = (passed - 1u) % TILE;
        let continues = is_right & (passed > sibling) & (keys_at(last) == columns);
        sums = select(sums, Quad(terms[last.x], terms[last.y], terms[last.z], terms[last.w]) + sums, continues);
        places = places + (passed - sibling) - select(vec4(0u), vec4(width), is_right);
        workgroupBarrier();
    }

    places += tile * TILE;
    put(products.is_real.x, rows.x, places.x, columns.x, sums.x);
    put(products.is_real.y, rows.y, places.y, columns.y, sums.y);
    put(products.is_real.z, rows.z, places.z, columns.z, sums.z);
    put(products.is_real.w, rows.w, places.w, columns.w, sums.w);
}
