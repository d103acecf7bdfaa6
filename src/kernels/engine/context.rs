//! A device, with what all its plans share.

use std::collections::HashMap;
use std::ops::Range;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use bytemuck::Pod;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use super::{Pipeline, Recording, Shader};
use crate::kernels::Profile;
use crate::kernels::error::{Error, Result, require, within_limit};

/// Buffers are padded to this, and never empty, so that a shader may load a whole `vec4<f64>`
/// at the last element and an empty operand can still be bound.
const PADDING: usize = 32;
/// Reads of up to this many bytes share their staging buffers.
const SMALL_READ: u64 = 1024;
/// Past this many uniform buffers, those that are kept are forgotten.
const MOST_CONSTANTS: usize = 1024;

/// In a browser, nothing of wgpu's can go to another thread.
trait Player: Fn(&Recording) + wgpu::WasmNotSendSync {}
impl<F: Fn(&Recording) + wgpu::WasmNotSendSync> Player for F {}

/// Your device and queue, with their [`Profile`] and the pipelines compiled so far.
///
/// Make one for each device, and give it to every plan. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Context {
    shared: Arc<Shared>,
}

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    profile: Profile,
    is_in_a_browser: bool,
    pipelines: Mutex<HashMap<Shader, Arc<Pipeline>>>,
    /// By contents. Most of a plan's passes share theirs.
    constants: Mutex<HashMap<Vec<u8>, wgpu::Buffer>>,
    idle_staging: Mutex<Vec<wgpu::Buffer>>,
    player: Mutex<Option<Arc<dyn Player>>>,
}

