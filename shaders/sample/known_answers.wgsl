// Runs Philox on given counters and keys, a workgroup each, for the host to compare.

// #import sample/philox.wgsl

// A counter and then a key, in turn.
@group(0) @binding(0) var<storage, read> questions: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> answers: array<vec4<u32>>;

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3<u32>) {
    answers[group.x] = philox(questions[2u * group.x], questions[2u * group.x + 1u].xy);
}
