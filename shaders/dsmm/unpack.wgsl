// Transposes the packed product back into Y, and applies beta. A thread reads one pack.

// #import dsmm/layout.wgsl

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
    let place = place_of(workgroup_index(grid.group, grid.groups), local);
    if place.position < params.length {
        let products = packed[place.position * params.packs + place.pack];
        store(4u * place.pack, place.position, products.x);
        store(4u * place.pack + 1u, place.position, products.y);
        store(4u * place.pack + 2u, place.position, products.z);
        store(4u * place.pack + 3u, place.position, products.w);
    }
}
