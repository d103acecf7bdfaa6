// Blelloch's scan, in place, with a dispatch for each level of its tree. `tree` has a power of 2 of elements.

struct Level {
    count: u32,
    // Half the width of a node.
    half: u32,
}

@group(0) @binding(0) var<storage, read_write> tree: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> level: Level;

fn thread_of(id: vec3<u32>, groups: vec3<u32>) -> u32 {
    return id.y * groups.x * 64 + id.x;
}

@compute @workgroup_size(64)
fn up(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let node = thread_of(id, groups);
    if node < arrayLength(&tree) / (2 * level.half) {
        let last = (node + 1) * 2 * level.half - 1;
        tree[last] += tree[last - level.half];
    }
}

@compute @workgroup_size(1)
fn clear_root() {
    tree[arrayLength(&tree) - 1] = 0.0;
}

@compute @workgroup_size(64)
fn down(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let node = thread_of(id, groups);
    if node < arrayLength(&tree) / (2 * level.half) {
        let last = (node + 1) * 2 * level.half - 1;
        let left = tree[last - level.half];
        tree[last - level.half] = tree[last];
        tree[last] += left;
    }
}

@compute @workgroup_size(64)
fn copy_out(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let at = thread_of(id, groups);
    if at < level.count {
        y[at] = tree[at];
    }
}
