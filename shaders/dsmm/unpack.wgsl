// Transposes the packed product back into Y, and applies beta.

// #import dsmm/tile.wgsl

@group(0) @binding(1) var<storage, read_write> lines: array<Scalar>;
@group(0) @binding(2) var<storage, read> packed: array<vec4<Scalar>>;

fn store(line: u32, position: u32, product: Scalar) {
    if line < params.width {
        let at = line * params.length + position;
        var result = product;
        if params.beta != Scalar() {
            result += params.beta * lines[at];
        }
        lines[at] = result;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) local: u32) {
    let workgroup = workgroup_index(grid.group, grid.groups);
    let source = along_rows(workgroup, local);
    if is_inside(source) {
        tile[source.in_tile] = packed[source.position * params.packs + source.pack];
    }
    workgroupBarrier();
    let goal = along_lines(workgroup, local);
    if is_inside(goal) {
        let products = tile[goal.in_tile];
        store(4u * goal.pack, goal.position, products.x);
        store(4u * goal.pack + 1u, goal.position, products.y);
        store(4u * goal.pack + 2u, goal.position, products.z);
        store(4u * goal.pack + 3u, goal.position, products.w);
    }
}
