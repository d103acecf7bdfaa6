// A workgroup for each row. It finds the mean and the variance in one sweep, by Welford's method.

alias Scalar = f32;

struct Sizes {
    rows: u32,
    cols: u32,
    epsilon: f32,
}

@group(0) @binding(0) var<storage> x: array<Scalar>;
@group(0) @binding(1) var<storage, read_write> y: array<Scalar>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

struct Part {
    count: f32,
    mean: f32,
    squares: f32,
}

fn joined(a: Part, b: Part) -> Part {
    let count = a.count + b.count;
    let share = b.count / max(count, 1.0);
    let step = b.mean - a.mean;
    return Part(count, a.mean + step * share, a.squares + b.squares + step * step * a.count * share);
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
    var own = Part();
    for (var at = start + thread; at < end; at += THREADS) {
        own = joined(own, Part(1.0, f32(x[at]), 0.0));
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
        y[at] = Scalar((f32(x[at]) - whole.mean) * inverseSqrt(whole.squares / whole.count + sizes.epsilon));
    }
}
