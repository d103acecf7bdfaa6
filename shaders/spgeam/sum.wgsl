// What the schedules for C = alpha * A + beta * B share.

// #import common/pair.wgsl

// An entry's column, or NONE at the end of its row, which sorts last.
fn a_column(entry: u32, end: u32) -> u32 {
    if entry < end {
        return col_idx[entry] - params.a_base;
    }
    return NONE;
}

fn b_column(entry: u32, end: u32) -> u32 {
    if entry < end {
        return col_idx[entry] - params.b_base;
    }
    return NONE;
}

// Either entry may be NONE.
fn scaled_sum(a_entry: u32, b_entry: u32) -> Scalar {
    var terms = vec2<Scalar>();
    if a_entry != NONE {
        terms.x = values[a_entry];
    }
    if b_entry != NONE {
        terms.y = values[b_entry];
    }
    return params.alpha * terms.x + params.beta * terms.y;
}
