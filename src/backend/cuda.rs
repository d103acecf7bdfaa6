//! The `cuda` backend. Its libraries are loaded at run time, so the build needs no CUDA.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::cusparse::{self, sys::cusparseHandle_t, sys::cusparseStatus_t};
use cudarc::driver::sys::{CUdevice_attribute, CUevent_flags, CUresult};
use cudarc::driver::{self, CudaContext, CudaSlice, CudaStream, DevicePtr, DriverError};

use super::cache::FLUSHED_BYTES;
use super::guard::{GUARD_BYTE, GUARD_BYTES, overrun, tampering};
use super::{Curand, Elapsed, JobError, conditions, copy_bandwidth, least_time};
use crate::record::{DeviceInfo, DeviceKind};
use crate::spec::{Backend, Limits};

impl From<DriverError> for JobError {
    fn from(error: DriverError) -> Self {
        match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::Unsupported("out of device memory".into()),
            // Most other errors leave the context unusable.
            code => Self::DeviceLost(format!("{code:?}")),
        }
    }
}

/// The first CUDA device. All work goes to its default stream.
pub struct Cuda {
    stream: Arc<CudaStream>,
    pub(crate) sparse: Sparse,
    pub(super) upload_s: Cell<f64>,
    /// What a flush of the cache overwrites, from the first on.
    flushed: RefCell<Option<CudaBuffer>>,
}

/// A cuSPARSE handle.
pub(crate) struct Sparse(pub cusparseHandle_t);

impl Sparse {
    /// Turns the status of the cuSPARSE function `call` into a result.
    pub fn check(call: &str, status: cusparseStatus_t) -> Result<(), JobError> {
        use cusparseStatus_t::*;
        match status {
            CUSPARSE_STATUS_SUCCESS => Ok(()),
            CUSPARSE_STATUS_NOT_SUPPORTED
            | CUSPARSE_STATUS_ALLOC_FAILED
            | CUSPARSE_STATUS_INSUFFICIENT_RESOURCES => {
                Err(JobError::Unsupported(format!("{call}: {status:?}")))
            }
            _ => Err(JobError::Failed(format!("{call}: {status:?}"))),
        }
    }
}

impl Drop for Sparse {
    fn drop(&mut self) {
        // SAFETY: the handle came from `create` and is destroyed only here.
        let _ = unsafe { cusparse::result::destroy(self.0) };
    }
}

/// Device memory, followed by room for guard words.
pub(crate) struct CudaBuffer {
    memory: CudaSlice<u8>,
    bytes: usize,
}

impl CudaBuffer {
    pub fn pointer(&self) -> *mut c_void {
        self.memory.device_ptr(self.memory.stream()).0 as *mut c_void
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn words(&self) -> usize {
        self.bytes / size_of::<u32>()
    }

    pub fn write<V: Pod>(&mut self, values: &[V]) -> Result<(), JobError> {
        let stream = self.memory.stream().clone();
        if !values.is_empty() {
            stream.memcpy_htod(bytemuck::cast_slice::<V, u8>(values), &mut self.memory)?;
        }
        Ok(stream.synchronize()?)
    }

    pub fn fill<V: Pod>(&mut self, value: V) -> Result<(), JobError> {
        self.write(&vec![value; self.bytes / size_of::<V>()])
    }

    pub fn read<V: Pod>(&self) -> Result<Vec<V>, JobError> {
        let (stream, mut values) =
            (self.memory.stream(), bytemuck::zeroed_vec(self.bytes / size_of::<V>()));
        if self.bytes > 0 {
            let target = bytemuck::cast_slice_mut::<V, u8>(&mut values);
            stream.memcpy_dtoh(&self.memory.slice(..self.bytes), target)?;
        }
        stream.synchronize()?;
        Ok(values)
    }

    pub fn arm_guard(&mut self) -> Result<(), JobError> {
        let stream = self.memory.stream().clone();
        Ok(stream
            .memcpy_htod(&[GUARD_BYTE; GUARD_BYTES], &mut self.memory.slice_mut(self.bytes..))?)
    }

    pub fn overrun(&self, name: &str) -> Result<Option<String>, JobError> {
        Ok(overrun(name, &self.memory.stream().clone_dtoh(&self.memory.slice(self.bytes..))?))
    }

    pub fn tampering<V: Pod>(
        &self,
        name: &str,
        uploaded: &[V],
    ) -> Result<Option<String>, JobError> {
        Ok(tampering(name, bytemuck::cast_slice(uploaded), &self.read()?))
    }
}

impl Cuda {
    pub(super) fn open() -> Result<Self, JobError> {
        // SAFETY: these only try to load NVIDIA's own libraries.
        let missing =
            match unsafe { (driver::sys::is_culib_present(), cusparse::sys::is_culib_present()) } {
                (false, _) => Some("the NVIDIA driver (libcuda) is not installed"),
                (_, false) => Some("cuSPARSE (libcusparse) is not on the library path"),
                _ => None,
            };
        if let Some(reason) = missing {
            return Err(JobError::Unsupported(reason.into()));
        }
        let context = CudaContext::new(0)?;
        // SAFETY: there is one stream, so no buffer needs events to order its uses.
        unsafe { context.disable_event_tracking() };
        let handle = cusparse::result::create()
            .map_err(|error| JobError::Failed(format!("cusparseCreate: {error:?}")))?;
        Ok(Self {
            stream: context.default_stream(),
            sparse: Sparse(handle),
            upload_s: Cell::new(0.0),
            flushed: RefCell::new(None),
        })
    }