pub(in crate::kernels) fn locked<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    /// Runs two tiny shaders to find the device's [`Profile`].
    ///
    /// # Errors
    /// If the device cannot run them.
    pub async fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let unprobed = Self::with_profile(device, queue, Profile::of(device));
        Ok(Self::with_profile(device, queue, Profile::probed(&unprobed).await?))
    }

    /// Takes `profile` on trust, and runs nothing.
    pub fn with_profile(device: &wgpu::Device, queue: &wgpu::Queue, profile: Profile) -> Self {
        let (pipelines, constants, idle_staging, player) = Default::default();
        let is_in_a_browser = device.adapter_info().backend == wgpu::Backend::BrowserWebGpu;
        let (device, queue) = (device.clone(), queue.clone());
        let shared = Shared {
            device,
            queue,
            profile,
            is_in_a_browser,
            pipelines,
            constants,
            idle_staging,
            player,
        };
        Self { shared: shared.into() }
    }

    /// The device that it was made with.
    pub fn device(&self) -> &wgpu::Device {
        &self.shared.device
    }

    /// The queue that it was made with.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    /// What kernels choose by.
    pub fn profile(&self) -> &Profile {
        &self.shared.profile
    }

    /// A buffer that holds `values`, and suits any operand or result.
    ///
    /// # Errors
    /// If it is past the device's limits.
    pub fn upload<V: Pod>(&self, values: &[V]) -> Result<wgpu::Buffer> {
        self.upload_parts("upload", &[values])
    }

    /// As [`upload`](Self::upload), for `len` zeros.
    ///
    /// # Errors
    /// If it is past the device's limits.
    pub fn zeros<V: Pod>(&self, len: usize) -> Result<wgpu::Buffer> {
        self.storage("zeros", len.saturating_mul(size_of::<V>()))
    }

    /// The first `len` values of `buffer`, once all work that has been submitted is done.
    ///
    /// # Errors
    /// If the buffer is shorter, or lacks `COPY_SRC`, or the device is lost.
    pub async fn read<V: Pod>(&self, buffer: &wgpu::Buffer, len: usize) -> Result<Vec<V>> {
        let bytes = len.saturating_mul(size_of::<V>());
        check_buffer("buffer", buffer, bytes, BufferUsages::COPY_SRC)?;
        let words = self.read_after(&Recording::default(), buffer, 0..bytes.div_ceil(4)).await?;
        Ok(bytemuck::pod_collect_to_vec(&bytemuck::cast_slice::<u32, u8>(&words)[..bytes]))
    }

    /// From now on, hands `player` each batch of work that the library would submit itself, which
    /// is that of analysing. `player` must submit it, and may time it or write it down.
    pub fn divert(&self, player: impl Fn(&Recording) + wgpu::WasmNotSendSync + 'static) {
        *locked(&self.shared.player) = Some(Arc::new(player));
    }

    /// Undoes [`divert`](Self::divert).
    pub fn end_diversion(&self) {
        *locked(&self.shared.player) = None;
    }

    pub(super) fn is_in_a_browser(&self) -> bool {
        self.shared.is_in_a_browser
    }

    /// Turns what wgpu reports during `work` into an error. A browser answers only later, so there
    /// its reports go to the device's own handler.
    pub(super) fn catching<V>(&self, work: impl FnOnce(&wgpu::Device) -> V) -> Result<V> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        if self.is_in_a_browser() {
            return Ok(work(self.device()));
        }
        let scopes =
            [Validation, Internal, OutOfMemory].map(|one| self.device().push_error_scope(one));
        let mut outcome = Ok(work(self.device()));
        for scope in scopes.into_iter().rev() {
            let report = pin!(scope.pop()).poll(&mut std::task::Context::from_waker(Waker::noop()));
            if let Poll::Ready(Some(error)) = report {
                outcome = outcome.and(Err(error.into()));
            }
        }
        outcome
    }

    pub(super) fn pipeline(&self, shader: &Shader) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = locked(&self.shared.pipelines).get(shader) {
            return Ok(pipeline.clone());
        }
        let pipeline = Arc::new(Pipeline::compile(self, &shader.label(), shader.source()?)?);
        locked(&self.shared.pipelines).insert(shader.clone(), pipeline.clone());
        Ok(pipeline)
    }

    /// A zeroed storage buffer of at least `bytes`. `name` is for the message if it is too large.
    pub(crate) fn storage(&self, name: &str, bytes: usize) -> Result<wgpu::Buffer> {
        let size = (bytes.max(1) as u64).min(1 << 62).next_multiple_of(PADDING as u64);
        self.check_binding(name, size)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.buffer(name, size, usage)
    }

    fn check_binding(&self, name: &str, bytes: u64) -> Result<()> {
        let (what, limits) = (format!("buffer `{name}`, in bytes,"), &self.profile().limits);
        let binding_limit = limits.max_storage_buffer_binding_size;
        within_limit(&what, bytes, "max_storage_buffer_binding_size", binding_limit)?;
        within_limit(&what, bytes, "max_buffer_size", limits.max_buffer_size)
    }

    fn buffer(&self, name: &str, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation: false };
        self.catching(|device| device.create_buffer(&descriptor))
    }

    /// One buffer that holds some arrays back to back.
    pub(in crate::kernels) fn upload_parts<V: Pod>(
        &self,
        name: &str,
        parts: &[&[V]],
    ) -> Result<wgpu::Buffer> {
        require!(size_of::<V>().is_multiple_of(4), "a buffer holds values of whole 32-bit words");
        let buffer = self.storage(name, parts.iter().map(|part| size_of_val(*part)).sum())?;
        let mut offset = 0;
        for bytes in parts.iter().map(|part| bytemuck::cast_slice::<V, u8>(part)) {
            self.catching(|_| self.queue().write_buffer(&buffer, offset, bytes))?;
            offset += bytes.len() as u64;
        }
        Ok(buffer)
    }

    /// A caller's buffer, ready to bind, if it holds `len` values. WebGPU cannot bind an empty one,
    /// so another stands in where no value is needed.
    pub(in crate::kernels) fn operand<V>(
        &self,
        name: &str,
        buffer: &wgpu::Buffer,
        len: usize,
    ) -> Result<wgpu::Buffer> {
        let bytes = len.saturating_mul(size_of::<V>());
        check_buffer(name, buffer, bytes, BufferUsages::STORAGE)?;
        self.check_binding(name, bytes as u64)?;
        if len == 0 && buffer.size() < PADDING as u64 {
            self.storage(name, 0)
        } else {
            Ok(buffer.clone())
        }
    }

    /// A buffer that holds `contents` for good, to be read in any way.
    pub(crate) fn constant(&self, contents: Vec<u8>) -> wgpu::Buffer {
        let create = |contents: &Vec<u8>| {
            let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
            self.device().create_buffer_init(&descriptor)
        };
        let mut constants = locked(&self.shared.constants);
        if constants.len() >= MOST_CONSTANTS {
            constants.clear();
        }
        constants.entry(contents).or_insert_with_key(create).clone()
    }

    /// Submits work of the library's own, and after it whatever `more` records.
    pub(in crate::kernels) fn submit(
        &self,
        recording: &Recording,
        more: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<()> {
        let player = locked(&self.shared.player).clone().filter(|_| !recording.steps().is_empty());
        player.iter().for_each(|play| play(recording));
        self.catching(|device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            if player.is_none() {
                recording.encode(&mut encoder);
            }
            more(&mut encoder);
            self.queue().submit([encoder.finish()]);
        })
    }

    /// Some words of `buffer`, once `recording` has run. A submission costs more than a short pass
    /// does, so they share one.
    pub(in crate::kernels) async fn read_after(
        &self,
        recording: &Recording,
        buffer: &wgpu::Buffer,
        words: Range<usize>,
    ) -> Result<Vec<u32>> {
        let (start, bytes) = (4 * words.start as u64, 4 * words.len() as u64);
        let kept = (bytes <= SMALL_READ).then(|| locked(&self.shared.idle_staging).pop()).flatten();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let staging =
            kept.map_or_else(|| self.buffer("staging", bytes.max(SMALL_READ), usage), Ok)?;
        self.submit(recording, |encoder| {
            encoder.copy_buffer_to_buffer(buffer, start, &staging, 0, bytes)
        })?;
        self.map_for_reading(&staging).await?;
        let view = staging.get_mapped_range(..).map_err(|error| Error::Lost(error.to_string()))?;
        let words = bytemuck::pod_collect_to_vec(&view[..bytes as usize]);
        drop(view);
        staging.unmap();
        locked(&self.shared.idle_staging).extend((bytes <= SMALL_READ).then_some(staging));
        Ok(words)
    }
}

pub(in crate::kernels) fn check_buffer(
    name: &str,
    buffer: &wgpu::Buffer,
    bytes: usize,
    usage: BufferUsages,
) -> Result<()> {
    let lacking: Vec<&str> = (usage - buffer.usage()).iter_names().map(|(name, _)| name).collect();
    require!(lacking.is_empty(), "`{name}` lacks the usage {}", lacking.join(" and "));
    let held = buffer.size();
    require!(held >= bytes as u64, "`{name}` holds {held} bytes, and needs {bytes}");
    Ok(())
}
