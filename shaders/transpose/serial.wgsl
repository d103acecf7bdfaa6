// Both passes of a round, with a thread per stretch. It takes its entries in order, and no other
// thread touches its runs, so it needs no barrier and no atomics.

// #import transpose/digit.wgsl

const THREADS = 32u;
const STRETCH = 256u;
// Whether it moves entries, or only counts them.
const FILL = true;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let stretch = workgroup_index(grid.group, grid.groups) * THREADS + local;
    if stretch >= params.stretches {
        return;
    }
    if !FILL {
        for (var digit = 0u; digit < params.digits; digit++) {
            runs[run_of(digit, stretch)] = 0u;
        }
    }
    for (var entry = stretch * STRETCH; entry < min((stretch + 1u) * STRETCH, params.nnz); entry++) {
        let column = old_columns[entry];
        let run = run_of(digit_of(column), stretch);
        let goal = runs[run];
        runs[run] = goal + 1u;
        if FILL {
            new_columns[goal] = column;
            new_rows[goal] = old_rows[entry];
            if params.value_words == 2u {
                new_values[2u * goal] = old_values[2u * entry];
                new_values[2u * goal + 1u] = old_values[2u * entry + 1u];
            } else {
                new_values[goal] = select(entry, old_values[entry], params.value_words == 1u);
            }
        }
    }
}
