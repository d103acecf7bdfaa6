// The workgroup memory in which a workgroup makes one row of A * B, by hash_table.wgsl or by
// bitmap.wgsl. Each holds CAPACITY products at a time, four per thread.
//
// WGSL has no atomic addition of floats. So the products that meet in one place are chained into a
// list by atomic exchange, and one thread adds them up. The order varies from run to run.

// #import spgemm/products.wgsl

const THREADS = 256u;
const CAPACITY = 4u * THREADS;
const TABLE_WORDS = 2u * CAPACITY;

var<workgroup> table: array<atomic<u32>, TABLE_WORDS>;
var<workgroup> links: array<atomic<u32>, CAPACITY>;
var<workgroup> keys: array<u32, CAPACITY>;
var<workgroup> terms: array<Scalar, CAPACITY>;
var<workgroup> counter: atomic<u32>;

struct Row {
    index: u32,
    entries: vec2<u32>,
    products: vec2<u32>,
}

fn row_at(index: u32) -> Row {
    let entries = vec2(a_start(index), a_start(index + 1u));
    return Row(index, entries, vec2(product_ptr[entries.x], product_ptr[entries.y]));
}

// A thread's four places among CAPACITY.
fn places_of(local: u32) -> vec4<u32> {
    return vec4(local) + THREADS * vec4(0u, 1u, 2u, 3u);
}

fn clear_place(place: u32, table_word: u32) {
    atomicStore(&table[place], table_word);
    atomicStore(&table[CAPACITY + place], table_word);
}

fn clear_links(places: vec4<u32>) {
    atomicStore(&links[places.x], NONE);
    atomicStore(&links[places.y], NONE);
    atomicStore(&links[places.z], NONE);
    atomicStore(&links[places.w], NONE);
}

fn clear_workspace(local: u32, table_word: u32, count: u32) {
    let places = places_of(local);
    clear_place(places.x, table_word);
    clear_place(places.y, table_word);
    clear_place(places.z, table_word);
    clear_place(places.w, table_word);
    if local == 0u {
        atomicStore(&counter, count);
    }
}

fn put_terms(places: vec4<u32>, quad: Quad) {
    terms[places.x] = quad.x;
    terms[places.y] = quad.y;
    terms[places.z] = quad.z;
    terms[places.w] = quad.w;
}
