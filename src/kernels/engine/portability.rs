//! What can be known of our shaders on the compilers that `cargo test` cannot run.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use naga::back::{hlsl, msl};
use naga::valid::ModuleInfo;
use naga::{Binding, BuiltIn, Module, TypeInner};

use super::pipeline::validate;
use super::shader::for_naga;
use super::variants;

/// Names a folder to write each shader to, for web/test/shaders.test.mjs to give to Chrome's compiler.
const FOLDER_VARIABLE: &str = "ASSAY_SHADER_FOLDER";

/// Checks that a shader translates for Metal and DX12, and leaves it for the test of Chrome's compiler.
pub(crate) fn assert_portable(label: &str, source: &str) {
    assert_translates(label, source);
    if let Some(folder) = std::env::var_os(FOLDER_VARIABLE) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(source);
        let path = Path::new(&folder).join(format!("{label}-{hash:016x}.wgsl"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, source).unwrap();
    }
}

fn assert_translates(label: &str, source: &str) {
    let (module, info) =
        validate(&for_naga(source)).unwrap_or_else(|error| panic!("{label}: {error}"));
    let options =
        msl::Options { lang_version: (2, 4), fake_missing_bindings: true, ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default())
        .unwrap_or_else(|error| panic!("{label} to MSL: {error}"));
    assert!(metal.entry_point_names.iter().all(Result::is_ok), "{label} to MSL");
    assert_eq!(misread_workgroup_count(label, &module, &info), None, "{label}");
}

fn to_hlsl(label: &str, module: &Module, info: &ModuleInfo) -> String {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_0,
        // Where wgpu puts the number of workgroups.
        special_constants_binding: Some(hlsl::BindTarget::default()),
        ..Default::default()
    };
    let mut text = String::new();
    let written = hlsl::Writer::new(&mut text, &options, &Default::default())
        .write(module, info, None)
        .unwrap_or_else(|error| panic!("{label} to HLSL: {error}"));
    assert!(written.entry_point_names.iter().all(Result::is_ok), "{label} to HLSL");
    text
}

/// HLSL has no `num_workgroups`. naga declares such a member as a second `SV_GroupID`, and replaces
/// the reads that it notices by a constant. Any read that is left gets the workgroup's id.
fn misread_workgroup_count(label: &str, module: &Module, info: &ModuleInfo) -> Option<String> {
    let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
        TypeInner::Struct { members, .. } => &members[..],
        _ => &[],
    });
    let counts =
        members.filter(|one| one.binding == Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)));
    let reads: Vec<_> = counts.map(|one| format!(".{}", one.name.as_ref().unwrap())).collect();
    let hlsl = to_hlsl(label, module, info);
    // An entry point with subgroup arguments first copies its inputs into their structs.
    let mut lines = hlsl.lines().filter(|line| !line.contains("computeinput_"));
    lines.find(|line| reads.iter().any(|read| line.contains(read))).map(String::from)
}

#[test]
fn a_workgroup_count_that_is_read_in_a_helper_is_found_in_the_hlsl() {
    let misread = |index: &str| {
        let (module, info) = validate(&format!(
            "struct Grid {{
                 @builtin(workgroup_id) group: vec3<u32>,
                 @builtin(num_workgroups) groups: vec3<u32>,
             }}
             @group(0) @binding(0) var<storage, read_write> out: u32;
             fn index(grid: Grid) -> u32 {{ return {index}; }}
             @compute @workgroup_size(1) fn main(grid: Grid) {{ out = index(grid) + grid.groups.y; }}"
        ))
        .unwrap();
        misread_workgroup_count(index, &module, &info)
    };
    assert!(misread("grid.groups.x").is_some());
    assert_eq!(misread("grid.group.x"), None);
}

#[test]
fn every_variant_of_every_shader_is_portable() {
    let (standard, with_int64) = (variants::standard(), variants::with_int64());
    assert!(standard.len() >= 150 && with_int64.len() >= 5, "too few shaders were found");
    for shader in standard {
        assert_portable(&shader.label(), &shader.source().unwrap());
    }
    for shader in with_int64 {
        assert_translates(&shader.label(), &shader.source().unwrap());
    }
}

#[test]
fn the_examples_are_portable() {
    assert_portable("examples/spmv", include_str!("../../../examples/wgsl/spmv.wgsl"));
    let tutorial = include_str!("../../../docs/tutorial.md").split_once("```wgsl").unwrap().1;
    assert_portable("examples/tutorial", tutorial.split_once("```").unwrap().0);
}
