//! Embedded shaders: their source once specialised, and what reflection says they bind.

use std::collections::BTreeSet;
use std::rc::Rc;

use include_dir::{Dir, include_dir};
use naga::valid::{Capabilities, GlobalUse, ValidationFlags, Validator};

use super::depth::on_a_deep_stack;
use super::{Gpu, within_limit};
use crate::backend::JobError;
use crate::scalar::Scalar;

pub(super) static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");
/// A file under shaders/, as it stands.
pub(crate) fn embedded_shader(path: &str) -> Option<&'static str> {
    SHADERS.get_file(path)?.contents_utf8()
}

const IMPORT: &str = "// #import ";
/// WGSL requires this line of a shader that uses subgroups, and naga refuses it.
const ENABLE_SUBGROUPS: &str = "enable subgroups;\n";
const ENTRY_POINT: &str = "main";

/// A file under shaders/, with new values for some of its `const` and `alias` declarations.
///
/// Each file is valid WGSL once the files named on its `// #import` lines are added, with their
/// `enable` lines first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shader {
    path: &'static str,
    /// Tells apart two uses of one file in a record's pass times.
    role: Option<&'static str>,
    /// Each is a file to import, and the one that it stands in for.
    substitutes: Vec<[&'static str; 2]>,
    declarations: Vec<(&'static str, String)>,
}

impl Shader {
    pub fn new(path: &'static str) -> Self {
        Self { path, role: None, substitutes: Vec::new(), declarations: Vec::new() }
    }

    /// A shader whose `alias Scalar` is `T`.
    pub fn of<T: Scalar>(path: &'static str) -> Self {
        Self::new(path).with("Scalar", T::DTYPE)
    }

    /// Replaces what follows the `=` in the declaration of `name`.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.declarations.push((name, value.to_string()));
        self
    }

    pub fn with_u32(self, name: &'static str, value: usize) -> Self {
        self.with(name, format!("{value}u"))
    }

    pub fn importing(mut self, path: &'static str, in_place_of: &'static str) -> Self {
        self.substitutes.push([path, in_place_of]);
        self
    }

    pub fn labelled(self, role: &'static str) -> Self {
        Self { role: Some(role), ..self }
    }

    pub fn label(&self) -> String {
        let name = self.path.trim_end_matches(".wgsl");
        self.role.map_or(name.into(), |role| format!("{name} ({role})"))
    }

    /// The whole text, as the WGSL specification and browsers want it.
    pub(super) fn source(&self) -> Result<String, JobError> {
        let (mut paths, mut lines) = (vec![self.path], Vec::new());
        let mut directives = BTreeSet::new();
        let mut next = 0;
        while let Some(&path) = paths.get(next) {
            let substitute = self.substitutes.iter().find(|[_, usual]| *usual == path);
            let path = substitute.map_or(path, |[other, _]| other);
            let text = embedded_shader(path);
            for line in text.ok_or_else(|| JobError::Failed(format!("no shader {path}")))?.lines() {
                match line.strip_prefix(IMPORT) {
                    Some(import) if !paths.contains(&import) => paths.push(import),
                    _ if line.starts_with("enable ") => _ = directives.insert(line),
                    _ => lines.push(line.to_owned()),
                }
            }
            next += 1;
        }
        for (name, value) in &self.declarations {
            let heads = ["const", "alias"].map(|keyword| format!("{keyword} {name} = "));
            let declared = lines.iter_mut().find_map(|line| {
                heads.iter().find(|head| line.starts_with(*head)).map(|head| (line, head))
            });
            let missing = || JobError::Failed(format!("{} does not declare {name}", self.path));
            let (line, head) = declared.ok_or_else(missing)?;
            *line = format!("{head}{value};");
        }
        if self.declarations.iter().any(|(_, value)| value == "f64") {
            directives.insert("enable wgpu_f64;");
        }
        Ok(directives.into_iter().map(String::from).chain(lines).collect::<Vec<_>>().join("\n"))
    }
}

/// One of our sources, as naga wants it.
pub(super) fn for_naga(source: &str) -> String {
    source.replace(ENABLE_SUBGROUPS, "")
}

/// A variable that an entry point uses.
pub(super) struct Variable {
    pub name: String,
    pub place: naga::ResourceBinding,
    pub kind: VariableKind,
}

pub(super) enum VariableKind {
    Storage { is_written: bool },
    Uniform { bytes: usize, members: Vec<Member> },
}

pub(super) struct Member {
    pub name: String,
    pub offset: usize,
    pub scalar: naga::Scalar,
}

pub(crate) struct Pipeline {
    pub(super) label: String,
    pub(super) raw: wgpu::ComputePipeline,
    /// By group, for those that it uses.
    pub(super) layouts: Vec<(u32, wgpu::BindGroupLayout)>,
    pub(super) variables: Vec<Variable>,
    pub workgroup_size: [u32; 3],
}

