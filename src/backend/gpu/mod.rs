//! The wgpu backends: adapters, probes, buffers, dispatch and the timer.

mod adapter;
mod bindings;
mod buffer;
mod execute;
mod foreign;
mod probe;
mod stopwatch;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

pub(super) use adapter::discover;
pub(crate) use bindings::Bindings;
pub(crate) use execute::submit_alone;
#[cfg(test)]
pub(crate) use tests::{as_on_a_gpu, on_an_adapter};

use self::execute::Player;
use self::stopwatch::Stopwatch;
use super::JobError;
use crate::kernels::engine::Pipeline;
use crate::kernels::{self, Context, Processor, Profile};
use crate::record::{DeviceInfo, DeviceKind};
use crate::sanitizer::Sanitizer;
use crate::spec::Backend;

impl From<kernels::Error> for JobError {
    fn from(error: kernels::Error) -> Self {
        match error {
            kernels::Error::Limit(limit) => Self::Unsupported(limit),
            kernels::Error::Invalid(cause) | kernels::Error::Device(cause) => Self::Failed(cause),
            kernels::Error::Lost(cause) => Self::DeviceLost(cause),
        }
    }
}

/// An open wgpu device. wgpu's runtime checks stay on, as they are in a browser.
pub struct Gpu {
    context: Context,
    pub(crate) info: DeviceInfo,
    /// The first error that wgpu has reported since the last wait.
    fault: Arc<Mutex<Option<JobError>>>,
    stopwatch: Stopwatch,
    /// By usage and size.
    staging: RefCell<HashMap<(wgpu::BufferUsages, u64), wgpu::Buffer>>,
    /// Dispatches that go with the next submission.
    enqueued: RefCell<Option<wgpu::CommandEncoder>>,
    foreign_pipelines: RefCell<HashMap<String, Arc<Pipeline>>>,
    /// Present while work is being watched.
    player: RefCell<Option<Player>>,
    /// Present if the device is the sanitizer's.
    pub(crate) sanitizer: Option<Sanitizer>,
    pub(super) upload_s: Cell<f64>,
}

impl Gpu {
    fn new(device: wgpu::Device, queue: wgpu::Queue, info: DeviceInfo) -> Self {
        let fault = Arc::new(Mutex::new(None));
        let slot = fault.clone();
        device.on_uncaptured_error(Arc::new(move |error| {
            let fault = kernels::Error::from(error).into();
            slot.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(fault);
        }));
        let slot = fault.clone();
        device.set_device_lost_callback(move |_, message| {
            *slot.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(JobError::DeviceLost(message));
        });
        let mut profile = Profile::of(&device);
        (profile.loop_cap, profile.ordered_subgroups) =
            (info.probes.loop_cap, info.probes.ordered_subgroups);
        // The sanitizer is there to check the kernels that a GPU would be given.
        let is_as_a_gpu = info.kind == DeviceKind::Gpu || info.backend == Backend::Sanitizer;
        profile.processor = if is_as_a_gpu { Processor::GPU } else { Processor::SOFTWARE };
        let context = Context::with_profile(&device, &queue, profile);
        Self {
            stopwatch: Stopwatch::new(&context, info.probes.timestamps),
            context,
            info,
            fault,
            staging: RefCell::default(),
            enqueued: RefCell::default(),
            foreign_pipelines: RefCell::default(),
            player: RefCell::default(),
            sanitizer: None,
            upload_s: Cell::default(),
        }
    }

    /// The device, for a kernel that makes its own pipelines and buffers.
    pub fn device(&self) -> &wgpu::Device {
        self.context.device()
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        self.context.queue()
    }

    /// The device as the [library's kernels](crate::kernels) take it.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Waits for all submitted work.
    ///
    /// # Errors
    /// The first error that wgpu has reported since the last wait.
    pub fn wait(&self) -> Result<(), JobError> {
        self.flush();
        self.reported(self.context.block_until_idle())
    }

    /// `outcome`, unless wgpu has reported an error, which is then the likelier cause of any other.
    pub(crate) fn reported<V>(
        &self,
        outcome: Result<V, impl Into<JobError>>,
    ) -> Result<V, JobError> {
        let fault = self.fault.lock().unwrap_or_else(PoisonError::into_inner).take();
        fault.map_or(outcome.map_err(Into::into), Err)
    }

    /// Counts the time since `start` as spent on uploading operands.
    pub(crate) fn count_upload(&self, start: Instant) {
        self.upload_s.update(|seconds| seconds + start.elapsed().as_secs_f64());
    }

    pub(crate) fn is_software(&self) -> bool {
        self.info.kind == DeviceKind::Software
    }
}
