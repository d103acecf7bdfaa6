// Row-based sparse addition by a group of lanes: a workgroup of LANES sweeps one row, a window of
// LANES columns at a time.
//
// Each lane takes the next entry of A and of B, and marks its column if that is in the window.
// Lane i then owns column window + i. A ballot of the marks says how many entries the window used
// and, by population count, where each goes. The next window starts at the smallest column left.
//
// The ballot comes from wavefront_subgroup.wgsl or wavefront_atomic.wgsl, which define `vote`.

// #import spgeam/sum.wgsl

// 32 or 64.
const LANES = 32u;

// For A and then B, one more than the entry in each column of the window. Entries only grow, so a
// mark from an earlier window is told by its value and need not be cleared.
var<workgroup> marks: array<u32, 2u * LANES>;
// 64 bits for A and 64 for B.
var<workgroup> votes: array<atomic<u32>, 4>;
var<workgroup> ballot: vec4<u32>;

fn population(bits: vec2<u32>) -> u32 {
    return countOneBits(bits.x) + countOneBits(bits.y);
}

fn lanes_below(lane: u32) -> vec2<u32> {
    let partial = (1u << (lane % 32u)) - 1u;
    return select(vec2(partial, 0u), vec2(NONE, partial), lane >= 32u);
}

fn sweep(row: u32, lane: u32) {
    if row >= params.rows {
        return;
    }
    marks[lane] = 0u;
    marks[LANES + lane] = 0u;
    if lane < 4u {
        atomicStore(&votes[lane], 0u);
    }
    workgroupBarrier();

    var a = a_start(row);
    var b = b_start(row);
    let a_end = a_start(row + 1u);
    let b_end = b_start(row + 1u);
    var out = 0u;
    if FILL {
        out = c_start(row);
    }
    while a < a_end || b < b_end {
        let window = min(a_column(a, a_end), b_column(b, b_end));
        let places = vec2(a_column(a + lane, a_end), b_column(b + lane, b_end)) - window;
        if places.x < LANES {
            marks[places.x] = a + lane + 1u;
        }
        if places.y < LANES {
            marks[LANES + places.y] = b + lane + 1u;
        }
        workgroupBarrier();

        let marked = vec2(marks[lane], marks[LANES + lane]);
        let has = marked > vec2(a, b);
        vote(0u, lane, has.x);
        vote(2u, lane, has.y);
        workgroupBarrier();
        if lane == 0u {
            ballot = vec4(
                atomicExchange(&votes[0], 0u), atomicExchange(&votes[1], 0u),
                atomicExchange(&votes[2], 0u), atomicExchange(&votes[3], 0u),
            );
        }
        let present = workgroupUniformLoad(&ballot);

        let either = present.xy | present.zw;
        if FILL && any(has) {
            let entries = select(vec2(NONE), marked - 1u, has);
            put_entry(out + population(either & lanes_below(lane)), window + lane, scaled_sum(entries.x, entries.y));
        }
        a += population(present.xy);
        b += population(present.zw);
        out += population(either);
    }
    if !FILL && lane == 0u {
        c_row_ptr[row] = out;
    }
}
