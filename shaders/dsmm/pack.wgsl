// Transposes X into rows of packs, so that each sparse entry meets one stretch of memory and not
// `width` scattered words. A thread writes one pack. Lines past the last repeat it, unused.

// #import dsmm/layout.wgsl

@group(0) @binding(1) var<storage, read> lines: array<Scalar>;
@group(0) @binding(2) var<storage, read_write> packed: array<vec4<Scalar>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let place = place_of(workgroup_index(grid.group, grid.groups), local);
    if place.position < params.length {
        let line = min(vec4(4u * place.pack) + vec4(0u, 1u, 2u, 3u), vec4(params.width - 1u));
        let at = line * params.length + place.position;
        packed[place.position * params.packs + place.pack] = vec4(lines[at.x], lines[at.y], lines[at.z], lines[at.w]);
    }
}
