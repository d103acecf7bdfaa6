// The products of four entries at a time. With wgpu's loop bounding drivers do not unroll loops,
// so this is what keeps several loads in flight.

// #import common/product.wgsl

alias Quad = vec4<Scalar>;

fn gather(columns: vec4<u32>) -> Quad {
    return Quad(x[columns.x], x[columns.y], x[columns.z], x[columns.w]);
}

fn total(quad: Quad) -> Scalar {
    return (quad.x + quad.y) + (quad.z + quad.w);
}

// The sum of every `stride`th quad of the entries start..end, from the `offset`th on, against
// the vector that starts at x[x_origin].
fn strided_sum(start: u32, end: u32, offset: u32, stride: u32, x_origin: u32) -> Scalar {
    var sums = Quad();
    for (var quad = start / 4u + offset; 4u * quad < end; quad += stride) {
        let mask = quad_mask(quad, start, end);
        // Another row's entries gather from column 0, which stays in cache.
        let products = quad_values(quad) * gather(select(vec4(0u), col_idx[quad], mask) + x_origin);
        sums += select(Quad(), products, mask);
    }
    return total(sums);
}
