//! Each form in which a host may assemble an embedded shader, for the portability tests.

use super::shader::{SHADERS, Shader};

/// The values that hosts give a shader's sizes. Of a long range, both ends and the odd ones.
const SIZES: &[(&str, &str, &[usize])] = &[
    ("probe/subgroups.wgsl", "SUBGROUP", &[4, 128]),
    ("spmv/vector.wgsl", "LANES", &[2, 6, 10, 32]),
    ("spmv/filled_rows.wgsl", "LANES", &[2, 8, 32]),
    ("spmv/cut_rows.wgsl", "SHARE", &[957]),
    ("spmv/whole_rows.wgsl", "SHARE", &[957]),
    ("spmv/merge_path.wgsl", "SHARE", &[1021]),
    ("spmv/order_shares.wgsl", "SHARE", &[1021]),
    ("sliced/rows.wgsl", "TURN", &[3, 5, 9]),
    ("sliced/lines.wgsl", "LINES", &[4, 12, 16]),
    ("spmm/teams.wgsl", "LANES", &[1, 6, 8]),
    ("dsmm/rows.wgsl", "LANES", &[1, 6, 8]),
    ("dsmm/pack.wgsl", "PACKS", &[1, 8]),
    ("dsmm/unpack.wgsl", "PACKS", &[1, 8]),
    ("spmm/merge_path.wgsl", "SHARE", &[32, 256]),
    ("common/partition.wgsl", "SHARE", &[32, 1021]),
    ("common/add_carries.wgsl", "SHARE", &[32, 1021]),
    ("sddmm/teams.wgsl", "LANES", &[1, 2, 8, 128]),
    ("transpose/pointers.wgsl", "POINTERS_PER_THREAD", &[1, 4]),
    ("transpose/count_tiles.wgsl", "THREADS", &[256, 512]),
    ("transpose/move_tiles.wgsl", "THREADS", &[256, 512]),
    ("spgeam/wavefront_atomic.wgsl", "LANES", &[32, 64]),
    ("spgeam/wavefront_subgroup.wgsl", "LANES", &[32, 64]),
    ("spgemm/bin.wgsl", "SHORT", &[12, 32]),
    ("spgemm/bin.wgsl", "LARGEST", &[512, 1024]),
    ("spgemm/followers/compare_b.wgsl", "LANES", &[1, 8]),
    ("spgemm/followers/find.wgsl", "LANES", &[1, 8]),
    ("spgemm/followers/fill.wgsl", "LANES", &[16, 128]),
    ("spgemm/short_rows.wgsl", "QUADS", &[1, 3, 7, 8]),
    ("spgemm/narrow_rows.wgsl", "LANES", &[8, 32, 64]),
    ("spgemm/hash_rows.wgsl", "SLOTS", &[64, 2048]),
    ("spgemm/overflow_rows.wgsl", "THREADS", &[128, 512]),
    ("spgemm/overflow_rows.wgsl", "GROUPS_PER_THREAD", &[1, 2]),
    ("spgemm/merge_rows/partition.wgsl", "THREADS", &[128, 512]),
    ("spgemm/merge_rows/rank.wgsl", "THREADS", &[128, 256, 512]),
];

const PACKED: [&str; 6] = [
    "spmm/rows.wgsl",
    "spmm/merge_path.wgsl",
    "spmm/teams.wgsl",
    "sliced/rows.wgsl",
    "common/add_carries.wgsl",
    "common/add_pieces.wgsl",
];

const SCANNED_BY_SUBGROUPS: [&str; 8] = [
    "transpose/move_tiles.wgsl",
    "spgeam/gather.wgsl",
    "spgeam/merge_path.wgsl",
    "spgemm/hash_rows.wgsl",
    "spgemm/merge_rows/rank.wgsl",
    "spgemm/narrow_rows.wgsl",
    "spgemm/overflow_rows.wgsl",
    "spgemm/split_rows/rank.wgsl",
];

/// The files that have an entry point, once their imports are added.
fn entry_files() -> Vec<&'static str> {
    let mut paths: Vec<&str> = SHADERS.iter().map(|(path, _)| *path).collect();
    // This one leaves a function to each law that imports it.
    paths.retain(|path| path.ends_with(".wgsl") && *path != "sample/by_quads.wgsl");
    paths.retain(|path| {
        let source = Shader::new(path).source().unwrap();
        source.contains("@compute") && !source.contains("atomic<f32>")
    });
    paths
}

/// Each one's label and text. None needs f64 or `atomic<f32>`, and some need 64-bit integers.
pub(crate) fn every_variant() -> Vec<(String, String)> {
    let wide =
        |path| Shader::new(path).importing("sample/wide_int64.wgsl", "sample/wide_halves.wgsl");
    let with_int64 = entry_files().into_iter().map(wide);
    let with_int64 = with_int64.filter(|shader| shader.source().unwrap().contains("u64("));
    let all = entry_files().into_iter().flat_map(variants_of).chain(with_int64);
    all.map(|shader| (shader.label(), shader.source().unwrap())).collect()
}

fn variants_of(path: &'static str) -> Vec<Shader> {
    let mut all = vec![Shader::new(path)];
    for (_, name, values) in SIZES.iter().filter(|(file, ..)| *file == path) {
        let sized = |shader: &Shader, value: usize| match path {
            "spgemm/narrow_rows.wgsl" => {
                shader.clone().with_u32(name, value).with_u32("THREADS", value.max(32))
            }
            _ => shader.clone().with_u32(name, value),
        };
        all = all.iter().flat_map(|one| values.iter().map(|value| sized(one, *value))).collect();
    }
    let source = Shader::new(path).source().unwrap();
    let mut also = |changes: &[&dyn Fn(Shader) -> Shader]| {
        let changed = changes.iter().flat_map(|change| all.iter().cloned().map(change));
        all.extend(changed.collect::<Vec<_>>());
    };
    for (name, value) in [
        ("FILL", "false"),
        ("EXTREME", "true"),
        ("MAX_BLOCKS", "1u"),
        ("IS_PAIR", "true"),
        ("IS_ORDERED", "true"),
        ("ARE_FEW", "true"),
    ] {
        // A shader that only imports the declaration has one form.
        if source.matches(name).count() > 1 {
            also(&[&|shader| shader.with(name, value)]);
        }
    }
    if path == "sddmm/teams.wgsl" {
        also(&[&|shader| shader.with("Pack", "vec4<Scalar>").with_u32("PACK_LEN", 4)]);
    }
    if path == "spmm/rows.wgsl" {
        also(&[&|shader| shader.with("TAKES_TWO", true)]);
    }
    if source.contains("put_quad") {
        also(&[&|shader| shader.importing("sample/put_draws.wgsl", "sample/put_quad.wgsl")]);
    }
    if source.contains("fn recall") {
        also(&[&|shader| shader.importing("spgemm/kept.wgsl", "spgemm/unkept.wgsl")]);
    }
    if PACKED.contains(&path) {
        also(&[&|one| one.with("Pack", "vec2<Scalar>"), &|one| one.with("Pack", "vec4<Scalar>")]);
    }
    if SCANNED_BY_SUBGROUPS.contains(&path) {
        let by_subgroups = |shader: Shader, size| {
            shader
                .importing("scan/subgroups.wgsl", "scan/workgroup.wgsl")
                .with_u32("SUBGROUP", size)
        };
        also(&[&|shader| by_subgroups(shader, 4), &|shader| by_subgroups(shader, 64)]);
    }
    if source.matches("quad_values(").count() > 1 {
        all.push(all[0].clone().importing("common/half_values.wgsl", "common/values.wgsl"));
    }
    all
}
