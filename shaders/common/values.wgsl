// The values of a product's matrix, in the type that it is summed in.

// #import common/product.wgsl

@group(0) @binding(3) var<storage, read> values: array<vec4<Scalar>>;

fn quad_values(quad: u32) -> vec4<Scalar> {
    return values[quad];
}
