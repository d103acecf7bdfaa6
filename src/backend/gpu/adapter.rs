//! Finding, naming and opening adapters.

use wgpu::{Dx12Compiler, Features};

use super::{Gpu, probe};
use crate::backend::JobError;
use crate::record::{DeviceInfo, DeviceKind};
use crate::sanitizer::Sanitizer;
use crate::shader_module::SHADER_FEATURES;
use crate::spec::{Backend, Limits};

struct Found {
    id: String,
    adapter: wgpu::Adapter,
    compiler: &'static str,
    sanitizer: Option<Sanitizer>,
}

/// The backend's adapters, and what compiles their shaders.
fn enumerate(backend: Backend) -> Result<(Vec<wgpu::Adapter>, &'static str), String> {
    let with = |backends, shader_compiler| {
        // No flags: validation layers would be in the timings.
        let flags = wgpu::InstanceFlags::empty();
        let defaults = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let mut descriptor = wgpu::InstanceDescriptor { backends, flags, ..defaults };
        descriptor.backend_options.dx12.shader_compiler = shader_compiler;
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends))
    };
    let (backends, compiler) = match backend {
        Backend::Vulkan => (wgpu::Backends::VULKAN, "naga to SPIR-V"),
        Backend::Gl => (wgpu::Backends::GL, "naga to GLSL"),
        Backend::Metal => (wgpu::Backends::METAL, "naga to MSL"),
        Backend::Dx12 => {
            let wanted = Dx12Compiler::default().with_env();
            return Ok(by_best_compiler(wanted, |compiler| with(wgpu::Backends::DX12, compiler)));
        }
        Backend::Browser => return Ok((vec![crate::browser::adapter()?], "the browser's own")),
        Backend::Sanitizer | Backend::Cpu | Backend::Cuda => return Ok((Vec::new(), "")),
    };
    Ok((with(backends, Dx12Compiler::default()), compiler))
}

/// wgpu's `Auto` prefers DXC too, but does not say what it chose. A compiler that cannot be loaded
/// gives no adapters.
fn by_best_compiler<A>(
    wanted: Dx12Compiler,
    adapters_with: impl Fn(Dx12Compiler) -> Vec<A>,
) -> (Vec<A>, &'static str) {
    let with = |compiler| {
        let is_fxc = matches!(compiler, Dx12Compiler::Fxc);
        (
            adapters_with(compiler),
            if is_fxc { "naga to HLSL, then FXC" } else { "naga to HLSL, then DXC" },
        )
    };
    if !matches!(wanted, Dx12Compiler::Auto) {
        return with(wanted);
    }
    let by_dxc = with(Dx12Compiler::default_dynamic_dxc());
    if by_dxc.0.is_empty() { with(Dx12Compiler::Fxc) } else { by_dxc }
}

fn adapters(backend: Backend) -> Result<Vec<Found>, String> {
    if backend == Backend::Sanitizer {
        let sanitizer = Sanitizer::new();
        let (id, adapter) = (backend.to_string(), sanitizer.adapter().clone());
        return Ok(vec![Found {
            id,
            adapter,
            compiler: "naga, interpreted",
            sanitizer: Some(sanitizer),
        }]);
    }
    let (adapters, compiler) = enumerate(backend)?;
    let mut slugs: Vec<String> = Vec::new();
    let name = |adapter: wgpu::Adapter| {
        let slug = slug(&adapter.get_info().name);
        let twins = slugs.iter().filter(|earlier| **earlier == slug).count();
        let suffix = if twins == 0 { String::new() } else { format!("-{}", twins + 1) };
        let id = format!("{backend}:{slug}{suffix}");
        slugs.push(slug);
        Found { id, adapter, compiler, sanitizer: None }
    };
    Ok(adapters.into_iter().map(name).collect())
}

