// The products of a run of entries, kept in workgroup memory with the sum of each quad and of each
// block of quads. One thread can add the few of these that tile a row, so a long row costs it little
// more than a short one.

// #import spmv/quad.wgsl

const QUADS = 256u;
const BLOCK = 8u;

var<workgroup> products: array<Quad, QUADS>;
// The sum of each quad, and after those the sum of each block. `run_sum` loads a little past its end.
var<workgroup> sums: array<Scalar, QUADS + QUADS / BLOCK + 4u>;

fn put_quad_products(quad: u32, quad_products: Quad) {
    products[quad] = quad_products;
    sums[quad] = total(quad_products);
}

fn four_sums(at: u32) -> Quad {
    return Quad(sums[at], sums[at + 1u], sums[at + 2u], sums[at + 3u]);
}

// Every thread calls this, between two barriers.
fn sum_blocks(local: u32) {
    if local < QUADS / BLOCK {
        sums[QUADS + local] = total(four_sums(local * BLOCK)) + total(four_sums(local * BLOCK + 4u));
    } else if local < QUADS / BLOCK + 4u {
        sums[QUADS + local] = Scalar();
    }
}

fn run_sum(start: u32, end: u32) -> Scalar {
    var sum = Quad();
    for (var at = start; at < end; at += 4u) {
        sum += select(Quad(), four_sums(at), at + vec4(0u, 1u, 2u, 3u) < vec4(end));
    }
    return total(sum);
}

// The sum of products start..end, counted from the first quad.
fn range_sum(start: u32, end: u32) -> Scalar {
    if start == end {
        return Scalar();
    }
    let first = start / 4u;
    let last = (end - 1u) / 4u;
    var edges = select(Quad(), products[first], quad_mask(first, start, end));
    if last > first {
        edges += select(Quad(), products[last], quad_mask(last, start, end));
    }
    var sum = total(edges);
    if last > first + 1u {
        let blocks_start = min((first / BLOCK + 1u) * BLOCK, last);
        let blocks_end = max(last / BLOCK * BLOCK, blocks_start);
        sum += run_sum(first + 1u, blocks_start)
            + run_sum(QUADS + blocks_start / BLOCK, QUADS + blocks_end / BLOCK)
            + run_sum(blocks_end, last);
    }
    return sum;
}

fn span_of(row: u32, last_row: u32) -> vec2<u32> {
    return vec2(row_ptr[min(row, last_row)], row_ptr[min(row + 1u, last_row)]);
}
