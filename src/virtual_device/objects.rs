//! Shader modules, layouts, bind groups, pipelines and query sets.

use std::pin::Pin;
use std::sync::Arc;

use wgpu::custom::{
    BindGroupInterface, BindGroupLayoutInterface, ComputePipelineInterface,
    DispatchBindGroupLayout, PipelineLayoutInterface, QuerySetInterface,
    ShaderCompilationInfoFuture, ShaderModuleInterface,
};
use wgpu::{BindingResource, BindingType, ShaderSource};

use super::buffer::Buffer;
use super::{Engine, PipelineSource, Region, Shared, ours};
use crate::kernels::engine::for_naga;

#[derive(Debug)]
pub(super) struct ShaderModule {
    twin: wgpu::ShaderModule,
    label: String,
    /// `None` if it came in another language.
    wgsl: Option<Arc<str>>,
}

impl ShaderModule {
    pub fn new<E: Engine>(
        shared: &Shared<E>,
        mut descriptor: wgpu::ShaderModuleDescriptor<'_>,
    ) -> Self {
        let label = descriptor.label.unwrap_or("shader").to_owned();
        let wgsl = match &mut descriptor.source {
            ShaderSource::Wgsl(text) => {
                *text = for_naga(text).into();
                Some(Arc::from(&**text))
            }
            _ => None,
        };
        let (twin, _) = shared.validate(|twin| twin.create_shader_module(descriptor));
        Self { twin, label, wgsl }
    }
}

impl ShaderModuleInterface for ShaderModule {
    fn get_compilation_info(&self) -> Pin<Box<dyn ShaderCompilationInfoFuture>> {
        Box::pin(std::future::ready(super::at_once(self.twin.get_compilation_info())))
    }
}

#[derive(Debug)]
pub(super) struct BindGroupLayout {
    twin: wgpu::BindGroupLayout,
    /// The bindings that take a dynamic offset, in the order of their offsets.
    dynamic: Vec<u32>,
}

impl BindGroupLayout {
    pub fn new<E: Engine>(
        shared: &Shared<E>,
        descriptor: &wgpu::BindGroupLayoutDescriptor<'_>,
    ) -> Self {
        let is_dynamic = |entry: &&wgpu::BindGroupLayoutEntry| {
            matches!(entry.ty, BindingType::Buffer { has_dynamic_offset: true, .. })
        };
        let mut dynamic: Vec<u32> =
            descriptor.entries.iter().filter(is_dynamic).map(|entry| entry.binding).collect();
        dynamic.sort_unstable();
        Self { twin: shared.validate(|twin| twin.create_bind_group_layout(descriptor)).0, dynamic }
    }
}

impl BindGroupLayoutInterface for BindGroupLayout {}

#[derive(Debug)]
pub(super) struct PipelineLayout {
    twin: wgpu::PipelineLayout,
    /// Of each group.
    dynamic: Vec<Vec<u32>>,
}

impl PipelineLayout {
    pub fn new<E: Engine>(
        shared: &Shared<E>,
        descriptor: &wgpu::PipelineLayoutDescriptor<'_>,
    ) -> Self {
        let groups = || {
            let groups = descriptor.bind_group_layouts.iter();
            groups.map(|group| group.map(|group| ours::<BindGroupLayout>(group.as_custom())))
        };
        let twins: Vec<_> = groups().map(|group| group.map(|group| &group.twin)).collect();
        let dynamic =
            groups().map(|group| group.map_or(Vec::new(), |it| it.dynamic.clone())).collect();
        let descriptor =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &twins, ..*descriptor };
        Self { twin: shared.validate(|twin| twin.create_pipeline_layout(&descriptor)).0, dynamic }
    }
}

impl PipelineLayoutInterface for PipelineLayout {}

#[derive(Debug)]
pub(super) struct BindGroup<E: Engine> {
    pub twin: wgpu::BindGroup,
    regions: Vec<(u32, Region<E::Buffer>)>,
    dynamic: Vec<u32>,
}