    pub(crate) fn allocate(&self, bytes: usize) -> Result<CudaBuffer, JobError> {
        // SAFETY: any bytes are valid `u8`s.
        Ok(CudaBuffer { memory: unsafe { self.stream.alloc(bytes + GUARD_BYTES) }?, bytes })
    }

    pub(crate) fn upload<V: Pod>(&self, values: &[V]) -> Result<CudaBuffer, JobError> {
        let start = std::time::Instant::now();
        let mut buffer = self.allocate(size_of_val(values))?;
        buffer.write(values)?;
        self.upload_s.set(self.upload_s.get() + start.elapsed().as_secs_f64());
        Ok(buffer)
    }

    pub(crate) fn wait(&self) -> Result<(), JobError> {
        Ok(self.stream.synchronize()?)
    }

    pub(crate) fn flush_cache(&self) -> Result<(), JobError> {
        self.start_a_flush().and_then(|()| self.wait())
    }

    fn start_a_flush(&self) -> Result<(), JobError> {
        let buffer = self.flushed.take().map_or_else(|| self.allocate(FLUSHED_BYTES), Ok)?;
        Ok(self.stream.memset_zeros(&mut self.flushed.borrow_mut().insert(buffer).memory)?)
    }

    /// Has freed memory stay in the pool, or gives it all back. A job that allocates as it runs
    /// then pays the system for that only once, as our own kernels do.
    pub(crate) fn hold_freed_memory(&self, holds: bool) -> Result<(), JobError> {
        use driver::sys::{
            CUmemPool_attribute, cuDeviceGetDefaultMemPool, cuMemPoolSetAttribute, cuMemPoolTrimTo,
        };
        let (mut pool, mut threshold) = (std::ptr::null_mut(), if holds { u64::MAX } else { 0 });
        self.stream.synchronize()?;
        // SAFETY: the device is open, and this attribute is a `u64`.
        unsafe {
            cuDeviceGetDefaultMemPool(&mut pool, self.stream.context().cu_device()).result()?;
            let attribute = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            cuMemPoolSetAttribute(pool, attribute, (&raw mut threshold).cast()).result()?;
            Ok(cuMemPoolTrimTo(pool, threshold as usize).result()?)
        }
    }

    /// Times `repeats` calls of `launch` between two events.
    pub(crate) fn time(
        &self,
        repeats: u32,
        mut launch: impl FnMut() -> Result<(), JobError>,
    ) -> Result<Elapsed, JobError> {
        let event = || self.stream.context().new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let (start, end) = (event()?, event()?);
        // An idle device would stamp the start and then wait for the host to launch, which a batch
        // hides and a lone run does not. wgpu's commands are recorded beforehand, and never wait.
        if conditions().cold {
            self.start_a_flush()?;
        }
        let elapsed = Elapsed::of(|| {
            start.record(&self.stream)?;
            (0..repeats).try_for_each(|_| launch())?;
            end.record(&self.stream)?;
            Ok(end.synchronize()?)
        })?;
        Ok(elapsed.with_device_reading(f64::from(start.elapsed_ms(&end)?) / 1e3))
    }

    fn describe(&self, info: &mut DeviceInfo) -> Result<(), JobError> {
        const COPY_BYTES: usize = 512 << 20;
        const COPIES: u32 = 20;
        let context = self.stream.context();
        let mut version = 0;
        // SAFETY: the handle is live, and `version` outlives the call.
        let status = unsafe { cusparse::sys::cusparseGetVersion(self.sparse.0, &mut version) };
        Sparse::check("cusparseGetVersion", status)?;
        info.name = context.name()?;
        info.driver =
            format!("cuSPARSE {}.{}.{}", version / 1000, version / 100 % 10, version % 100);
        info.features = vec!["f64".into()];
        info.limits = [("memory_bytes".into(), context.total_mem()? as u64)].into();
        let cache = context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?;
        info.probes.cache_bytes = u64::try_from(cache).ok();

        let (source, mut target) = (self.allocate(COPY_BYTES)?, self.allocate(COPY_BYTES)?);
        info.probes.copy_bytes_per_s = Some(copy_bandwidth(COPY_BYTES, || {
            let copy = || Ok(self.stream.memcpy_dtod(&source.memory, &mut target.memory)?);
            let elapsed = self.time(COPIES, copy)?;
            info.probes.timestamps = elapsed.device_s.is_some();
            Ok(elapsed.seconds() / f64::from(COPIES))
        })?);

        // As many at a time as our samplers make.
        let out = self.allocate(size_of::<f32>() << 26)?;
        let rate_of = |generator: Curand| {
            let fill = || {
                Ok(self.time(COPIES, || generator.fill_with_uniforms(&out))?.seconds()
                    / f64::from(COPIES))
            };
            least_time(fill).ok().map(|seconds| out.words() as f64 / seconds)
        };
        info.probes.uniforms_per_s =
            Curand::candidates().flatten().filter_map(rate_of).reduce(f64::max);
        Ok(())
    }
}

pub(super) fn discover(limits: Limits) -> DeviceInfo {
    let mut info = DeviceInfo::new("cuda", Backend::Cuda, DeviceKind::Gpu, limits);
    let described = Cuda::open().and_then(|cuda| cuda.describe(&mut info));
    info.unusable = described.err().map(|fault| fault.to_string());
    info
}
