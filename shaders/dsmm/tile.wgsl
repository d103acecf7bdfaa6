// A workgroup transposes one tile between `width` lines of `length` scalars and `length` rows of
// packs, each pack holding one position of four lines. The tile passes through workgroup memory, so
// neighbouring threads meet neighbouring memory on both sides.

// #import common/grid.wgsl

alias Scalar = f32;

const THREADS = 256u;
// A tile's packs, a power of two, and its positions.
const PACKS = 8u;
const POSITIONS = THREADS / PACKS;

struct Params {
    beta: Scalar,
    length: u32,
    width: u32,
    packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

// Padded, so that neither side collides on a bank.
var<workgroup> tile: array<vec4<Scalar>, PACKS * (POSITIONS + 1u)>;

struct Place {
    position: u32,
    pack: u32,
    in_tile: u32,
}

fn place_at(workgroup: u32, position: u32, pack: u32) -> Place {
    let across = (params.packs + PACKS - 1u) / PACKS;
    return Place(workgroup / across * POSITIONS + position, workgroup % across * PACKS + pack, pack * (POSITIONS + 1u) + position);
}

fn along_lines(workgroup: u32, local: u32) -> Place {
    return place_at(workgroup, local % POSITIONS, local / POSITIONS);
}

fn along_rows(workgroup: u32, local: u32) -> Place {
    return place_at(workgroup, local / PACKS, local % PACKS);
}

fn is_inside(place: Place) -> bool {
    return place.position < params.length && place.pack < params.packs;
}
