// Transposes X into rows of packs, so that each sparse entry meets one stretch of memory and not
// `width` scattered words. Lines past the last repeat it, unused.

// #import dsmm/tile.wgsl

@group(0) @binding(1) var<storage, read> lines: array<Scalar>;
@group(0) @binding(2) var<storage, read_write> packed: array<vec4<Scalar>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let source = along_lines(workgroup, local);
    if is_inside(source) {
        let line = min(vec4(4u * source.pack) + vec4(0u, 1u, 2u, 3u), vec4(params.width - 1u));
        let at = line * params.length + source.position;
        tile[source.in_tile] = vec4(lines[at.x], lines[at.y], lines[at.z], lines[at.w]);
    }
    workgroupBarrier();
    let goal = along_rows(workgroup, local);
    if is_inside(goal) {
        packed[goal.position * params.packs + goal.pack] = tile[goal.in_tile];
    }
}