impl<E: Engine> BindGroup<E> {
    pub fn new(shared: &Shared<E>, descriptor: &wgpu::BindGroupDescriptor<'_>) -> Self {
        let layout: &BindGroupLayout = ours(descriptor.layout.as_custom());
        let (mut entries, mut regions) = (Vec::new(), Vec::new());
        for &wgpu::BindGroupEntry { binding, ref resource } in descriptor.entries {
            let BindingResource::Buffer(bound) = resource else {
                shared.refuse("bindings other than single buffers");
                continue;
            };
            let buffer: &Buffer<E> = ours(bound.buffer.as_custom());
            let region = buffer.region(bound.offset, bound.size.map(u64::from));
            regions.extend(region.map(|region| (binding, region)));
            let resource =
                BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffer.twin, ..*bound });
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let (label, entries) = (descriptor.label, &entries);
        let descriptor = wgpu::BindGroupDescriptor { label, layout: &layout.twin, entries };
        let (twin, _) = shared.validate(|twin| twin.create_bind_group(&descriptor));
        Self { twin, regions, dynamic: layout.dynamic.clone() }
    }

    /// By binding.
    pub fn regions(&self, offsets: &[u32]) -> Vec<(u32, Region<E::Buffer>)> {
        let mut regions = self.regions.clone();
        for (binding, Region { bytes, .. }) in &mut regions {
            let offset = self.dynamic.iter().zip(offsets).find(|(moved, _)| *moved == binding);
            let offset = offset.map_or(0, |(_, offset)| u64::from(*offset));
            *bytes = bytes.start.saturating_add(offset)..bytes.end.saturating_add(offset);
        }
        regions
    }
}

impl<E: Engine> BindGroupInterface for BindGroup<E> {}

#[derive(Debug)]
pub(super) struct Pipeline<E: Engine> {
    shared: Arc<Shared<E>>,
    pub twin: wgpu::ComputePipeline,
    /// `None` if it could not be made.
    pub held: Option<Arc<E::Pipeline>>,
    /// Of its layout, if that was given.
    dynamic: Vec<Vec<u32>>,
}

impl<E: Engine> Pipeline<E> {
    pub fn new(shared: &Arc<Shared<E>>, descriptor: &wgpu::ComputePipelineDescriptor<'_>) -> Self {
        let module: &ShaderModule = ours(descriptor.module.as_custom());
        let layout: Option<&PipelineLayout> = descriptor.layout.map(|it| ours(it.as_custom()));
        let (twin, is_valid) = shared.validate(|twin| {
            twin.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                layout: layout.map(|layout| &layout.twin),
                module: &module.twin,
                cache: None,
                ..descriptor.clone()
            })
        });
        let create = || {
            let wgsl = module.wgsl.as_ref();
            shared.engine.create_pipeline(&PipelineSource {
                label: &module.label,
                wgsl: wgsl.ok_or_else(|| shared.engine.refuse("shaders that are not WGSL"))?,
                entry: descriptor.entry_point,
                options: &descriptor.compilation_options,
            })
        };
        let held = is_valid.then(create).and_then(|made| shared.granted(made)).map(Arc::new);
        let dynamic = layout.map(|layout| layout.dynamic.clone()).unwrap_or_default();
        Self { shared: shared.clone(), twin, held, dynamic }
    }
}

impl<E: Engine> ComputePipelineInterface for Pipeline<E> {
    fn get_bind_group_layout(&self, index: u32) -> DispatchBindGroupLayout {
        let (twin, _) = self.shared.validate(|_| self.twin.get_bind_group_layout(index));
        let dynamic = self.dynamic.get(index as usize).cloned().unwrap_or_default();
        DispatchBindGroupLayout::custom(BindGroupLayout { twin, dynamic })
    }

    fn get_subgroup_size(&self) -> Option<u32> {
        None
    }
}

#[derive(Debug)]
pub(super) struct QuerySet<E: Engine> {
    /// The twin, and the engine's. `None` if it was refused.
    pub made: Option<(wgpu::QuerySet, E::Buffer)>,
}

impl<E: Engine> QuerySetInterface for QuerySet<E> {
    fn destroy(&self) {
        self.made.iter().for_each(|(twin, _)| twin.destroy());
    }

    fn ty(&self) -> wgpu::QueryType {
        wgpu::QueryType::Timestamp
    }

    fn count(&self) -> u32 {
        self.made.as_ref().map_or(0, |(twin, _)| twin.count())
    }
}
