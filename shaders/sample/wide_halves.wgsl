// The low and high words of a 32-bit product, from 16-bit halves. wide_int64.wgsl replaces this on
// adapters with 64-bit integers.

fn wide_product(left: u32, right: u32) -> vec2<u32> {
    let low = (left & 0xffffu) * (right & 0xffffu);
    let first_cross = (left >> 16u) * (right & 0xffffu) + (low >> 16u);
    let second_cross = (left & 0xffffu) * (right >> 16u) + (first_cross & 0xffffu);
    return vec2(left * right, (left >> 16u) * (right >> 16u) + (first_cross >> 16u) + (second_cross >> 16u));
}
