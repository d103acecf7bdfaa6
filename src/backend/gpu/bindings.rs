//! One kernel's buffers and numbers, bound to its shaders by name.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Instant;

use bytemuck::Pod;
use wgpu::util::DeviceExt;

use super::shader::{Member, Pipeline, Variable, VariableKind};
use super::{Dispatch, Gpu, Resource, Shader, within_limit};
use crate::backend::JobError;
use crate::backend::guard::{GUARD_BYTE, GUARD_BYTES, overrun, tampering};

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

/// A storage variable gets the buffer of its name, and a uniform's member the number of its name.
pub(crate) struct Bindings<'a> {
    pub gpu: &'a Gpu,
    slots: BTreeMap<String, Slot<'a>>,
    /// Variables that are bound to a buffer of another name.
    aliases: HashMap<&'static str, String>,
    numbers: HashMap<&'static str, f64>,
    /// By contents. Most of a job's passes share theirs.
    constants: RefCell<HashMap<Vec<u8>, wgpu::Buffer>>,
}

impl<'a> Bindings<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let (slots, aliases, numbers, constants) = Default::default();
        Self { gpu, slots, aliases, numbers, constants }
    }

    pub fn input<V: Pod>(&mut self, name: &str, values: &'a [V]) -> Result<(), JobError> {
        self.upload(name, Cow::Borrowed(bytemuck::cast_slice(values)))
    }

    /// One input that holds two arrays, back to back.
    pub fn joined_input<V: Pod>(&mut self, name: &str, parts: [&[V]; 2]) -> Result<(), JobError> {
        self.upload(name, Cow::Owned(parts.map(bytemuck::cast_slice::<V, u8>).concat()))
    }

    pub fn upload(&mut self, name: &str, uploaded: Cow<'a, [u8]>) -> Result<(), JobError> {
        let (start, bytes) = (Instant::now(), uploaded.len());
        let buffer = self.gpu.storage(name, bytes)?;
        self.gpu.write(&buffer, &uploaded)?;
        self.gpu.upload_s.set(self.gpu.upload_s.get() + start.elapsed().as_secs_f64());
        let role = Role::Input { uploaded, is_written: Cell::new(false) };
        self.slots.insert(name.into(), Slot { buffer, bytes, role });
        Ok(())
    }

    /// `len` elements followed by guard words. An output of this name and size is kept as it is.
    pub fn output<V>(&mut self, name: &str, len: usize) -> Result<(), JobError> {
        let bytes = len * size_of::<V>();
        if self.slots.get(name).is_none_or(|slot| slot.bytes != bytes) {
            let buffer = self.gpu.storage(name, bytes + GUARD_BYTES)?;
            self.gpu.queue.write_buffer(&buffer, bytes as u64, &[GUARD_BYTE; GUARD_BYTES]);
            self.slots.insert(name.into(), Slot { buffer, bytes, role: Role::Output });
        }
        Ok(())
    }

    /// Room for `len` elements: new zeros, or the buffer of this name as it is if it has the room.
    pub fn scratch<V>(&mut self, name: &str, len: usize) -> Result<(), JobError> {
        let bytes = len * size_of::<V>();
        let kept = self
            .slots
            .remove(name)
            .map(|slot| slot.buffer)
            .filter(|kept| kept.size() >= bytes as u64);
        let buffer = kept.map_or_else(|| self.gpu.storage(name, bytes), Ok)?;
        self.slots.insert(name.into(), Slot { buffer, bytes, role: Role::Scratch });
        Ok(())
    }

    /// From now on, dispatches bind `variable` to the buffer called `buffer`.
    pub fn alias(&mut self, variable: &'static str, buffer: &str) {
        self.aliases.insert(variable, buffer.into());
    }

    pub fn number(&mut self, name: &'static str, value: f64) {
        self.numbers.insert(name, value);
    }

    /// A 64-bit number, as its low and high words.
    pub fn wide_number(&mut self, [low, high]: [&'static str; 2], value: u64) {
        self.number(low, (value as u32).into());
        self.number(high, ((value >> 32) as u32).into());
    }

    pub fn count(&mut self, name: &'static str, value: usize) {
        self.number(name, value as f64);
    }

    fn slot(&self, name: &str) -> Result<&Slot<'a>, JobError> {
        self.slots
            .get(name)
            .ok_or_else(|| JobError::Failed(format!("no buffer is called `{name}`")))
    }

    pub fn write<V: Pod>(&self, name: &str, values: &[V]) -> Result<(), JobError> {
        self.gpu.write(&self.slot(name)?.buffer, bytemuck::cast_slice(values))
    }

    /// As `write`, but only takes effect ahead of the next dispatches.
    pub fn stage<V: Pod>(&self, name: &str, values: &[V]) -> Result<(), JobError> {
        self.gpu.flush();
        self.gpu.queue.write_buffer(&self.slot(name)?.buffer, 0, bytemuck::cast_slice(values));
        Ok(())
    }

    /// Zeroes a buffer ahead of the next dispatches, at less cost to the host than `stage`.
    pub fn clear(&self, name: &str) -> Result<(), JobError> {
        let (buffer, mut encoder) = (&self.slot(name)?.buffer, self.gpu.encoder());
        encoder.clear_buffer(buffer, 0, None);
        self.gpu.enqueued.replace(Some(encoder));
        Ok(())
    }

    pub fn fill<V: Pod>(&self, name: &str, value: V) -> Result<(), JobError> {
        self.gpu.enqueue(&[self.filling(name, value)?])?;
        self.gpu.wait()
    }

    /// The dispatch that fills a buffer with `value`, which has 4 or 8 bytes.
    pub fn filling<V: Pod>(&self, name: &str, value: V) -> Result<Dispatch, JobError> {
        let (slot, mut pattern) = (self.slot(name)?, [0_u32; 2]);
        bytemuck::cast_slice_mut::<u32, V>(&mut pattern).fill(value);
        let mut own = Bindings::new(self.gpu);
        let slot = Slot { buffer: slot.buffer.clone(), bytes: slot.bytes, role: Role::Scratch };
        let words = slot.bytes / 4;
        own.slots.insert("written".into(), slot);
        own.count("words", words);
        own.number("even_word", pattern[0].into());
        own.number("odd_word", pattern[1].into());
        own.threads(&Shader::new("common/fill.wgsl"), words)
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

    /// Enough workgroups for `threads` invocations.
    pub fn threads(&self, shader: &Shader, threads: usize) -> Result<Dispatch, JobError> {
        let pipeline = self.gpu.pipeline(shader)?;
        let workgroups = threads.div_ceil(pipeline.threads());
        self.dispatch(pipeline, workgroups)
    }

    pub fn workgroups(&self, shader: &Shader, workgroups: usize) -> Result<Dispatch, JobError> {
        self.dispatch(self.gpu.pipeline(shader)?, workgroups)
    }

    /// Folds a long grid into two dimensions, as common/grid.wgsl unfolds it. That may add a few
    /// workgroups, so every shader checks its index.
    pub(super) fn dispatch(
        &self,
        pipeline: Rc<Pipeline>,
        workgroups: usize,
    ) -> Result<Dispatch, JobError> {
        let lines =
            workgroups.div_ceil(self.gpu.limits.max_compute_workgroups_per_dimension as usize);
        let grid = [workgroups.div_ceil(lines.max(1)), lines];
        let threads = (grid[0] * grid[1]) as u64 * pipeline.threads() as u64;
        within_limit(
            &pipeline.label,
            threads,
            "the most threads a u32 can number",
            u32::MAX.into(),
        )?;

        let mut resources = Vec::new();
        for Variable { name, place, kind } in &pipeline.variables {
            let buffer = match kind {
                VariableKind::Uniform { bytes, members } => self.uniform(*bytes, members)?,
                VariableKind::Storage { is_written } => {
                    self.buffer(self.aliases.get(name.as_str()).unwrap_or(name), *is_written)?
                }
            };
            resources.push(Resource { place: *place, buffer, bytes: None });
        }
        self.gpu.bind(pipeline, &resources, [grid[0] as u32, grid[1] as u32, 1])
    }

    /// A buffer that is about to be bound. An input that `may_be_written` is checked afterwards.
    pub fn buffer(&self, name: &str, may_be_written: bool) -> Result<wgpu::Buffer, JobError> {
        let slot = self.slot(name)?;
        if let (Role::Input { is_written, .. }, true) = (&slot.role, may_be_written) {
            is_written.set(true);
        }
        Ok(slot.buffer.clone())
    }

    /// The bytes that a buffer holds, and the bytes of the guard words that follow them.
    pub fn extent(&self, name: &str) -> Result<(usize, usize), JobError> {
        let slot = self.slot(name)?;
        Ok((slot.bytes, if matches!(slot.role, Role::Output) { GUARD_BYTES } else { 0 }))
    }

    fn uniform(&self, bytes: usize, members: &[Member]) -> Result<wgpu::Buffer, JobError> {
        let mut contents = vec![0; bytes.next_multiple_of(16)];
        for Member { name, offset, scalar } in members {
            let missing = || JobError::Failed(format!("no number is called `{name}`"));
            let value = *self.numbers.get(name.as_str()).ok_or_else(missing)?;
            let target = &mut contents[*offset..][..scalar.width as usize];
            match *scalar {
                naga::Scalar::F64 => target.copy_from_slice(&value.to_le_bytes()),
                naga::Scalar::F32 => target.copy_from_slice(&(value as f32).to_le_bytes()),
                naga::Scalar::U32 => target.copy_from_slice(&(value as u32).to_le_bytes()),
                _ => return Err(JobError::Failed(format!("`{name}` is not a u32, f32 or f64"))),
            }
        }
        Ok(self.constant(contents))
    }

    /// A buffer that holds `contents` for good, as a uniform or for reading.
    pub fn constant(&self, contents: Vec<u8>) -> wgpu::Buffer {
        let create = |contents: &Vec<u8>| {
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::STORAGE;
            let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
            self.gpu.device.create_buffer_init(&descriptor)
        };
        self.constants.borrow_mut().entry(contents).or_insert_with_key(create).clone()
    }
}
