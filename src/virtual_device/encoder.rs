//! Command encoders and compute passes, which turn wgpu's calls into a list of commands.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use wgpu::custom::*;
use wgpu::wgt::{BufferTransition, TextureTransition};

use super::buffer::Buffer;
use super::objects::{BindGroup, Pipeline, QuerySet};
use super::{Command, Dispatch, Engine, Region, Shared, Timestamps, Workgroups, locked, ours};

#[derive(Debug)]
pub(super) struct Encoder<E: Engine> {
    shared: Arc<Shared<E>>,
    /// `None` once it is finished.
    twin: Mutex<Option<wgpu::CommandEncoder>>,
    commands: Arc<Mutex<Vec<Command<E>>>>,
}

/// A command buffer, until it is submitted.
#[derive(Debug)]
pub(super) struct Finished<E: Engine>(pub Mutex<Option<(wgpu::CommandBuffer, Vec<Command<E>>)>>);

impl<E: Engine> CommandBufferInterface for Finished<E> {}

impl<E: Engine> Encoder<E> {
    pub fn new(shared: &Arc<Shared<E>>, descriptor: &wgpu::CommandEncoderDescriptor<'_>) -> Self {
        let twin = Mutex::new(Some(shared.twin.create_command_encoder(descriptor)));
        Self { shared: shared.clone(), twin, commands: Arc::default() }
    }

    /// wgpu holds back what it finds wrong here until the encoder is finished.
    fn on_twin<V>(&self, call: impl FnOnce(&mut wgpu::CommandEncoder) -> V) -> V {
        call(locked(&self.twin).as_mut().expect("wgpu consumes an encoder that is finished"))
    }
}

impl<E: Engine> CommandEncoderInterface for Encoder<E> {
    fn copy_buffer_to_buffer(
        &self,
        from: &DispatchBuffer,
        from_offset: u64,
        to: &DispatchBuffer,
        to_offset: u64,
        size: Option<u64>,
    ) {
        let (from, to) = (Buffer::<E>::of(from), Buffer::<E>::of(to));
        self.on_twin(|twin| {
            twin.copy_buffer_to_buffer(&from.twin, from_offset, &to.twin, to_offset, size)
        });
        let size = size.or(Some(from.size().saturating_sub(from_offset)));
        let regions = from.region(from_offset, size).zip(to.region(to_offset, size));
        locked(&self.commands).extend(regions.map(|(from, to)| Command::Copy { from, to }));
    }

    fn clear_buffer(&self, buffer: &DispatchBuffer, offset: u64, size: Option<u64>) {
        let buffer = Buffer::<E>::of(buffer);
        self.on_twin(|twin| twin.clear_buffer(&buffer.twin, offset, size));
        locked(&self.commands).extend(buffer.region(offset, size).map(Command::Clear));
    }

    fn begin_compute_pass(&self, about: &wgpu::ComputePassDescriptor<'_>) -> DispatchComputePass {
        let timed = about.timestamp_writes.as_ref().and_then(|writes| {
            let (twin, held) = ours::<QuerySet<E>>(writes.query_set.as_custom()).made.as_ref()?;
            let (start, end) =
                (writes.beginning_of_pass_write_index, writes.end_of_pass_write_index);
            let twin = wgpu::ComputePassTimestampWrites { query_set: twin, ..*writes };
            Some((twin, Timestamps { set: held.clone(), start, end }))
        });
        let (timestamp_writes, timestamps) = timed.unzip();
        locked(&self.commands).push(Command::Pass(timestamps));
        let about = wgpu::ComputePassDescriptor { label: about.label, timestamp_writes };
        DispatchComputePass::custom(Pass {
            shared: self.shared.clone(),
            twin: self.on_twin(|twin| twin.begin_compute_pass(&about).forget_lifetime()),
            commands: self.commands.clone(),
            pipeline: None,
            groups: BTreeMap::new(),
            immediates: Vec::new(),
        })
    }

    fn finish(&mut self) -> DispatchCommandBuffer {
        let finish = |twin: wgpu::CommandEncoder| self.shared.validate(|_| twin.finish()).0;
        let commands = std::mem::take(&mut *locked(&self.commands));
        let twin = locked(&self.twin).take().map(finish);
        DispatchCommandBuffer::custom(Finished(Mutex::new(twin.map(|twin| (twin, commands)))))
    }

    fn insert_debug_marker(&self, _: &str) {}

    fn push_debug_group(&self, _: &str) {}

    fn pop_debug_group(&self) {}

