//! Buffers. The twin keeps track of what is mapped, and a mapped range is a copy of the engine's bytes.

use std::ops::Range;
use std::sync::Arc;

use wgpu::WriteOnly;
use wgpu::custom::{
    BufferInterface, BufferMapCallback, BufferMappedRangeInterface, DispatchBuffer,
    DispatchBufferMappedRange,
};

use super::{Engine, Region, Shared, ours};

#[derive(Debug)]
pub(super) struct Buffer<E: Engine> {
    shared: Arc<Shared<E>>,
    pub twin: wgpu::Buffer,
    /// `None` if it could not be made.
    pub held: Option<E::Buffer>,
}

impl<E: Engine> Buffer<E> {
    pub fn new(shared: &Arc<Shared<E>>, descriptor: &wgpu::BufferDescriptor<'_>) -> Self {
        let (twin, is_valid) = shared.validate(|twin| twin.create_buffer(descriptor));
        let create = || shared.engine.create_buffer(descriptor);
        let held = is_valid.then(create).and_then(|made| shared.granted(made));
        if is_valid && held.is_none() {
            // Every use of it is now an error.
            twin.destroy();
        }
        Self { shared: shared.clone(), twin, held }
    }

    pub fn of(buffer: &DispatchBuffer) -> &Self {
        ours(buffer.as_custom())
    }

    /// With no `size`, it runs to the end. Whether it is within the buffer is for the twin to say.
    pub fn region(&self, offset: u64, size: Option<u64>) -> Option<Region<E::Buffer>> {
        let end = size.map_or(self.twin.size(), |size| offset.saturating_add(size));
        Some(Region { buffer: self.held.clone()?, bytes: offset..end })
    }
}

impl<E: Engine> BufferInterface for Buffer<E> {
    fn map_async(&self, mode: wgpu::MapMode, range: Range<u64>, callback: BufferMapCallback) {
        self.shared.validate(|_| self.twin.map_async(mode, range, callback));
    }

    fn get_mapped_range(
        &self,
        range: Range<u64>,
    ) -> Result<DispatchBufferMappedRange, wgpu::MapRangeError> {
        // wgpu has already checked whether the program means to read or to write.
        let for_writing = |_| self.twin.get_mapped_range_mut(range.clone()).map(drop);
        self.twin.get_mapped_range(range.clone()).map(drop).or_else(for_writing)?;
        let (shared, held) = (self.shared.clone(), self.held.clone());
        let read = held.as_ref().map(|buffer| shared.engine.read(buffer, range.clone()));
        let zeros = || vec![0; (range.end - range.start) as usize];
        let bytes = read.and_then(|read| shared.granted(read)).unwrap_or_else(zeros);
        let view = View { shared, held, offset: range.start, bytes, is_written: false };
        Ok(DispatchBufferMappedRange::custom(view))
    }

    fn unmap(&self) {
        self.shared.validate(|_| self.twin.unmap());
    }

    fn destroy(&self) {
        self.twin.destroy();
    }

    fn size(&self) -> u64 {
        self.twin.size()
    }

    fn usage(&self) -> wgpu::BufferUsages {
        self.twin.usage()
    }
}

#[derive(Debug)]
struct View<E: Engine> {
    shared: Arc<Shared<E>>,
    held: Option<E::Buffer>,
    offset: u64,
    bytes: Vec<u8>,
    is_written: bool,
}

impl<E: Engine> BufferMappedRangeInterface for View<E> {
    unsafe fn read_slice(&self) -> &[u8] {
        &self.bytes
    }

    unsafe fn write_slice(&mut self) -> WriteOnly<'_, [u8]> {
        self.is_written = true;
        WriteOnly::from_mut(&mut self.bytes[..])
    }
}

impl<E: Engine> Drop for View<E> {
    fn drop(&mut self) {
        if let Some(buffer) = self.held.as_ref().filter(|_| self.is_written) {
            self.shared.granted(self.shared.engine.write(buffer, self.offset, &self.bytes));
        }
    }
}
