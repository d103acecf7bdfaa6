// One workgroup. Each thread takes every 256th element, and then their results are joined in pairs.

alias Scalar = f32;

struct Sizes {
    count: u32,
}

@group(0) @binding(0) var<storage> x: array<Scalar>;
@group(0) @binding(1) var<storage, read_write> y: array<Scalar>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

alias Total = f32;

const THREADS = 256u;
var<workgroup> parts: array<Total, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    var own = Total();
    for (var at = thread; at < sizes.count; at += THREADS) {
        own = own + Total(x[at]);
    }
    parts[thread] = own;
    for (var apart = THREADS / 2; apart > 0; apart /= 2) {
        workgroupBarrier();
        if thread < apart {
            parts[thread] = parts[thread] + parts[thread + apart];
        }
    }
    if thread == 0 {
        y[0] = Scalar(parts[0]);
    }
}
