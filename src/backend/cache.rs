//! Emptying a device's cache of a kernel's operands, by going over a buffer that is much larger.

use super::host::host_cache_bytes;
use super::{Bindings, Device, Gpu, JobError};

/// Five times an H100's L2. wgpu and CUDA overwrite the same amount, so that both sides of a
/// comparison find the cache in the same state.
pub(super) const FLUSHED_BYTES: usize = 256 << 20;

pub(crate) type Flush<'a> = Box<dyn Fn() -> Result<(), JobError> + 'a>;

impl Device {
    /// Something to call before each cold run. It returns once the cache is flushed.
    pub(crate) fn cache_flush(&self) -> Result<Flush<'_>, JobError> {
        match self {
            Self::Wgpu(gpu) if gpu.is_software() => Ok(of_the_host()),
            Self::Wgpu(gpu) => of_a_gpu(gpu),
            Self::Cpu => Ok(of_the_host()),
            Self::Cuda(cuda) => Ok(Box::new(|| cuda.flush_cache())),
        }
    }
}

fn of_a_gpu(gpu: &Gpu) -> Result<Flush<'_>, JobError> {
    let bytes = gpu.context().profile().largest_binding().min(FLUSHED_BYTES);
    let mut bindings = Bindings::new(gpu);
    bindings.zeros::<u32>("flushed", bytes / size_of::<u32>())?;
    let fill = bindings.filling("flushed", 0_u32)?;
    Ok(Box::new(move || gpu.enqueue(&fill).and_then(|()| gpu.wait())))
}

/// Every thread reads a share, since cores have caches of their own.
fn of_the_host() -> Flush<'static> {
    const LEAST_SHARE: usize = 8 << 20;
    let threads = rayon::current_num_threads();
    let bytes = FLUSHED_BYTES.max(2 * host_cache_bytes().unwrap_or(0) as usize);
    let words = (bytes / threads).max(LEAST_SHARE) / size_of::<u64>();
    // Zeros might all be one page.
    let shares = rayon::broadcast(|_| vec![1_u64; words]);
    Box::new(move || {
        rayon::broadcast(|thread| {
            let share = std::hint::black_box(&shares[thread.index()]);
            std::hint::black_box(share.iter().sum::<u64>())
        });
        Ok(())
    })
}

#[test]
fn the_flush_of_a_gpu_runs_on_an_adapter() {
    super::on_an_adapter(|gpu| of_a_gpu(gpu).unwrap()().unwrap());
}
