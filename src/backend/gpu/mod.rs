//! The wgpu backends: adapters, probes, buffers, dispatch and the timer.

mod adapter;
mod bindings;
mod buffer;
mod depth;
mod dispatch;
mod execute;
#[cfg(test)]
mod portability;
mod probe;
mod program;
mod shader;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod variants;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub(super) use adapter::discover;
pub(crate) use bindings::Bindings;
pub(crate) use depth::blocks_in;
pub(crate) use dispatch::{Dispatch, Resource};
#[cfg(test)]
pub(crate) use portability::assert_portable;
pub(crate) use program::{Constants, Program};
pub(crate) use shader::{Shader, embedded_shader};
#[cfg(test)]
pub(crate) use tests::{as_on_a_gpu, on_an_adapter};

use self::execute::Timer;
use self::shader::Pipeline;
use super::JobError;
use crate::record::{DeviceInfo, DeviceKind, PassTime};

const LONGEST_SPIN: Duration = Duration::from_millis(50);

/// An open wgpu device. wgpu's runtime checks stay on, as they are in a browser.
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    limits: wgpu::Limits,
    pub(crate) info: DeviceInfo,
    /// The first error that wgpu has reported since the last wait.
    fault: Arc<Mutex<Option<JobError>>>,
    timer: Option<Timer>,
    /// By usage and size.
    staging: RefCell<HashMap<(wgpu::BufferUsages, u64), wgpu::Buffer>>,
    /// Dispatches that go with the next submission.
    enqueued: RefCell<Option<wgpu::CommandEncoder>>,
    pipelines: RefCell<HashMap<Shader, Rc<Pipeline>>>,
    foreign_pipelines: RefCell<HashMap<String, Rc<Pipeline>>>,
    /// Present while each dispatch is being timed on its own.
    pass_times: RefCell<Option<Vec<PassTime>>>,
    pub(super) upload_s: Cell<f64>,
}

impl Gpu {
    fn new(device: wgpu::Device, queue: wgpu::Queue, info: DeviceInfo) -> Self {
        let fault = Arc::new(Mutex::new(None));
        let slot = fault.clone();
        device.on_uncaptured_error(Arc::new(move |error| {
            let fault = match error {
                wgpu::Error::OutOfMemory { .. } => {
                    JobError::Unsupported("out of device memory".into())
                }
                _ => JobError::Failed(
                    error.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
                ),
            };
            slot.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(fault);
        }));
        let slot = fault.clone();
        device.set_device_lost_callback(move |_, message| {
            *slot.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(JobError::DeviceLost(message));
        });
        Self {
            timer: info.probes.timestamps.then(|| Timer::new(&device)),
            limits: device.limits(),
            device,
            queue,
            info,
            fault,
            staging: RefCell::default(),
            enqueued: RefCell::default(),
            pipelines: RefCell::default(),
            foreign_pipelines: RefCell::default(),
            pass_times: RefCell::default(),
            upload_s: Cell::default(),
        }
    }

    /// The device, for a kernel that makes its own pipelines and buffers.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Waits for all submitted work.
    ///
    /// # Errors
    /// The first error that wgpu has reported since the last wait.
    pub fn wait(&self) -> Result<(), JobError> {
        self.flush();
        // Waking a thread that sleeps on a GPU takes longer than many kernels do.
        let (start, is_busy) =
            (Instant::now(), |status: wgpu::PollStatus| !status.is_queue_empty());
        while !self.is_software()
            && start.elapsed() < LONGEST_SPIN
            && self.device.poll(wgpu::PollType::Poll).is_ok_and(is_busy)
        {}
        let polled = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.take_fault()?;
        polled.map(drop).map_err(|error| JobError::DeviceLost(error.to_string()))
    }

    fn take_fault(&self) -> Result<(), JobError> {
        self.fault.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// The most bytes that one storage buffer may hold.
    pub(crate) fn largest_binding(&self) -> usize {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size) as usize
    }

    pub(crate) fn limits(&self) -> &wgpu::Limits {
        &self.limits
    }

    pub(crate) fn is_software(&self) -> bool {
        self.info.kind == DeviceKind::Software
    }

    /// Whether an invocation can make this many loop iterations here.
    pub(crate) fn can_loop(&self, iterations: u64) -> bool {
        self.info.probes.loop_cap.is_none_or(|cap| iterations <= cap)
    }
}

/// Skips a case that needs more than a limit allows, and names the limit as WebGPU does.
fn within_limit(what: &str, needed: u64, limit_name: &str, limit: u64) -> Result<(), JobError> {
    if needed <= limit {
        return Ok(());
    }
    Err(JobError::Unsupported(format!("{what} needs {needed}, and {limit_name} is {limit}")))
}
