//! The queue, which hands work to the engine as it is submitted.

use std::sync::Arc;

use wgpu::WriteOnly;
use wgpu::custom::*;

use super::buffer::Buffer;
use super::encoder::Finished;
use super::{Engine, Shared, locked, ours};

#[derive(Debug)]
pub(super) struct Queue<E>(pub Arc<Shared<E>>);

impl<E: Engine> QueueInterface for Queue<E> {
    fn write_buffer(&self, buffer: &DispatchBuffer, offset: u64, bytes: &[u8]) {
        let (shared, buffer) = (&self.0, Buffer::<E>::of(buffer));
        let ((), is_valid) =
            shared.validate(|_| shared.twin_queue.write_buffer(&buffer.twin, offset, bytes));
        if let Some(held) = buffer.held.as_ref().filter(|_| is_valid) {
            shared.granted(shared.engine.write(held, offset, bytes));
        }
    }

    fn create_staging_buffer(&self, size: wgpu::BufferSize) -> Option<DispatchQueueWriteBuffer> {
        Some(DispatchQueueWriteBuffer::custom(Staged(vec![0; size.get() as usize])))
    }

    fn validate_write_buffer(
        &self,
        buffer: &DispatchBuffer,
        offset: u64,
        size: wgpu::BufferSize,
    ) -> Option<()> {
        let twin = &Buffer::<E>::of(buffer).twin;
        self.0.validate(|_| self.0.twin_queue.write_buffer_with(twin, offset, size).map(drop)).0
    }

    fn write_staging_buffer(
        &self,
        buffer: &DispatchBuffer,
        offset: u64,
        staged: DispatchQueueWriteBuffer,
    ) {
        self.write_buffer(buffer, offset, &ours::<Staged>(staged.as_custom()).0);
    }

    fn submit(&self, buffers: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> Option<u64> {
        let take = |buffer: DispatchCommandBuffer| {
            locked(&ours::<Finished<E>>(buffer.as_custom()).0).take()
        };
        let (twins, lists): (Vec<_>, Vec<_>) = buffers.filter_map(take).unzip();
        let (_, is_valid) = self.0.validate(|_| self.0.twin_queue.submit(twins));
        let commands: Vec<_> = lists.into_iter().flatten().collect();
        is_valid.then(|| self.0.granted(self.0.engine.submit(&commands)));
        // A wait is always for everything, so no submission needs a number of its own.
        Some(0)
    }

    fn get_timestamp_period(&self) -> f32 {
        1.0
    }

    fn on_submitted_work_done(&self, callback: BoxSubmittedWorkDoneCallback) {
        self.0.twin_queue.on_submitted_work_done(callback);
    }

    fn write_texture(
        &self,
        _: wgpu::TexelCopyTextureInfo<'_>,
        _: &[u8],
        _: wgpu::TexelCopyBufferLayout,
        _: wgpu::Extent3d,
    ) {
        self.0.refuse("textures");
    }

    fn compact_blas(&self, _: &DispatchBlas) -> (Option<u64>, DispatchBlas) {
        self.0.refuse_for_good("ray tracing")
    }

    fn present(&self, _: &DispatchSurfaceOutputDetail) {
        self.0.refuse("rendering");
    }
}

#[derive(Debug)]
struct Staged(Vec<u8>);

impl QueueWriteBufferInterface for Staged {
    fn len(&self) -> usize {
        self.0.len()
    }

    unsafe fn write_slice(&mut self) -> WriteOnly<'_, [u8]> {
        WriteOnly::from_mut(&mut self.0[..])
    }
}
