// One invocation finds out how many iterations of a loop the driver allows.

struct Params {
    iterations: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> made: array<u32>;

@compute @workgroup_size(1)
fn main() {
    // The state has no closed form, so the compiler has to keep the loop.
    var state = 1u;
    var done = 0u;
    while done < params.iterations {
        state = (state ^ (state >> 7u)) * 747796405u + 1u;
        done += 1u;
    }
    made[0] = done;
    made[1] = state;
}
