//! A compiled entry point, and what reflection says that it binds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, TypeInner};

use super::Context;
use super::directive::for_naga;
use crate::kernels::error::{Error, Result, within_limit};

/// A variable that an entry point uses.
pub(super) struct Variable {
    pub name: String,
    pub place: naga::ResourceBinding,
    pub is_uniform: bool,
    pub is_written: bool,
    pub layout: Layout,
}

/// Of a variable, or of one element if it is an array.
#[derive(Clone)]
pub(in crate::kernels) struct Layout {
    pub bytes: usize,
    /// If it is a struct: each member's bytes, and its type if that is a scalar.
    pub(super) members: BTreeMap<String, (Range<usize>, Option<naga::Scalar>)>,
}

impl Layout {
    fn of(module: &Module, ty: naga::Handle<naga::Type>) -> Self {
        let size = |inner: &TypeInner| inner.size(module.to_ctx()) as usize;
        let member = |member: &naga::StructMember| {
            let (inner, start) = (&module.types[member.ty].inner, member.offset as usize);
            Some((member.name.clone()?, (start..start + size(inner), inner.scalar())))
        };
        match &module.types[ty].inner {
            TypeInner::Array { base, stride, .. } => {
                Self { bytes: *stride as usize, ..Self::of(module, *base) }
            }
            TypeInner::Struct { members, span } => {
                Self { bytes: *span as usize, members: members.iter().filter_map(member).collect() }
            }
            other => Self { bytes: size(other), members: BTreeMap::new() },
        }
    }

    pub fn words(&self) -> usize {
        self.bytes / 4
    }

    /// One member of the struct that `words` hold.
    pub fn member<'a>(&self, words: &'a [u32], name: &str) -> &'a [u32] {
        let (bytes, _) = &self.members[name];
        &words[bytes.start / 4..bytes.end / 4]
    }
}

pub(crate) struct Pipeline {
    pub(super) label: String,
    pub(super) source: String,
    pub(super) raw: wgpu::ComputePipeline,
    /// By group, for those that it uses.
    pub(super) layouts: Vec<(u32, wgpu::BindGroupLayout)>,
    pub(super) variables: Vec<Variable>,
    pub workgroup_size: [u32; 3],
}

fn validate(source: &str) -> Result<(Module, ModuleInfo), String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|e| e.emit_to_string(source))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(source))?;
    Ok((module, info))
}

impl Pipeline {
    /// One of our own shaders.
    pub fn compile(context: &Context, label: &str, source: String) -> Result<Self> {
        let plain = for_naga(&source);
        let (module, info) = validate(&plain).map_err(Error::Device)?;
        // They write workgroup memory before they read it, and zeroing it can cost more than the
        // kernel does.
        let options = wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        let text = if context.is_in_a_browser() { &source } else { &plain };
        let pipeline = Self::link(context, label, text, (&module, &info), "main", options)?;
        Ok(Self { source, ..pipeline })
    }

    /// The entry point `entry` of `source`, which is `module`, if it fits the device's limits.
    pub fn link(
        context: &Context,
        label: &str,
        source: &str,
        (module, info): (&Module, &ModuleInfo),
        entry: &str,
        compilation_options: wgpu::PipelineCompilationOptions<'_>,
    ) -> Result<Self> {
        let index = module.entry_points.iter().position(|one| one.name == entry);
        let index = index.ok_or_else(|| Error::Device(format!("{label} has no `{entry}`")))?;
        let (variables, [workgroup_bytes, immediate_bytes]) =
            reflect(module, info.get_entry_point(index));
        let workgroup_size = module.entry_points[index].workgroup_size;
        let limits = &context.profile().limits;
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
                variables.iter().filter(|variable| !variable.is_uniform).count() as u32,
                "max_storage_buffers_per_shader_stage",
                limits.max_storage_buffers_per_shader_stage,
            ),
            (immediate_bytes, "max_immediate_size", limits.max_immediate_size),
        ] {
            within_limit(label, needed.into(), name, limit.into())?;
        }
        context.catching(|device| {
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(label),
                source: wgpu::ShaderSource::Wgsl(source.into()),
            });
            let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(label),
                layout: None,
                module: &module,
                entry_point: Some(entry),
                compilation_options,
                cache: None,
            });
            let groups: BTreeSet<u32> = variables.iter().map(|one| one.place.group).collect();
            let layouts =
                groups.into_iter().map(|at| (at, raw.get_bind_group_layout(at))).collect();
            let (label, source) = (label.into(), source.into());
            Self { label, source, raw, layouts, variables, workgroup_size }
        })
    }

    /// The invocations in one workgroup.
    pub fn threads(&self) -> usize {
        self.workgroup_size.iter().product::<u32>() as usize
    }
}

/// The variables that an entry point binds, and the bytes of workgroup memory and of immediates that
/// it takes.
fn reflect(module: &Module, uses: &naga::valid::FunctionInfo) -> (Vec<Variable>, [u32; 2]) {
    let (mut variables, mut workgroup_bytes, mut immediate_bytes) = (Vec::new(), 0, 0);
    for (handle, global) in module.global_variables.iter().filter(|(one, _)| !uses[*one].is_empty())
    {
        if global.space == AddressSpace::WorkGroup {
            workgroup_bytes +=
                module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16);
        } else if global.space == AddressSpace::Immediate {
            immediate_bytes = module.types[global.ty].inner.size(module.to_ctx());
        } else if let (Some(name), Some(place)) = (global.name.clone(), global.binding) {
            variables.push(Variable {
                name,
                place,
                is_uniform: global.space == AddressSpace::Uniform,
                is_written: uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
                layout: Layout::of(module, global.ty),
            });
        }
    }
    (variables, [workgroup_bytes, immediate_bytes])
}
