//! The device, which makes every other object.

use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;

use wgpu::custom::*;

use super::buffer::Buffer;
use super::encoder::Encoder;
use super::errors::tell_of_loss;
use super::objects::{
    BindGroup, BindGroupLayout, Pipeline, PipelineLayout, QuerySet, ShaderModule,
};
use super::queue::Queue;
use super::refused::{Refused, RefusedTexture};
use super::{Engine, Shared, Trouble, locked};

#[derive(Debug)]
pub(super) struct Device<E>(pub Arc<Shared<E>>);

impl<E: Engine> Device<E> {
    fn refused(&self, what: &str) -> Refused {
        self.0.refuse(what);
        Refused
    }
}

impl<E: Engine> DeviceInterface for Device<E> {
    fn features(&self) -> wgpu::Features {
        self.0.twin.features()
    }

    fn limits(&self) -> wgpu::Limits {
        self.0.twin.limits()
    }

    fn is_surface_supported(&self, _: &DispatchSurface) -> bool {
        false
    }

    fn adapter_info(&self) -> wgpu::AdapterInfo {
        self.0.about.clone()
    }

    fn queue(&self) -> DispatchQueue {
        DispatchQueue::custom(Queue(self.0.clone()))
    }

    fn create_shader_module(
        &self,
        descriptor: wgpu::ShaderModuleDescriptor<'_>,
        _: wgpu::ShaderRuntimeChecks,
    ) -> DispatchShaderModule {
        DispatchShaderModule::custom(ShaderModule::new(&self.0, descriptor))
    }

    fn create_bind_group_layout(
        &self,
        descriptor: &wgpu::BindGroupLayoutDescriptor<'_>,
    ) -> DispatchBindGroupLayout {
        DispatchBindGroupLayout::custom(BindGroupLayout::new(&self.0, descriptor))
    }

    fn create_bind_group(&self, descriptor: &wgpu::BindGroupDescriptor<'_>) -> DispatchBindGroup {
        DispatchBindGroup::custom(BindGroup::new(&self.0, descriptor))
    }

    fn create_pipeline_layout(
        &self,
        descriptor: &wgpu::PipelineLayoutDescriptor<'_>,
    ) -> DispatchPipelineLayout {
        DispatchPipelineLayout::custom(PipelineLayout::new(&self.0, descriptor))
    }

    fn create_compute_pipeline(
        &self,
        descriptor: &wgpu::ComputePipelineDescriptor<'_>,
    ) -> DispatchComputePipeline {
        DispatchComputePipeline::custom(Pipeline::new(&self.0, descriptor))
    }

    fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> DispatchBuffer {
        DispatchBuffer::custom(Buffer::new(&self.0, descriptor))
    }

    fn create_command_encoder(
        &self,
        descriptor: &wgpu::CommandEncoderDescriptor<'_>,
    ) -> DispatchCommandEncoder {
        DispatchCommandEncoder::custom(Encoder::new(&self.0, descriptor))
    }

    fn set_device_lost_callback(&self, callback: BoxDeviceLostCallback) {
        let on_loss = self.0.errors.on_loss.clone();
        *locked(&on_loss) = Some(callback);
        self.0.twin.set_device_lost_callback(move |reason, message| {
            tell_of_loss(&on_loss, reason, message)
        });
    }

    fn on_uncaptured_error(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        *locked(&self.0.errors.handler) = Some(handler);
    }

    fn push_error_scope(&self, filter: wgpu::ErrorFilter) -> u32 {
        self.0.errors.push_scope(filter);
        0
    }

    fn pop_error_scope(&self, _: u32) -> Pin<Box<dyn PopErrorScopeFuture>> {
        Box::pin(ready(self.0.errors.pop_scope()))
    }

    /// An engine cannot be asked how far it is, so every poll waits for all the work.
    fn poll(&self, _: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError> {
        let outcome = self.0.engine.finish();
        let is_lost = matches!(outcome, Err(Trouble::Lost(_)));
        self.0.granted(outcome);
        match is_lost {
            true => Err(wgpu::PollError::Timeout),
            false => self.0.twin.poll(wgpu::PollType::wait_indefinitely()),
        }
    }

    fn destroy(&self) {
        self.0.twin.destroy();
    }

    unsafe fn start_graphics_debugger_capture(&self) {}

    unsafe fn stop_graphics_debugger_capture(&self) {}

    fn get_internal_counters(&self) -> wgpu::InternalCounters {
        Default::default()
    }

    fn generate_allocator_report(&self) -> Option<wgpu::AllocatorReport> {
        None
    }

    fn create_texture(&self, descriptor: &wgpu::TextureDescriptor<'_>) -> DispatchTexture {
        self.0.refuse("textures");
        DispatchTexture::custom(RefusedTexture(
            descriptor.map_label_and_view_formats(|_| (), |_| ()),
        ))
    }

    fn create_sampler(&self, _: &wgpu::SamplerDescriptor<'_>) -> DispatchSampler {
        DispatchSampler::custom(self.refused("texture samplers"))
    }

    fn create_render_pipeline(
        &self,
        _: &wgpu::RenderPipelineDescriptor<'_>,
    ) -> DispatchRenderPipeline {
        DispatchRenderPipeline::custom(self.refused("rendering"))
    }

    fn create_mesh_pipeline(&self, _: &wgpu::MeshPipelineDescriptor<'_>) -> DispatchRenderPipeline {
        DispatchRenderPipeline::custom(self.refused("rendering"))
    }

    fn create_query_set(&self, descriptor: &wgpu::QuerySetDescriptor<'_>) -> DispatchQuerySet {
        let held = match descriptor.ty {
            wgpu::QueryType::Timestamp => self.0.engine.create_timestamps(descriptor.count),
            _ => Err(self.0.engine.refuse("queries")),
        };
        let twin = |held| (self.0.validate(|twin| twin.create_query_set(descriptor)).0, held);
        DispatchQuerySet::custom(QuerySet::<E> { made: self.0.granted(held).map(twin) })
    }

    unsafe fn create_pipeline_cache(
        &self,
        _: &wgpu::PipelineCacheDescriptor<'_>,
    ) -> DispatchPipelineCache {
        DispatchPipelineCache::custom(self.refused("pipeline caches"))
    }

    unsafe fn create_shader_module_passthrough(
        &self,
        _: &wgpu::ShaderModuleDescriptorPassthrough<'_>,
    ) -> DispatchShaderModule {
        self.0.refuse_for_good("shaders that are not WGSL")
    }

    fn create_render_bundle_encoder(
        &self,
        _: &wgpu::RenderBundleEncoderDescriptor<'_>,
    ) -> DispatchRenderBundleEncoder {
        self.0.refuse_for_good("rendering")
    }

    fn create_external_texture(
        &self,
        _: &wgpu::ExternalTextureDescriptor<'_>,
        _: &[&wgpu::TextureView],
    ) -> DispatchExternalTexture {
        self.0.refuse_for_good("textures")
    }

    fn create_ray_tracing_pipeline(
        &self,
        _: &wgpu::RayTracingPipelineDescriptor<'_>,
    ) -> DispatchRayTracingPipeline {
        self.0.refuse_for_good("ray tracing")
    }

    fn create_blas(
        &self,
        _: &wgpu::CreateBlasDescriptor<'_>,
        _: wgpu::BlasGeometrySizeDescriptors,
    ) -> (Option<u64>, DispatchBlas) {
        self.0.refuse_for_good("ray tracing")
    }

    fn create_tlas(&self, _: &wgpu::CreateTlasDescriptor<'_>) -> DispatchTlas {
        self.0.refuse_for_good("ray tracing")
    }
}