    fn transition_resources<'a>(
        &mut self,
        _: &mut dyn Iterator<Item = BufferTransition<&'a DispatchBuffer>>,
        _: &mut dyn Iterator<Item = TextureTransition<&'a DispatchTexture>>,
    ) {
    }

    fn write_timestamp(&self, _: &DispatchQuerySet, _: u32) {
        self.shared.refuse("queries");
    }

    fn resolve_query_set(
        &self,
        set: &DispatchQuerySet,
        first: u32,
        count: u32,
        to: &DispatchBuffer,
        offset: u64,
    ) {
        let Some((twin_set, set)) = ours::<QuerySet<E>>(set.as_custom()).made.clone() else {
            return;
        };
        let (queries, to) = (first..first.saturating_add(count), Buffer::<E>::of(to));
        self.on_twin(|twin| twin.resolve_query_set(&twin_set, queries.clone(), &to.twin, offset));
        let resolve = |to| Command::Resolve { set, queries, to };
        locked(&self.commands).extend(to.region(offset, None).map(resolve));
    }

    fn copy_buffer_to_texture(
        &self,
        _: wgpu::TexelCopyBufferInfo<'_>,
        _: wgpu::TexelCopyTextureInfo<'_>,
        _: wgpu::Extent3d,
    ) {
        self.shared.refuse("textures");
    }

    fn copy_texture_to_buffer(
        &self,
        _: wgpu::TexelCopyTextureInfo<'_>,
        _: wgpu::TexelCopyBufferInfo<'_>,
        _: wgpu::Extent3d,
    ) {
        self.shared.refuse("textures");
    }

    fn copy_texture_to_texture(
        &self,
        _: wgpu::TexelCopyTextureInfo<'_>,
        _: wgpu::TexelCopyTextureInfo<'_>,
        _: wgpu::Extent3d,
    ) {
        self.shared.refuse("textures");
    }

    fn clear_texture(&self, _: &DispatchTexture, _: &wgpu::ImageSubresourceRange) {
        self.shared.refuse("textures");
    }

    fn begin_render_pass(&self, _: &wgpu::RenderPassDescriptor<'_>) -> DispatchRenderPass {
        self.shared.refuse_for_good("rendering")
    }

    fn begin_ray_tracing_pass(
        &self,
        _: &wgpu::RayTracingPassDescriptor<'_>,
    ) -> DispatchRayTracingPass {
        self.shared.refuse_for_good("ray tracing")
    }

    fn mark_acceleration_structures_built<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a wgpu::Blas>,
        _: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        self.shared.refuse("ray tracing");
    }

    fn build_acceleration_structures<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a wgpu::BlasBuildEntry<'a>>,
        _: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        self.shared.refuse("ray tracing");
    }
}

/// A bind group's buffers, by binding.
type Group<B> = Vec<(u32, Region<B>)>;

#[derive(Debug)]
struct Pass<E: Engine> {
    shared: Arc<Shared<E>>,
    twin: wgpu::ComputePass<'static>,
    commands: Arc<Mutex<Vec<Command<E>>>>,
    pipeline: Option<Arc<E::Pipeline>>,
    groups: BTreeMap<u32, Group<E::Buffer>>,
    immediates: Vec<u8>,
}

impl<E: Engine> Pass<E> {
    fn dispatch(&self, workgroups: Option<Workgroups<E::Buffer>>) {
        let Some((pipeline, workgroups)) = self.pipeline.clone().zip(workgroups) else { return };
        let mut bindings = Vec::new();
        for (&group, regions) in &self.groups {
            let place = |(binding, region)| (naga::ResourceBinding { group, binding }, region);
            bindings.extend(regions.iter().cloned().map(place));
        }
        let dispatch =
            Dispatch { pipeline, bindings, immediates: self.immediates.clone(), workgroups };
        locked(&self.commands).push(Command::Dispatch(dispatch));
    }
}

/// The trait asks for this. Dropping the twin ends the pass.
impl<E: Engine> Drop for Pass<E> {
    fn drop(&mut self) {}
}

impl<E: Engine> ComputePassInterface for Pass<E> {
    fn set_pipeline(&mut self, pipeline: &DispatchComputePipeline) {
        let pipeline: &Pipeline<E> = ours(pipeline.as_custom());
        self.twin.set_pipeline(&pipeline.twin);
        self.pipeline.clone_from(&pipeline.held);
    }

    fn set_bind_group(&mut self, index: u32, group: Option<&DispatchBindGroup>, offsets: &[u32]) {
        let group: Option<&BindGroup<E>> = group.map(|group| ours(group.as_custom()));
        self.twin.set_bind_group(index, group.map(|group| &group.twin), offsets);
        self.groups.insert(index, group.map_or(Vec::new(), |group| group.regions(offsets)));
    }

    fn set_immediates(&mut self, offset: u32, bytes: &[u8]) {
        self.twin.set_immediates(offset, bytes);
        self.immediates.resize(self.shared.twin.limits().max_immediate_size as usize, 0);
        if let Some(place) = self.immediates.get_mut(offset as usize..offset as usize + bytes.len())
        {
            place.copy_from_slice(bytes);
        }
    }

    fn dispatch_workgroups(&mut self, x: u32, y: u32, z: u32) {
        self.twin.dispatch_workgroups(x, y, z);
        self.dispatch(Some(Workgroups::Direct([x, y, z])));
    }

    fn dispatch_workgroups_indirect(&mut self, buffer: &DispatchBuffer, offset: u64) {
        let buffer = Buffer::<E>::of(buffer);
        self.twin.dispatch_workgroups_indirect(&buffer.twin, offset);
        let counts = buffer.region(offset, Some(size_of::<[u32; 3]>() as u64));
        self.dispatch(counts.map(Workgroups::Indirect));
    }

    fn insert_debug_marker(&mut self, _: &str) {}

    fn push_debug_group(&mut self, _: &str) {}

    fn pop_debug_group(&mut self) {}

    fn transition_resources<'a>(
        &mut self,
        _: &mut dyn Iterator<Item = BufferTransition<&'a DispatchBuffer>>,
        _: &mut dyn Iterator<Item = TextureTransition<&'a DispatchTextureView>>,
    ) {
    }

    fn write_timestamp(&mut self, _: &DispatchQuerySet, _: u32) {
        self.shared.refuse("queries");
    }

    fn begin_pipeline_statistics_query(&mut self, _: &DispatchQuerySet, _: u32) {
        self.shared.refuse("queries");
    }

    fn end_pipeline_statistics_query(&mut self) {}
}
