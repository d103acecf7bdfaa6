// One workgroup. Each thread sums a stretch of x, and then scans it from the sum of the stretches before.

alias Scalar = f32;

struct Sizes {
    count: u32,
}

@group(0) @binding(0) var<storage> x: array<Scalar>;
@group(0) @binding(1) var<storage, read_write> y: array<Scalar>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

alias Total = f32;

const THREADS = 256u;
var<workgroup> totals: array<Total, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    let stretch = (sizes.count + THREADS - 1) / THREADS;
    let start = thread * stretch;
    let end = min(start + stretch, sizes.count);
    var total = Total();
    for (var at = start; at < end; at++) {
        total += Total(x[at]);
    }
    totals[thread] = total;
    workgroupBarrier();
    var sum = Total();
    for (var before = 0u; before < thread; before++) {
        sum += totals[before];
    }
    for (var at = start; at < end; at++) {
        y[at] = Scalar(sum);
        sum += Total(x[at]);
    }
}
