//! An entry point in the languages of Vulkan, Metal, DX12 and OpenGL, as wgpu would write it.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;

use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo};
use naga::{Binding, BuiltIn, Module, ShaderStage, TypeInner};

use super::{DXC, Opinion, Verdict, needs};

const SHADER_MODEL: hlsl::ShaderModel = hlsl::ShaderModel::V6_6;

type Outcome<V> = Result<V, Box<dyn Error>>;

struct Entry<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    stage: ShaderStage,
    name: &'a str,
}

pub(super) fn opinions(
    (module, info): (&Module, &ModuleInfo),
    name: &str,
    needs: Capabilities,
    dxc: Option<&Path>,
) -> Vec<Opinion> {
    let stage =
        module.entry_points.iter().find(|one| one.name == name).expect("it was specialised").stage;
    let (entry, mut hlsl) = (Entry { module, info, stage, name }, None);
    // naga lists 64-bit integers and f16 for GLSL, and then cannot write them.
    let in_glsl =
        glsl::supported_capabilities() - Capabilities::SHADER_INT64 - Capabilities::SHADER_FLOAT16;
    let mut opinions = vec![
        attempt("SPIR-V", needs - spv::supported_capabilities(), || entry.to_spirv()),
        attempt("MSL", needs - msl::supported_capabilities(), || entry.to_msl()),
        attempt("HLSL", needs - hlsl::supported_capabilities(), || {
            entry.to_hlsl().map(|written| hlsl = Some(written))
        }),
        attempt("GLSL", needs - in_glsl, || entry.to_glsl()),
    ];
    if let Some(member) = hlsl.as_ref().and_then(|(text, _)| misread_workgroup_count(module, text))
    {
        let message = format!(
            "on DX12, `{member}` gives the workgroup's id in place of `num_workgroups`, since naga misses a read of it outside the entry point. Read it there, and pass the value on"
        );
        opinions[2] = Opinion::new("HLSL", Verdict::Warning, message);
    }
    opinions.extend(dxc.zip(hlsl).map(|(dxc, (text, name))| {
        ask_dxc(dxc, &text, &name, stage).unwrap_or_else(|error| {
            Opinion::new(DXC, Verdict::NotAsked, format!("{}: {error}", dxc.display()))
        })
    }));
    opinions
}

fn attempt(
    language: &'static str,
    lacking: Capabilities,
    write: impl FnOnce() -> Outcome<()>,
) -> Opinion {
    if !lacking.is_empty() {
        let names: Vec<String> =
            needs::features(lacking).into_iter().map(|feature| feature.name).collect();
        let names =
            if names.is_empty() { "feature that it needs".into() } else { names.join(", ") };
        return Opinion::new(language, Verdict::Unsupported, format!("wgpu has no {names} there"));
    }
    match catch_unwind(AssertUnwindSafe(write)).unwrap_or_else(|_| Err("naga panics on it".into()))
    {
        Ok(()) => Opinion::new(language, Verdict::Accepted, ""),
        Err(error) => Opinion::new(language, Verdict::Rejected, error.to_string()),
    }
}

impl Entry<'_> {
    fn to_spirv(&self) -> Outcome<()> {
        let options = spv::Options {
            lang_version: (1, 5),
            fake_missing_bindings: true,
            ..Default::default()
        };
        let pipeline =
            spv::PipelineOptions { shader_stage: self.stage, entry_point: self.name.into() };
        Ok(spv::write_vec(self.module, self.info, &options, Some(&pipeline)).map(drop)?)
    }

    fn to_msl(&self) -> Outcome<()> {
        let options = msl::Options {
            lang_version: (3, 2),
            fake_missing_bindings: true,
            ..Default::default()
        };
        let pipeline = msl::PipelineOptions {
            entry_point: Some((self.stage, self.name.into())),
            ..Default::default()
        };
        let (_, written) = msl::write_string(self.module, self.info, &options, &pipeline)?;
        Ok(written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
    }

    /// The text, and what the entry point is called there.
    fn to_hlsl(&self) -> Outcome<(String, String)> {
        // Each group has the space of its own number.
        let apart =
            |register| Some(hlsl::BindTarget { space: 200, register, ..Default::default() });
        let options = hlsl::Options {
            shader_model: SHADER_MODEL,
            special_constants_binding: apart(0),
            immediates_target: apart(1),
            ..Default::default()
        };
        let pipeline = hlsl::PipelineOptions {
            entry_point: Some((self.stage, self.name.into())),
            ..Default::default()
        };
        let mut text = String::new();
        let mut written = hlsl::Writer::new(&mut text, &options, &pipeline).write(
            self.module,
            self.info,
            None,
        )?;
        Ok((text, written.entry_point_names.pop().ok_or("it has no entry point")??))
    }

    fn to_glsl(&self) -> Outcome<()> {
        let options = glsl::Options { version: glsl::Version::Desktop(450), ..Default::default() };
        let pipeline = glsl::PipelineOptions {
            shader_stage: self.stage,
            entry_point: self.name.into(),
            multiview: None,
        };
        let mut writer = glsl::Writer::new(
            String::new(),
            self.module,
            self.info,
            &options,
            &pipeline,
            Default::default(),
        )?;
        Ok(writer.write().map(drop)?)
    }
}

/// HLSL has no `num_workgroups`. naga declares such a member as a second `SV_GroupID`, and replaces
/// the reads that it notices by a constant. Any read that is left gets the workgroup's id.
fn misread_workgroup_count(module: &Module, hlsl: &str) -> Option<String> {
    let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
        TypeInner::Struct { members, .. } => &members[..],
        _ => &[],
    });
    let (counts, others): (Vec<_>, Vec<_>) =
        members.partition(|one| one.binding == Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)));
    // The text does not tell apart two members of one name.
    let unique = counts.into_iter().filter(|one| others.iter().all(|other| other.name != one.name));
    // An entry point with subgroup arguments first copies its inputs into their structs.
    let lines = hlsl.lines().filter(|line| !line.contains("computeinput_"));
    let is_read = |read: &String| {
        let ends_there = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        lines.clone().any(|line| line.split(read).skip(1).any(ends_there))
    };
    unique.filter_map(|one| Some(format!(".{}", one.name.as_ref()?))).find(is_read)
}

fn ask_dxc(dxc: &Path, hlsl: &str, entry: &str, stage: ShaderStage) -> std::io::Result<Opinion> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("shader.hlsl"), hlsl)?;
    let profile = format!("{}_{}", hlsl::shader_stage_to_hlsl_str(stage), SHADER_MODEL.to_str());
    let flags = [
        "-T",
        &profile,
        "-E",
        entry,
        "-HV",
        "2018",
        "-enable-16bit-types",
        "-Fo",
        "shader.dxil",
        "shader.hlsl",
    ];
    let output = Command::new(dxc).args(flags).current_dir(&folder).output()?;
    if output.status.success() {
        return Ok(Opinion::new(DXC, Verdict::Accepted, ""));
    }
    let said = String::from_utf8_lossy(&output.stderr);
    // Its places are in the HLSL, which the user has not seen.
    let error = said.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    Ok(Opinion::new(DXC, Verdict::Rejected, error.map_or(output.status.to_string(), String::from)))
}
