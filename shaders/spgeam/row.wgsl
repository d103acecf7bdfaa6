// Row-based sparse addition: a thread merges a row of A with the same row of B.

// #import spgeam/sum.wgsl

const THREADS = 128u;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if row >= params.rows {
        return;
    }
    var a = a_start(row);
    var b = b_start(row);
    let a_end = a_start(row + 1u);
    let b_end = b_start(row + 1u);
    var out = 0u;
    if FILL {
        out = c_start(row);
    }
    while a < a_end || b < b_end {
        let columns = vec2(a_column(a, a_end), b_column(b, b_end));
        let column = min(columns.x, columns.y);
        let takes = columns == vec2(column);
        if FILL {
            put_entry(out, column, scaled_sum(select(NONE, a, takes.x), select(NONE, b, takes.y)));
        }
        a += u32(takes.x);
        b += u32(takes.y);
        out += 1u;
    }
    if !FILL {
        c_row_ptr[row] = out;
    }
}
