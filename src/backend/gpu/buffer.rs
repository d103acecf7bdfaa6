//! Transfers, which threads share so that large operands take little of a run's time.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;
use wgpu::BufferUsages;

use super::Gpu;
use crate::backend::JobError;

/// Transfers go this much at a time through staging buffers that are kept, since making one takes
/// longer than copying through it.
const CHUNK: usize = 1 << 26;
/// What one thread copies at a time.
const STRETCH: usize = 1 << 20;

impl Gpu {
    /// A kept buffer of at least `bytes`.
    fn staging(&self, usage: BufferUsages, bytes: usize) -> wgpu::Buffer {
        let size = bytes.next_power_of_two().max(256) as u64;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let mut kept = self.staging.borrow_mut();
        kept.entry((usage, size))
            .or_insert_with(|| self.device().create_buffer(&descriptor))
            .clone()
    }

    /// A mapping that fails shows up later, as a range that cannot be had.
    fn map(&self, staging: &wgpu::Buffer, mode: wgpu::MapMode) -> Result<(), JobError> {
        staging.map_async(mode, .., |_| {});
        // After an error it is left mapped, which would fail every later case.
        self.wait().inspect_err(|_| self.staging.borrow_mut().clear())
    }

    fn copy(&self, from: (&wgpu::Buffer, usize), to: (&wgpu::Buffer, usize), bytes: usize) {
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(from.0, from.1 as u64, to.0, to.1 as u64, bytes as u64);
        self.queue().submit([encoder.finish()]);
    }

    /// Returns once the bytes are on the device.
    pub(super) fn write(&self, buffer: &wgpu::Buffer, bytes: &[u8]) -> Result<(), JobError> {
        self.flush();
        if bytes.len() <= STRETCH {
            self.queue().write_buffer(buffer, 0, bytes);
            self.queue().submit([]);
            return self.wait();
        }
        let staging = self.staging(BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC, CHUNK);
        for (index, chunk) in bytes.chunks(CHUNK).enumerate() {
            self.map(&staging, wgpu::MapMode::Write)?;
            let view =
                |at: usize, len: usize| staging.get_mapped_range_mut(at as u64..(at + len) as u64);
            let copied = chunk.par_chunks(STRETCH).enumerate().try_for_each(|(at, stretch)| {
                view(at * STRETCH, stretch.len()).map(|mut view| view.copy_from_slice(stretch))
            });
            copied.map_err(|error| JobError::DeviceLost(error.to_string()))?;
            staging.unmap();
            self.copy((&staging, 0), (buffer, index * CHUNK), chunk.len());
        }
        self.wait()
    }

    pub(super) fn read<V: Pod>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: Range<usize>,
    ) -> Result<Vec<V>, JobError> {
        let mut values = bytemuck::zeroed_vec::<V>(bytes.len() / size_of::<V>());
        for (index, chunk) in
            bytemuck::cast_slice_mut::<V, u8>(&mut values).chunks_mut(CHUNK).enumerate()
        {
            let staging =
                self.staging(BufferUsages::MAP_READ | BufferUsages::COPY_DST, chunk.len());
            self.copy((buffer, bytes.start + index * CHUNK), (&staging, 0), chunk.len());
            self.read_staged(&staging, chunk)?;
        }
        Ok(values)
    }

    /// Waits for a mappable buffer and copies its first bytes out.
    fn read_staged(&self, staging: &wgpu::Buffer, out: &mut [u8]) -> Result<(), JobError> {
        self.map(staging, wgpu::MapMode::Read)?;
        let view = staging
            .get_mapped_range(..out.len() as u64)
            .map_err(|e| JobError::DeviceLost(e.to_string()))?;
        match out.len() <= STRETCH {
            true => out.copy_from_slice(&view),
            false => out
                .par_chunks_mut(STRETCH)
                .zip(view.par_chunks(STRETCH))
                .for_each(|(to, from)| to.copy_from_slice(from)),
        }
        drop(view);
        staging.unmap();
        // A browser's bytes are fetched only now, and it may have gone.
        self.reported(Ok::<_, JobError>(()))
    }
}
