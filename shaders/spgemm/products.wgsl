// The products of A * B, numbered in the order of A's entries and then of B's. Any thread can find
// any product by bisection, so work divides evenly however uneven B's rows are. Four are found at
// once, to keep four loads in flight.

// #import common/pair.wgsl

@group(0) @binding(7) var<storage, read> product_ptr: array<u32>;

struct Products {
    is_real: vec4<bool>,
    a_entries: vec4<u32>,
    b_entries: vec4<u32>,
    columns: vec4<u32>,
}

fn first_product(row: u32) -> u32 {
    return product_ptr[a_start(row)];
}

fn first_products_of(entries: vec4<u32>) -> vec4<u32> {
    return vec4(product_ptr[entries.x], product_ptr[entries.y], product_ptr[entries.z], product_ptr[entries.w]);
}

// Finds products that come from the entries entries.x..entries.y of A. Numbers from `end` on
// repeat the last product, and are not real.
fn expand(entries: vec2<u32>, numbers: vec4<u32>, end: u32) -> Products {
    let wanted = min(numbers, vec4(end - 1u));
    var found = vec4(entries.x);
    for (var span = entries.y - entries.x; span > 1u; span -= span / 2u) {
        let probes = found + span / 2u;
        found = select(found, probes, first_products_of(probes) <= wanted);
    }
    let b_entries = b_starts(columns_of(found)) + (wanted - first_products_of(found));
    return Products(numbers < vec4(end), found, b_entries, columns_of(b_entries));
}

fn terms_of(products: Products) -> Quad {
    return values_of(products.a_entries) * values_of(products.b_entries);
}
