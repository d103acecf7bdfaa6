//! Our own shaders, and what needs no browser. tests/browser.rs has the rest.

use std::path::Path;

use super::*;
use crate::kernels::engine::every_variant;
use crate::text_file::TextFile;

/// Names a folder to write each shader to, for CI to give to `check`.
const FOLDER_VARIABLE: &str = "ASSAY_SHADER_FOLDER";

fn tables(source: &str) -> Vec<Table> {
    let mut panel = Panel { browser: Err(String::new()), dxc: None, heard: HashMap::new() };
    panel.examine(
        &ShaderText::of(TextFile { path: "my.wgsl".into(), text: source.into() }).unwrap(),
        None,
        &BTreeMap::new(),
    )
}

/// Such as `browser native_only, MSL unsupported`, of the compilers that do not simply accept it.
fn objections(source: &str) -> String {
    let opinions = tables(source).into_iter().flat_map(|table| table.compilers);
    let others = opinions.filter(|opinion| opinion.verdict != Verdict::Accepted);
    others.map(|it| format!("{} {}", it.compiler, it.verdict)).collect::<Vec<_>>().join(", ")
}

/// Checks that a shader translates for every backend that has its features.
pub(crate) fn assert_portable(label: &str, source: &str) {
    for table in tables(source) {
        let is_faulted = |it: &Opinion| {
            matches!(it.verdict, Verdict::Rejected | Verdict::Warning | Verdict::NotAsked)
        };
        assert!(
            !table.compilers.iter().any(is_faulted) && !table.lacks_directive,
            "{label}: {table:#?}"
        );
    }
    if let Some(folder) = std::env::var_os(FOLDER_VARIABLE) {
        let hash = xxhash_rust::xxh3::xxh3_64(source.as_bytes());
        let path = Path::new(&folder).join(format!("{label}-{hash:016x}.wgsl"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, source).unwrap();
    }
}

#[test]
fn every_variant_of_every_shader_is_portable() {
    let variants = every_variant();
    assert!(variants.len() >= 155, "too few shaders were found");
    for (label, source) in variants {
        assert_portable(&label, &source);
        assert!(source.contains("u64(") || !objections(&source).contains("native_only"), "{label}");
    }
}

#[test]
fn the_examples_are_portable() {
    assert_portable("examples/spmv", include_str!("../../examples/wgsl/spmv.wgsl"));
    assert_portable("examples/histogram", include_str!("../../examples/sanitize/histogram.wgsl"));
    let tutorial = include_str!("../../docs/tutorial.md").split_once("```wgsl").unwrap().1;
    assert_portable("examples/tutorial", tutorial.split_once("```").unwrap().0);
}

#[test]
fn a_workgroup_count_that_is_read_in_a_helper_is_found_in_the_hlsl() {
    let with = |index: &str| {
        objections(&format!(
            "struct Grid {{
                 @builtin(workgroup_id) group: vec3<u32>,
                 @builtin(num_workgroups) groups: vec3<u32>,
             }}
             struct Out {{ groups_done: u32 }}
             @group(0) @binding(0) var<storage, read_write> out: u32;
             fn index(grid: Grid, other: Out) -> u32 {{ return {index}; }}
             @compute @workgroup_size(1) fn main(grid: Grid) {{ out = index(grid, Out(out)) + grid.groups.y; }}"
        ))
    };
    assert_eq!(with("grid.groups.x"), "HLSL warning");
    assert_eq!(with("grid.group.x + other.groups_done"), "");
}

#[test]
fn a_native_feature_is_named_and_is_no_error() {
    let source = "enable wgpu_f64; @group(0) @binding(0) var<storage, read_write> out: f64;
        @compute @workgroup_size(1) fn main() { out *= 2; }";
    assert_eq!(objections(source), "browser native_only, MSL unsupported");
    assert_eq!(tables(source)[0].features[0].name, "f64");
}

#[test]
fn f16_is_a_feature_that_gl_lacks_and_no_fault_of_the_shader() {
    let source = "enable f16; @group(0) @binding(0) var<storage, read_write> out: vec2<f16>;
        @compute @workgroup_size(1) fn main() { out *= 2; }";
    assert_eq!(objections(source), "GLSL unsupported");
}

#[test]
fn each_entry_point_has_its_own_needs() {
    let source = "override N: u32;\nvar<workgroup> tile: array<f32, 4097>;
        @compute @workgroup_size(N) fn small() {}
        @compute @workgroup_size(32, 9) fn large() { tile[0] = 1; }";
    let needs =
        |table: &Table| table.limits.iter().map(|it| (it.needed, it.spot.line)).collect::<Vec<_>>();
    let tables = tables(source);
    assert_eq!(tables.iter().map(needs).collect::<Vec<_>>(), [vec![], vec![(16_400, 4), (288, 4)]]);
    assert_eq!(tables[0].assumed, ["N"]);
}
