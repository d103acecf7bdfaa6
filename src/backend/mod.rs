//! The devices that kernels run on.

mod cache;
mod conditions;
mod cublas;
mod cuda;
mod curand;
mod gpu;
mod guard;
mod host;
mod selector;

use std::time::Instant;

pub(crate) use conditions::{conditions, set_conditions};
pub(crate) use cublas::Cublas;
pub use cuda::Cuda;
pub(crate) use cuda::{CudaBuffer, Sparse};
pub(crate) use curand::Curand;
pub use gpu::Gpu;
pub(crate) use gpu::{Bindings, submit_alone};
#[cfg(test)]
pub(crate) use gpu::{as_on_a_gpu, on_an_adapter};
pub(crate) use host::describe_host;
pub(crate) use selector::Selector;

pub use crate::error::JobError;
use crate::error::{Error, Result};
use crate::record::{DeviceInfo, PassTime};
use crate::spec::{Backend, Limits, Platform};

/// How long some work took, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elapsed {
    /// By the host's clock, from submission until the work is done.
    pub wall_s: f64,
    /// By the device's clock, where it has one that works.
    pub device_s: Option<f64>,
}

impl Elapsed {
    /// No work, by either clock.
    pub const NONE: Self = Self { wall_s: 0.0, device_s: Some(0.0) };

    /// Times `work` by the host's clock.
    ///
    /// # Errors
    /// Whatever `work` returns.
    pub fn of(work: impl FnOnce() -> Result<(), JobError>) -> Result<Self, JobError> {
        let start = Instant::now();
        work()?;
        Ok(Self { wall_s: start.elapsed().as_secs_f64(), device_s: None })
    }

    /// Keeps a device's reading only if it is possible: drivers return zeros and disorder.
    pub(crate) fn with_device_reading(self, seconds: f64) -> Self {
        let is_possible = seconds > 0.0 && seconds <= 1.05 * self.wall_s;
        Self { device_s: is_possible.then_some(seconds), ..self }
    }

    pub(crate) fn seconds(self) -> f64 {
        self.device_s.unwrap_or(self.wall_s)
    }
}

/// An open device.
#[non_exhaustive]
pub enum Device {
    /// A wgpu adapter.
    Wgpu(Box<Gpu>),
    /// The host's cores.
    Cpu,
    /// A CUDA device.
    Cuda(Cuda),
}

impl Device {
    /// Opens, in this process, the first usable device that `--backend` would select.
    ///
    /// # Errors
    /// If there is none.
    pub fn find(selector: &str) -> Result<Self> {
        let selector: Selector = selector.parse()?;
        let mut devices = discover(selector.backend, Limits::Native).into_iter();
        let info = devices.find(|info| selector.matches(info) && info.unusable.is_none());
        let info = info.ok_or_else(|| Error::Invalid(format!("no usable `{selector}` device")))?;
        Self::open(&info).map_err(|fault| Error::Invalid(fault.to_string()))
    }

    pub(crate) fn open(info: &DeviceInfo) -> Result<Self, JobError> {
        Ok(match info.backend.platform() {
            Platform::Wgpu => Self::Wgpu(Box::new(Gpu::open(info)?)),
            Platform::Cpu => Self::Cpu,
            Platform::Cuda => Self::Cuda(Cuda::open()?),
        })
    }

    /// The kernels that this device runs.
    pub fn platform(&self) -> Platform {
        match self {
            Self::Wgpu(_) => Platform::Wgpu,
            Self::Cpu => Platform::Cpu,
            Self::Cuda(_) => Platform::Cuda,
        }
    }

    /// The wgpu device.
    ///
    /// # Errors
    /// If this is another kind of device.
    pub fn gpu(&self) -> Result<&Gpu, JobError> {
        match self {
            Self::Wgpu(gpu) => Ok(gpu),
            _ => Err(JobError::Unsupported("needs a wgpu adapter".into())),
        }
    }

    /// The CUDA device.
    ///
    /// # Errors
    /// If this is another kind of device.
    pub fn cuda(&self) -> Result<&Cuda, JobError> {
        match self {
            Self::Cuda(cuda) => Ok(cuda),
            _ => Err(JobError::Unsupported("needs a CUDA device".into())),
        }
    }

    /// How many calls will follow one analysis, if the run was given `--calls`. A kernel can weigh
    /// the cost of its analysis by it.
    pub fn calls(&self) -> Option<u64> {
        conditions().calls
    }

    /// Seconds spent uploading operands since the last call.
    pub(crate) fn take_upload_time(&self) -> f64 {
        match self {
            Self::Wgpu(gpu) => gpu.upload_s.take(),
            Self::Cpu => 0.0,
            Self::Cuda(cuda) => cuda.upload_s.take(),
        }
    }

    /// The time of each shader that `work` dispatches, where the device can tell.
    pub(crate) fn profile(
        &self,
        work: &mut dyn FnMut() -> Result<Elapsed, JobError>,
    ) -> Result<Vec<PassTime>, JobError> {
        self.gpu().map_or(Ok(Vec::new()), |gpu| gpu.profile(work))
    }
}

/// Opens and probes every device of one backend.
pub(crate) fn discover(backend: Backend, limits: Limits) -> Vec<DeviceInfo> {
    match backend.platform() {
        Platform::Wgpu => gpu::discover(backend, limits),
        Platform::Cpu => vec![host::discover(limits)],
        Platform::Cuda => vec![cuda::discover(limits)],
    }
}

/// The best of a few timings.
fn least_time(mut timed: impl FnMut() -> Result<f64, JobError>) -> Result<f64, JobError> {
    (0..6).try_fold(f64::INFINITY, |least, _| Ok(least.min(timed()?)))
}

/// Bytes read plus written per second, from timed copies of `bytes`.
fn copy_bandwidth(
    bytes: usize,
    copy: impl FnMut() -> Result<f64, JobError>,
) -> Result<f64, JobError> {
    Ok(2.0 * bytes as f64 / least_time(copy)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_timestamps_give_way_to_the_wall_clock() {
        let wall = Elapsed { wall_s: 0.010, device_s: None };
        for reading in [0.0, -0.004, 5.0, f64::NAN] {
            assert_eq!(wall.with_device_reading(reading), wall, "{reading}");
        }
        assert_eq!(wall.with_device_reading(0.009).seconds(), 0.009);
    }
}
