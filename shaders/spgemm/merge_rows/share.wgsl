// A share is a run of at most THREADS whole rows, with 1 to CAPACITY products among them.

// #import spgemm/products.wgsl

const THREADS = 256u;
const CAPACITY = 4u * THREADS;

// Where each starts and ends.
struct Share {
    rows: vec2<u32>,
    entries: vec2<u32>,
    products: vec2<u32>,
}
