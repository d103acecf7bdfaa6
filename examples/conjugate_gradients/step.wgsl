// All of one iteration but the product. One workgroup does it, so its dot products need no second pass.

@group(0) @binding(0) var<storage, read> a_times_direction: array<f32>;
@group(0) @binding(1) var<storage, read_write> direction: array<f32>;
@group(0) @binding(2) var<storage, read_write> residual: array<f32>;
@group(0) @binding(3) var<storage, read_write> x: array<f32>;

const THREADS = 64u;
var<workgroup> parts: array<vec2f, THREADS>;

fn total(thread: u32, part: vec2f) -> vec2f {
    workgroupBarrier();
    parts[thread] = part;
    workgroupBarrier();
    var sum = vec2f();
    for (var at = 0u; at < THREADS; at++) {
        sum += parts[at];
    }
    return sum;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = arrayLength(&x);
    var part = vec2f();
    for (var i = thread; i < n; i += THREADS) {
        part += vec2(residual[i] * residual[i], direction[i] * a_times_direction[i]);
    }
    let before = total(thread, part);
    // Once it has converged, both are zero.
    let distance = select(0.0, before.x / before.y, before.y > 0.0);

    var squares = 0.0;
    for (var i = thread; i < n; i += THREADS) {
        x[i] += distance * direction[i];
        residual[i] -= distance * a_times_direction[i];
        squares += residual[i] * residual[i];
    }
    let kept = select(0.0, total(thread, vec2(squares)).x / before.x, before.x > 0.0);
    for (var i = thread; i < n; i += THREADS) {
        direction[i] = residual[i] + kept * direction[i];
    }
}
