//! Carries out a virtual device's commands in the page.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use naga::valid::{Capabilities, ValidationFlags, Validator};
use serde_json::{Value, json};
use wgpu::{BufferUsages, Features};

use super::compiler::{Remark, Tone, compile};
use super::link::{Description, Link};
use crate::virtual_device::{
    self, About, Command, Dispatch, Engine, PipelineSource, Region, Timestamps, Trouble,
    Workgroups, locked,
};

const FEATURES: [(&str, Features); 4] = [
    ("immediate_address_space", Features::IMMEDIATES),
    ("shader-f16", Features::SHADER_F16),
    ("subgroups", Features::SUBGROUP),
    ("timestamp-query", Features::TIMESTAMP_QUERY),
];

/// The browser's adapter, once the browser has been [started](super::start).
pub(crate) fn adapter() -> Result<wgpu::Adapter, String> {
    let (link, about) = Link::open()?;
    let is_software =
        ["swiftshader", "llvmpipe"].iter().any(|name| about.adapter.to_lowercase().contains(name));
    let kind = if about.is_fallback || is_software {
        wgpu::DeviceType::Cpu
    } else {
        wgpu::DeviceType::Other
    };
    let info = wgpu::AdapterInfo {
        name: format!("{} {}", about.brand, about.adapter).trim().into(),
        driver: about.browser(),
        subgroup_min_size: about.subgroup_sizes[0],
        subgroup_max_size: about.subgroup_sizes[1],
        // Not `BrowserWebGpu`, since a program can block on this device as on a native one.
        ..wgpu::AdapterInfo::new(kind, wgpu::Backend::Noop)
    };
    let present = FEATURES.iter().filter(|(name, _)| about.features.iter().any(|it| it == name));
    let features = present.fold(Features::empty(), |all, (_, feature)| all | *feature);
    let limits = limits_of(&about);
    let page = Page { link: Arc::new(Mutex::new(link)), browser: about.brand, objects: 0.into() };
    Ok(virtual_device::adapter(Arc::new(page), About { info, features, limits }))
}

fn limits_of(about: &Description) -> wgpu::Limits {
    let mut limits = wgpu::Limits::defaults();
    for (name, limit) in [
        ("maxBufferSize", &mut limits.max_buffer_size),
        ("maxStorageBufferBindingSize", &mut limits.max_storage_buffer_binding_size),
        ("maxUniformBufferBindingSize", &mut limits.max_uniform_buffer_binding_size),
    ] {
        *limit = about.limits.get(name).copied().unwrap_or(*limit);
    }
    for (name, limit) in [
        ("maxImmediateSize", &mut limits.max_immediate_size),
        ("maxBindGroups", &mut limits.max_bind_groups),
        ("maxStorageBuffersPerShaderStage", &mut limits.max_storage_buffers_per_shader_stage),
        ("maxUniformBuffersPerShaderStage", &mut limits.max_uniform_buffers_per_shader_stage),
        ("maxComputeWorkgroupStorageSize", &mut limits.max_compute_workgroup_storage_size),
        ("maxComputeInvocationsPerWorkgroup", &mut limits.max_compute_invocations_per_workgroup),
        ("maxComputeWorkgroupSizeX", &mut limits.max_compute_workgroup_size_x),
        ("maxComputeWorkgroupSizeY", &mut limits.max_compute_workgroup_size_y),
        ("maxComputeWorkgroupSizeZ", &mut limits.max_compute_workgroup_size_z),
    ] {
        *limit = about.limits.get(name).and_then(|it| u32::try_from(*it).ok()).unwrap_or(*limit);
    }
    limits
}

#[derive(Debug)]
struct Page {
    link: Arc<Mutex<Link>>,
    browser: String,
    objects: AtomicU64,
}

/// Something in the page, which lives as long as this does.
#[derive(Debug)]
struct Object {
    id: u64,
    link: Arc<Mutex<Link>>,
}

impl Drop for Object {
    fn drop(&mut self) {
        let _ = locked(&self.link).tell(&json!({ "op": "drop", "id": self.id }), None);
    }
}

#[derive(Debug)]
struct Buffer {
    object: Object,
    /// Of one that is mapped only for writing. The device cannot have changed it while that may
    /// happen, so its bytes need not be fetched.
    copy: Option<Mutex<Vec<u8>>>,
}

#[derive(Debug)]
struct Pipeline {
    object: Object,
    /// Its layout has these and no others.
    used: Vec<naga::ResourceBinding>,
}

impl Page {
    fn new_object(&self) -> Object {
        Object { id: self.objects.fetch_add(1, Ordering::Relaxed), link: self.link.clone() }
    }

    fn tell(&self, request: &Value) -> Result<(), Trouble> {
        locked(&self.link).tell(request, None)
    }
}

impl Engine for Page {
    type Buffer = Arc<Buffer>;
    type Pipeline = Pipeline;

    fn create_buffer(&self, about: &wgpu::BufferDescriptor<'_>) -> Result<Arc<Buffer>, Trouble> {
        let is_read = about.usage.contains(BufferUsages::MAP_READ);
        let is_mapped = about.mapped_at_creation || about.usage.contains(BufferUsages::MAP_WRITE);
        let copy = (is_mapped && !is_read).then(|| bytemuck::try_zeroed_vec(about.size as usize));
        let copy = copy.transpose().map_err(|()| Trouble::OutOfMemory)?.map(Mutex::new);
        // The page fills every buffer through the queue.
        let usage = (about.usage - BufferUsages::MAP_WRITE) | BufferUsages::COPY_DST;
        let object = self.new_object();
        self.tell(
            &json!({ "op": "buffer", "id": object.id, "size": about.size, "usage": usage.buffer_usages_webgpu.bits() }),
        )?;
        Ok(Arc::new(Buffer { object, copy }))
    }

