//! Storage buffers and transfers.

use std::ops::Range;

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Gpu, within_limit};
use crate::backend::Fault;

/// Buffers are padded to this, and never empty, so that a shader may load a whole `vec4<f64>`
/// at the last element and an empty operand can still be bound.
const PADDING: usize = 32;

/// Sizes are read back within timed jobs, so reads up to this long share one staging buffer.
const SMALL_READ: u64 = 256;

impl Gpu {
    /// A zeroed storage buffer of at least `bytes`. `name` is for the message if it is too large.
    pub(super) fn storage(&self, name: &str, bytes: usize) -> Result<wgpu::Buffer, Fault> {
        let size = bytes.max(1).next_multiple_of(PADDING) as u64;
        let what = format!("buffer `{name}`, in bytes,");
        let binding_limit = self.limits.max_storage_buffer_binding_size;
        within_limit(&what, size, "max_storage_buffer_binding_size", binding_limit)?;
        within_limit(&what, size, "max_buffer_size", self.limits.max_buffer_size)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = self.buffer(size, usage);
        self.take_fault()?;
        Ok(buffer)
    }

    pub(super) fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// Returns once the bytes are on the device.
    pub(super) fn write(
        &self,
        buffer: &wgpu::Buffer,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        self.queue.write_buffer(buffer, offset as u64, bytes);
        self.queue.submit([]);
        self.wait()
    }

    pub(super) fn read<V: Pod>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: Range<usize>,
    ) -> Result<Vec<V>, Fault> {
        if bytes.is_empty() {
            return Ok(Vec::new());
        }
        let size = bytes.len() as u64;
        let new_staging = |size| self.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let staging = match size <= SMALL_READ {
            true => self.small_staging.get_or_init(|| new_staging(SMALL_READ)).clone(),
            false => new_staging(size),
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, bytes.start as u64, &staging, 0, size);
        self.queue.submit([encoder.finish()]);
        self.read_staged(&staging, size)
    }

    /// Waits for a mappable buffer and copies its first `size` bytes out.
    pub(super) fn read_staged<V: Pod>(
        &self,
        staging: &wgpu::Buffer,
        size: u64,
    ) -> Result<Vec<V>, Fault> {
        // A mapping that fails shows up below, as a range that cannot be had.
        staging.map_async(wgpu::MapMode::Read, .., |_| {});
        self.wait()?;
        let view =
            staging.get_mapped_range(..size).map_err(|e| Fault::DeviceLost(e.to_string()))?;
        let values = bytemuck::pod_collect_to_vec(&view[..]);
        drop(view);
        staging.unmap();
        Ok(values)
    }
}