impl Pipeline {
    /// The invocations in one workgroup.
    pub fn threads(&self) -> usize {
        self.workgroup_size.iter().product::<u32>() as usize
    }
}

/// An entry point's variables and workgroup size.
type Interface = (Vec<Variable>, [u32; 3]);

pub(super) fn validate(source: &str) -> Result<(naga::Module, naga::valid::ModuleInfo), String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|e| e.emit_to_string(source))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(source))?;
    Ok((module, info))
}

impl Gpu {
    pub(super) fn pipeline(&self, shader: &Shader) -> Result<Rc<Pipeline>, JobError> {
        if let Some(pipeline) = self.pipelines.borrow().get(shader) {
            return Ok(pipeline.clone());
        }
        let pipeline = Rc::new(self.compile(&shader.label(), &for_naga(&shader.source()?))?);
        self.pipelines.borrow_mut().insert(shader.clone(), pipeline.clone());
        Ok(pipeline)
    }

    pub(super) fn compile(&self, label: &str, source: &str) -> Result<Pipeline, JobError> {
        let (module, info) = validate(source).map_err(JobError::Failed)?;
        let interface = self.reflect(label, &module, &info, ENTRY_POINT)?;
        // Our shaders write workgroup memory before they read it, and zeroing it can cost more
        // than the kernel does.
        let options = wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        self.link(label, source, ENTRY_POINT, options, interface)
    }

    pub(super) fn link(
        &self,
        label: &str,
        source: &str,
        entry: &str,
        compilation_options: wgpu::PipelineCompilationOptions<'_>,
        (variables, workgroup_size): Interface,
    ) -> Result<Pipeline, JobError> {
        let device = &self.device;
        let create = || {
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(label),
                source: wgpu::ShaderSource::Wgsl(source.into()),
            });
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(label),
                layout: None,
                module: &module,
                entry_point: Some(entry),
                compilation_options,
                cache: None,
            })
        };
        let raw = on_a_deep_stack(source, create).map_err(JobError::Failed)?;
        let groups: BTreeSet<u32> = variables.iter().map(|variable| variable.place.group).collect();
        let layouts = groups.into_iter().map(|at| (at, raw.get_bind_group_layout(at))).collect();
        self.take_fault()?;
        Ok(Pipeline { label: label.into(), raw, layouts, variables, workgroup_size })
    }

    /// The entry point's interface, if it fits this device's limits.
    pub(super) fn reflect(
        &self,
        label: &str,
        module: &naga::Module,
        info: &naga::valid::ModuleInfo,
        name: &str,
    ) -> Result<Interface, JobError> {
        let entry = module.entry_points.iter().position(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| JobError::Failed(format!("{label} has no `{name}`")))?;
        let (mut variables, mut workgroup_bytes) = (Vec::new(), 0);
        for (handle, global) in module.global_variables.iter() {
            let (uses, layout) =
                (info.get_entry_point(entry)[handle], &module.types[global.ty].inner);
            let kind = match (global.space, layout) {
                _ if uses.is_empty() => continue,
                (naga::AddressSpace::WorkGroup, _) => {
                    workgroup_bytes += layout.size(module.to_ctx()).next_multiple_of(16);
                    continue;
                }
                (naga::AddressSpace::Uniform, naga::TypeInner::Struct { members, span }) => {
                    let member = |member: &naga::StructMember| {
                        let scalar = module.types[member.ty].inner.scalar()?;
                        Some(Member {
                            name: member.name.clone()?,
                            offset: member.offset as usize,
                            scalar,
                        })
                    };
                    let members = members.iter().filter_map(member).collect();
                    VariableKind::Uniform { bytes: *span as usize, members }
                }
                (naga::AddressSpace::Uniform, _) => {
                    let bytes = layout.size(module.to_ctx()) as usize;
                    VariableKind::Uniform { bytes, members: Vec::new() }
                }
                _ => VariableKind::Storage {
                    is_written: uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
                },
            };
            if let (Some(name), Some(binding)) = (&global.name, &global.binding) {
                variables.push(Variable { name: name.clone(), place: *binding, kind });
            }
        }
        let workgroup_size = module.entry_points[entry].workgroup_size;
        let is_storage =
            |variable: &&Variable| matches!(variable.kind, VariableKind::Storage { .. });
        let storage_buffers = variables.iter().filter(is_storage).count() as u32;
        let limits = &self.limits;
        for (needed, name, limit) in [
            (
                workgroup_bytes,
                "max_compute_workgroup_storage_size",
                limits.max_compute_workgroup_storage_size,
            ),
            (
                workgroup_size.into_iter().fold(1, u32::saturating_mul),
                "max_compute_invocations_per_workgroup",
                limits.max_compute_invocations_per_workgroup,
            ),
            (
                storage_buffers,
                "max_storage_buffers_per_shader_stage",
                limits.max_storage_buffers_per_shader_stage,
            ),
        ] {
            within_limit(label, needed.into(), name, limit.into())?;
        }
        Ok((variables, workgroup_size))
    }
}
