// Fills a window of bitmap.wgsl with no atomic addition. The products are taken CAPACITY at a time,
// chained into a list per place, and added to the result where it lies. One thread alone touches a
// given output, the one that zeroed it, so storage needs no atomics or barriers. The order of a
// list varies from run to run.

// A product's key holds its output's place in the window, above the next product in its list.
const LINK_BITS = 12u;
const LIST_END = (1u << LINK_BITS) - 1u;

var<workgroup> links: array<atomic<u32>, CAPACITY>;
var<workgroup> keys: array<u32, CAPACITY>;
var<workgroup> terms: array<Scalar, CAPACITY>;

fn clear_links(places: vec4<u32>) {
    atomicStore(&links[places.x], NONE);
    atomicStore(&links[places.y], NONE);
    atomicStore(&links[places.z], NONE);
    atomicStore(&links[places.w], NONE);
}

fn put_terms(places: vec4<u32>, quad: Quad) {
    terms[places.x] = quad.x;
    terms[places.y] = quad.y;
    terms[places.z] = quad.z;
    terms[places.w] = quad.w;
}

fn join_list(place: u32, bit: u32, is_real: bool) {
    if is_real && bit < WINDOW {
        let rank = rank_of(bit);
        keys[place] = (rank << LINK_BITS) | (atomicExchange(&links[rank % CAPACITY], place) & LIST_END);
    }
}

fn keys_at(places: vec4<u32>) -> vec4<u32> {
    let at = places % CAPACITY;
    return vec4(keys[at.x], keys[at.y], keys[at.z], keys[at.w]);
}

fn load_if(is_wanted: bool, at: u32) -> Scalar {
    var value = Scalar();
    if is_wanted {
        value = c_values[at];
    }
    return value;
}

fn store_if(is_wanted: bool, at: u32, value: Scalar) {
    if is_wanted {
        c_values[at] = value;
    }
}

// Empties this thread's four lists, side by side. A run of one output reaches memory only once.
fn drain_lists(own: vec4<u32>, first_out: u32) {
    var places = vec4(LIST_END) & vec4(
        atomicExchange(&links[own.x], NONE), atomicExchange(&links[own.y], NONE),
        atomicExchange(&links[own.z], NONE), atomicExchange(&links[own.w], NONE),
    );
    var current = keys_at(places);
    var sums = Quad();
    while any(places != vec4(LIST_END)) {
        let is_live = places != vec4(LIST_END);
        let at = places % CAPACITY;
        sums += select(Quad(), Quad(terms[at.x], terms[at.y], terms[at.z], terms[at.w]), is_live);
        let outputs = current >> vec4(LINK_BITS);
        places = select(places, current & vec4(LIST_END), is_live);
        current = keys_at(places);
        let ends_run = is_live & ((places == vec4(LIST_END)) | ((current >> vec4(LINK_BITS)) != outputs));
        let out = first_out + outputs;
        let totals = sums + Quad(load_if(ends_run.x, out.x), load_if(ends_run.y, out.y), load_if(ends_run.z, out.z), load_if(ends_run.w, out.w));
        store_if(ends_run.x, out.x, totals.x);
        store_if(ends_run.y, out.y, totals.y);
        store_if(ends_run.z, out.z, totals.z);
        store_if(ends_run.w, out.w, totals.w);
        sums = select(sums, Quad(), ends_run);
    }
}

fn fill_window(row: Row, local: u32, window: u32, first_out: u32, count: u32) {
    for (var rank = local; rank < count; rank += THREADS) {
        put_entry(first_out + rank, window + bit_of_rank(rank), Scalar());
    }
    let places = places_of(local);
    clear_links(places);
    // `keys_at` reads this for a list that has ended.
    if local == 0u {
        keys[LIST_END % CAPACITY] = 0u;
    }
    for (var entry = row.entries.x; entry < row.entries.y; entry += STAGED) {
        let runs = stage_runs(entry, row.entries.y, local);
        for (var first = runs.products.x; first < runs.products.y; first += CAPACITY) {
            let products = expand_staged(runs, first, local);
            let bits = products.columns - window;
            put_terms(places, terms_of(products));
            join_list(places.x, bits.x, products.is_real.x);
            join_list(places.y, bits.y, products.is_real.y);
            join_list(places.z, bits.z, products.is_real.z);
            join_list(places.w, bits.w, products.is_real.w);
            workgroupBarrier();
            drain_lists(places, first_out);
            workgroupBarrier();
        }
    }
    workgroupBarrier();
}
