//! One job's buffers by name, with the guards that catch its stray writes.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Instant;

use bytemuck::Pod;

use super::Gpu;
use crate::backend::JobError;
use crate::backend::guard::{GUARD_BYTE, GUARD_BYTES, overrun, tampering};
use crate::kernels::engine::{Call, Planned, Planner, Shader};
use crate::kernels::{Dispatch, Recording, Step};

enum Role<'a> {
    Input { uploaded: Cow<'a, [u8]>, is_written: Cell<bool> },
    Output,
    Scratch,
}

struct Slot<'a> {
    buffer: wgpu::Buffer,
    bytes: usize,
    role: Role<'a>,
}

pub(crate) struct Bindings<'a> {
    pub gpu: &'a Gpu,
    /// Plans the harness's own small shaders, which see these buffers by name.
    pub planner: Planner,
    slots: BTreeMap<String, Slot<'a>>,
}

impl<'a> Bindings<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self { gpu, planner: Planner::new(&gpu.context), slots: BTreeMap::new() }
    }

    fn add(
        &mut self,
        name: &str,
        buffer: wgpu::Buffer,
        bytes: usize,
        role: Role<'a>,
    ) -> wgpu::Buffer {
        self.planner.insert(name, buffer.clone());
        self.slots.insert(name.into(), Slot { buffer: buffer.clone(), bytes, role });
        buffer
    }

    pub fn input<V: Pod>(&mut self, name: &str, values: &'a [V]) -> Result<wgpu::Buffer, JobError> {
        self.upload(name, Cow::Borrowed(bytemuck::cast_slice(values)))
    }

    pub fn upload(
        &mut self,
        name: &str,
        uploaded: Cow<'a, [u8]>,
    ) -> Result<wgpu::Buffer, JobError> {
        let (start, bytes) = (Instant::now(), uploaded.len());
        let buffer = self.gpu.context.storage(name, bytes)?;
        self.gpu.write(&buffer, &uploaded)?;
        self.gpu.count_upload(start);
        Ok(self.add(name, buffer, bytes, Role::Input { uploaded, is_written: Cell::new(false) }))
    }

    /// `len` elements followed by guard words. An output of this name and size is kept as it is.
    pub fn output<V>(&mut self, name: &str, len: usize) -> Result<wgpu::Buffer, JobError> {
        let bytes = len * size_of::<V>();
        if let Some(kept) = self.slots.get(name).filter(|slot| slot.bytes == bytes) {
            return Ok(kept.buffer.clone());
        }
        let buffer = self.gpu.context.storage(name, bytes + GUARD_BYTES)?;
        self.gpu.queue().write_buffer(&buffer, bytes as u64, &[GUARD_BYTE; GUARD_BYTES]);
        Ok(self.add(name, buffer, bytes, Role::Output))
    }

    /// `len` zeros, with no guard.
    pub fn zeros<V>(&mut self, name: &str, len: usize) -> Result<(), JobError> {
        let buffer = self.planner.scratch::<V>(name, len)?;
        self.gpu
            .enqueue_recording(&self.planner.bind(&[self.planner.clear(name)], &Call::NONE)?)?;
        self.add(name, buffer, len * size_of::<V>(), Role::Scratch);
        Ok(())
    }

    fn slot(&self, name: &str) -> Result<&Slot<'a>, JobError> {
        self.slots
            .get(name)
            .ok_or_else(|| JobError::Failed(format!("no buffer is called `{name}`")))
    }

    pub fn write<V: Pod>(&self, name: &str, values: &[V]) -> Result<(), JobError> {
        self.gpu.write(&self.slot(name)?.buffer, bytemuck::cast_slice(values))
    }

    pub fn fill<V: Pod>(&self, name: &str, value: V) -> Result<(), JobError> {
        self.gpu.enqueue(&self.filling(name, value)?)?;
        self.gpu.wait()
    }

    /// The dispatch that fills a buffer with `value`, which has 4 or 8 bytes.
    pub fn filling<V: Pod>(&self, name: &str, value: V) -> Result<Vec<Dispatch>, JobError> {
        let (slot, mut pattern) = (self.slot(name)?, [0_u32; 2]);
        bytemuck::cast_slice_mut::<u32, V>(&mut pattern).fill(value);
        let (planner, words) = (Planner::new(&self.gpu.context), slot.bytes / 4);
        let numbers = [
            ("words", words as f64),
            ("even_word", pattern[0].into()),
            ("odd_word", pattern[1].into()),
        ];
        let call = Call { buffers: &[("written", &slot.buffer)], numbers: &numbers };
        let pass = planner.threads(&Shader::new("common/fill.wgsl"), words)?;
        Ok(self.dispatches(&planner.bind(&[pass], &call)?))
    }

    pub fn read_one<V: Pod>(&self, name: &str, index: usize) -> Result<V, JobError> {
        let bytes = index * size_of::<V>()..(index + 1) * size_of::<V>();
        Ok(self.gpu.read(&self.slot(name)?.buffer, bytes)?[0])
    }

    pub fn read<V: Pod>(&self, name: &str) -> Result<Vec<V>, JobError> {
        let slot = self.slot(name)?;
        self.gpu.read(&slot.buffer, 0..slot.bytes)
    }

    /// The first write found past an output or to an input.
    pub fn stray_write(&self) -> Result<Option<String>, JobError> {
        for (name, Slot { buffer, bytes, role }) in &self.slots {
            let finding = match role {
                Role::Output => overrun(name, &self.gpu.read(buffer, *bytes..bytes + GUARD_BYTES)?),
                Role::Input { uploaded, is_written } if is_written.get() => {
                    tampering(name, uploaded, &self.read(name)?)
                }
                _ => None,
            };
            if finding.is_some() {
                return Ok(finding);
            }
        }
        Ok(None)
    }

    /// One of the harness's own shaders, with enough workgroups for `threads` invocations.
    pub fn threads(&self, path: &'static str, threads: usize) -> Result<Vec<Dispatch>, JobError> {
        self.bind(&[self.planner.threads(&Shader::new(path), threads)?])
    }

    pub fn bind(&self, passes: &[Planned]) -> Result<Vec<Dispatch>, JobError> {
        Ok(self.dispatches(&self.planner.bind(passes, &Call::NONE)?))
    }

    /// Those of a recording that has no other steps. An input that they write is checked afterwards.
    pub fn dispatches(&self, recording: &Recording) -> Vec<Dispatch> {
        let dispatches: Vec<Dispatch> =
            recording.steps().iter().filter_map(Step::dispatch).cloned().collect();
        for dispatch in &dispatches {
            for written in dispatch.bindings().iter().filter(|binding| dispatch.writes(binding)) {
                let slots = self.slots.values().filter(|slot| slot.buffer == written.source.buffer);
                slots.for_each(Slot::note_a_write);
            }
        }
        dispatches
    }

    /// A buffer that is about to be bound. An input that `may_be_written` is checked afterwards.
    pub fn buffer(&self, name: &str, may_be_written: bool) -> Result<wgpu::Buffer, JobError> {
        let slot = self.slot(name)?;
        if may_be_written {
            slot.note_a_write();
        }
        Ok(slot.buffer.clone())
    }

    /// The bytes that a buffer holds, and the bytes of the guard words that a shader is to see
    /// after them. The sanitizer needs none, since it names the line that passes the end.
    pub fn extent(&self, name: &str) -> Result<(usize, usize), JobError> {
        let slot = self.slot(name)?;
        let is_guarded = matches!(slot.role, Role::Output) && self.gpu.sanitizer.is_none();
        Ok((slot.bytes, if is_guarded { GUARD_BYTES } else { 0 }))
    }
}

impl Slot<'_> {
    fn note_a_write(&self) {
        if let Role::Input { is_written, .. } = &self.role {
            is_written.set(true);
        }
    }
}
