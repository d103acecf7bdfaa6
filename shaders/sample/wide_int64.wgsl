// The low and high words of a 32-bit product.

fn wide_product(left: u32, right: u32) -> vec2<u32> {
    let product = u64(left) * u64(right);
    return vec2(u32(product), u32(product >> 32u));
}
