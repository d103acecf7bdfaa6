// Maps threads to a transposition between `width` lines of `length` scalars and `length` rows of
// packs, each pack holding one position of four lines.
//
// Eight neighbouring threads take eight neighbouring positions, and the next eight the next pack.
// Both sides are then accessed in whole 32-byte sectors, with no workgroup memory or barrier.

// #import common/grid.wgsl

alias Scalar = f32;

const THREADS = 256u;
const BAND = 8u;

struct Params {
    beta: Scalar,
    length: u32,
    width: u32,
    packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

struct Place {
    position: u32,
    pack: u32,
}

fn place_of(workgroup: u32, local: u32) -> Place {
    let octet = workgroup * (THREADS / BAND) + local / BAND;
    let band = octet / params.packs;
    return Place(band * BAND + local % BAND, octet - band * params.packs);
}