    fn create_timestamps(&self, count: u32) -> Result<Arc<Buffer>, Trouble> {
        let object = self.new_object();
        self.tell(&json!({ "op": "timestamps", "id": object.id, "count": count }))?;
        Ok(Arc::new(Buffer { object, copy: None }))
    }

    fn create_pipeline(&self, source: &PipelineSource<'_>) -> Result<Pipeline, Trouble> {
        let (used, has_subgroups) = reflect(source).ok_or_else(|| self.refuse("this shader"))?;
        let (object, constants) = (self.new_object(), source.options.constants.iter().copied());
        let constants: BTreeMap<&str, f64> = constants.collect();
        let request = json!({ "op": "pipeline", "id": object.id, "entryPoint": source.entry, "constants": constants });
        // It is let go before `object` can be dropped.
        let mut link = locked(&self.link);
        if let Some(Remark { tone: Tone::Error, message, place }) =
            compile(&mut link, source.label, source.wgsl, has_subgroups)?
        {
            let place = place.map_or(source.label.into(), |it| format!("{}:{}", it.file, it.line));
            return Err(Trouble::Refused(format!("{} rejects {place}: {message}", self.browser)));
        }
        link.ask::<()>(&request)?;
        Ok(Pipeline { object, used })
    }

    fn write(&self, buffer: &Arc<Buffer>, offset: u64, bytes: &[u8]) -> Result<(), Trouble> {
        if let Some(copy) = &buffer.copy {
            locked(copy)[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        let request = json!({ "op": "write", "id": buffer.object.id, "offset": offset });
        locked(&self.link).tell(&request, Some(bytes))
    }

    fn read(
        &self,
        buffer: &Arc<Buffer>,
        Range { start, end }: Range<u64>,
    ) -> Result<Vec<u8>, Trouble> {
        if let Some(copy) = &buffer.copy {
            return Ok(locked(copy)[start as usize..end as usize].to_vec());
        }
        let request =
            json!({ "op": "read", "id": buffer.object.id, "offset": start, "size": end - start });
        let ((), bytes) = locked(&self.link).ask_with_bytes(&request)?;
        Ok(bytes.into())
    }

    fn submit(&self, commands: &[Command<Self>]) -> Result<(), Trouble> {
        let commands: Vec<Value> = commands.iter().map(spell).collect();
        self.tell(&json!({ "op": "submit", "commands": commands }))
    }

    fn finish(&self) -> Result<(), Trouble> {
        locked(&self.link).wait()
    }

    fn refuse(&self, what: &str) -> Trouble {
        Trouble::Refused(format!("the browser backend cannot run {what}"))
    }
}

/// What the entry point binds, and whether the module uses subgroups.
fn reflect(source: &PipelineSource<'_>) -> Option<(Vec<naga::ResourceBinding>, bool)> {
    let module = naga::front::wgsl::parse_str(source.wgsl).ok()?;
    let validate = |offered| Validator::new(ValidationFlags::all(), offered).validate(&module).ok();
    let plain = validate(Capabilities::all() - Capabilities::SUBGROUP);
    let has_subgroups = plain.is_none();
    let info = plain.or_else(|| validate(Capabilities::all()))?;
    let is_meant = |entry: &naga::EntryPoint| {
        entry.stage == naga::ShaderStage::Compute
            && source.entry.is_none_or(|name| name == entry.name)
    };
    let uses = info.get_entry_point(module.entry_points.iter().position(is_meant)?);
    let used = module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty());
    Some((used.filter_map(|(_, global)| global.binding).collect(), has_subgroups))
}

fn spell(command: &Command<Page>) -> Value {
    let region = |Region { buffer, bytes }: &Region<Arc<Buffer>>| {
        json!([buffer.object.id, bytes.start, bytes.end - bytes.start])
    };
    match command {
        Command::Clear(to) => json!({ "op": "clear", "to": region(to) }),
        Command::Copy { from, to } => {
            json!({ "op": "copy", "from": region(from), "to": region(to) })
        }
        Command::Pass(None) => json!({ "op": "pass" }),
        Command::Pass(Some(Timestamps { set, start, end })) => {
            json!({ "op": "pass", "set": set.object.id, "start": start, "end": end })
        }
        Command::Resolve { set, queries, to } => {
            json!({ "op": "resolve", "set": set.object.id, "start": queries.start, "end": queries.end, "to": region(to) })
        }
        Command::Dispatch(Dispatch { pipeline, bindings, immediates, workgroups }) => {
            let used = bindings.iter().filter(|(place, _)| pipeline.used.contains(place));
            let bindings: Vec<_> =
                used.map(|(place, to)| (place.group, place.binding, region(to))).collect();
            let (counts, indirect) = match workgroups {
                Workgroups::Direct(counts) => (Some(counts), None),
                Workgroups::Indirect(from) => (None, Some(region(from))),
            };
            json!({ "op": "dispatch", "pipeline": pipeline.object.id, "bindings": bindings, "immediates": immediates, "counts": counts, "from": indirect })
        }
    }
}
