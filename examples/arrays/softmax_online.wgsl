// A workgroup for each row. It finds the largest element and the sum in one sweep, and rescales the sum
// whenever the largest changes.

alias Scalar = f32;

struct Sizes {
    rows: u32,
    cols: u32,
}

@group(0) @binding(0) var<storage> x: array<Scalar>;
@group(0) @binding(1) var<storage, read_write> y: array<Scalar>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

struct Part {
    largest: f32,
    sum: f32,
}

fn joined(a: Part, b: Part) -> Part {
    let largest = max(a.largest, b.largest);
    return Part(largest, a.sum * exp(a.largest - largest) + b.sum * exp(b.largest - largest));
}

const THREADS = 64u;
var<workgroup> parts: array<Part, THREADS>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let row = group.y * groups.x + group.x;
    if row >= sizes.rows {
        return;
    }
    let start = row * sizes.cols;
    let end = start + sizes.cols;
    var own = Part(f32(x[start]), 0.0);
    for (var at = start + thread; at < end; at += THREADS) {
        own = joined(own, Part(f32(x[at]), 1.0));
    }
    parts[thread] = own;
    for (var apart = THREADS / 2; apart > 0; apart /= 2) {
        workgroupBarrier();
        if thread < apart {
            parts[thread] = joined(parts[thread], parts[thread + apart]);
        }
    }
    let whole = workgroupUniformLoad(&parts[0]);
    for (var at = start + thread; at < end; at += THREADS) {
        y[at] = Scalar(exp(f32(x[at]) - whole.largest) / whole.sum);
    }
}
