// One step of a bitonic sort, in place. Every pair is put in rising order, so keys past the end count as
// the largest and need not exist.

struct Step {
    count: u32,
    // The bits in which the places of a pair differ.
    mask: u32,
}

@group(0) @binding(0) var<storage, read_write> keys: array<u32>;
@group(0) @binding(1) var<uniform> step: Step;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let low = id.x;
    let high = low ^ step.mask;
    if low < high && high < step.count {
        let pair = vec2(keys[low], keys[high]);
        if pair.x > pair.y {
            keys[low] = pair.y;
            keys[high] = pair.x;
        }
    }
}
