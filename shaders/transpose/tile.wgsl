// A stretch that one workgroup takes, at eight entries to a thread.

// #import transpose/digit.wgsl

const THREADS = 256u;
const STRETCH = 8u * THREADS;
// The most values of a digit. With more, runs are so short that writing them costs more than a round saves.
const DIGITS = 128u;

// Past the last entry, it gives a column whose every digit is the highest, and so sorts last.
fn columns_at(entries: vec4<u32>) -> vec4<u32> {
    let at = min(entries, vec4(params.nnz - 1u));
    let columns = vec4(old_columns[at.x], old_columns[at.y], old_columns[at.z], old_columns[at.w]);
    return select(vec4(0xffffffffu), columns, at == entries);
}

fn digits_of(columns: vec4<u32>) -> vec4<u32> {
    return (columns >> vec4(params.shift)) & vec4(params.digits - 1u);
}
