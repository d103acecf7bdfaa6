// One thread's part of a row of an SpMM, with its next quad's columns always on their way.

// #import common/product.wgsl
// #import common/strides.wgsl

// A thread may take a second pack, so that each load of A serves twice as much.
const TAKES_TWO = false;

struct Sums {
    first: Pack,
    second: Pack,
}

fn fetch(at: u32, is_ours: bool) -> Pack {
    if is_ours {
        return x[at];
    }
    return Pack();
}

fn quad_sum(scales: vec4<Scalar>, at: vec4<u32>, mask: vec4<bool>) -> Pack {
    let first = fetch(at.x, mask.x);
    let second = fetch(at.y, mask.y);
    let third = fetch(at.z, mask.z);
    let fourth = fetch(at.w, mask.w);
    return scales.x * first + scales.y * second + scales.z * third + scales.w * fourth;
}

fn with_quad(sums: Sums, quad: u32, columns: vec4<u32>, mask: vec4<bool>, origins: vec2<u32>) -> Sums {
    let scales = select(vec4<Scalar>(), quad_values(quad), mask);
    let at = columns * strides.x_row_stride;
    var more = Sums(sums.first + quad_sum(scales, at + origins.x, mask), Pack());
    if TAKES_TWO {
        more.second = sums.second + quad_sum(scales, at + origins.y, mask);
    }
    return more;
}

// Of every `stride`th quad of the entries start..end. Only the first and the last need a mask.
fn sums_of(start: u32, end: u32, stride: u32, packs: vec2<u32>) -> Sums {
    var sums = Sums();
    if start >= end {
        return sums;
    }
    let origins = min(packs, vec2(params.packs - 1u)) * strides.x_pack_stride;
    let last = (end - 1u) / 4u;
    var quad = start / 4u;
    var coming = col_idx[min(quad + stride, last)];
    sums = with_quad(sums, quad, col_idx[quad], quad_mask(quad, start, end), origins);
    for (quad += stride; quad < last; quad += stride) {
        let columns = coming;
        coming = col_idx[min(quad + stride, last)];
        sums = with_quad(sums, quad, columns, vec4(true), origins);
    }
    if quad == last {
        sums = with_quad(sums, quad, coming, quad_mask(quad, start, end), origins);
    }
    return sums;
}