/// `llvmpipe (LLVM 15.0.6, 256 bits)` becomes `llvmpipe`, which a driver update does not change.
fn slug(name: &str) -> String {
    let model = name.split(" (").next().unwrap_or(name).to_lowercase();
    let words = model.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

pub(in crate::backend) fn discover(backend: Backend, limits: Limits) -> Vec<DeviceInfo> {
    let examine = |Found { id, adapter, compiler, .. }| {
        let mut info = describe(&id, backend, &adapter, limits);
        info.compiler = Some(compiler.into());
        match request(&adapter, &info).and_then(|gpu| probe::run(&gpu)) {
            Ok(probes) => info.probes = probes,
            Err(fault) => info.unusable = Some(fault.to_string()),
        }
        info
    };
    match adapters(backend) {
        Ok(found) => found.into_iter().map(examine).collect(),
        Err(cause) => vec![DeviceInfo::absent(backend, limits, cause)],
    }
}

fn features_and_limits(adapter: &wgpu::Adapter, setting: Limits) -> (Features, wgpu::Limits) {
    // Timestamps change nothing that a shader can do, so even the default setting has them.
    let mut wanted = Features::TIMESTAMP_QUERY;
    let limits = match setting {
        Limits::Default => wgpu::Limits::defaults().or_worse_values_from(&adapter.limits()),
        Limits::Native => {
            SHADER_FEATURES.iter().for_each(|(_, feature, _)| wanted |= *feature);
            adapter.limits()
        }
    };
    (adapter.features() & wanted, limits)
}

fn describe(id: &str, backend: Backend, adapter: &wgpu::Adapter, setting: Limits) -> DeviceInfo {
    let about = adapter.get_info();
    let is_software = about.device_type == wgpu::DeviceType::Cpu || backend == Backend::Sanitizer;
    let kind = if is_software { DeviceKind::Software } else { DeviceKind::Gpu };
    let (features, limits) = features_and_limits(adapter, setting);
    let mut info = DeviceInfo::new(id, backend, kind, setting);
    info.name = about.name;
    info.driver = format!("{} {}", about.driver, about.driver_info).trim().to_owned();
    let present = SHADER_FEATURES.iter().filter(|(_, feature, _)| features.contains(*feature));
    info.features = present.map(|(name, ..)| (*name).to_owned()).collect();
    let mut shown = vec![
        ("max_storage_buffer_binding_size", limits.max_storage_buffer_binding_size),
        ("max_buffer_size", limits.max_buffer_size),
        (
            "max_storage_buffers_per_shader_stage",
            limits.max_storage_buffers_per_shader_stage.into(),
        ),
        ("max_compute_workgroup_storage_size", limits.max_compute_workgroup_storage_size.into()),
        (
            "max_compute_invocations_per_workgroup",
            limits.max_compute_invocations_per_workgroup.into(),
        ),
        (
            "max_compute_workgroups_per_dimension",
            limits.max_compute_workgroups_per_dimension.into(),
        ),
    ];
    if features.contains(Features::SUBGROUP) {
        shown.push(("subgroup_min_size", about.subgroup_min_size.into()));
        shown.push(("subgroup_max_size", about.subgroup_max_size.into()));
    }
    info.limits = shown.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    // Whether they work is for the probe to say.
    info.probes.timestamps = features.contains(Features::TIMESTAMP_QUERY);
    info
}

fn request(adapter: &wgpu::Adapter, info: &DeviceInfo) -> Result<Gpu, JobError> {
    let flags = adapter.get_downlevel_capabilities().flags;
    if !flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Err(JobError::Unsupported("it has no compute shaders".into()));
    }
    let (required_features, required_limits) = features_and_limits(adapter, info.limits_setting);
    let descriptor =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
        .map_err(|error| JobError::Unsupported(format!("no device could be opened: {error}")))?;
    Ok(Gpu::new(device, queue, info.clone()))
}

impl Gpu {
    /// Opens an adapter that was discovered earlier, perhaps by another process.
    pub(in crate::backend) fn open(info: &DeviceInfo) -> Result<Self, JobError> {
        let all = adapters(info.backend).map_err(JobError::DeviceLost)?;
        let found = all.into_iter().find(|found| found.id == info.id);
        let Found { adapter, sanitizer, .. } =
            found.ok_or_else(|| JobError::DeviceLost(format!("{} is gone", info.id)))?;
        Ok(Self { sanitizer, ..request(&adapter, info)? })
    }
}

#[test]
fn dx12_takes_dxc_where_it_loads_and_says_which_it_took() {
    let chosen = |wanted, has_dxc: bool| {
        let loads = |compiler| has_dxc || matches!(compiler, Dx12Compiler::Fxc);
        let (found, name) = by_best_compiler(wanted, |it| vec![(); usize::from(loads(it))]);
        (found.len(), name.rsplit(' ').next().unwrap())
    };
    assert_eq!(chosen(Dx12Compiler::Auto, true), (1, "DXC"));
    assert_eq!(chosen(Dx12Compiler::Auto, false), (1, "FXC"));
    assert_eq!(chosen(Dx12Compiler::Fxc, true), (1, "FXC"));
    assert_eq!(chosen(Dx12Compiler::default_dynamic_dxc(), false), (0, "DXC"));
}
