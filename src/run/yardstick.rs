//! A fixed piece of work, timed beside a kernel's samples. It slows down with a shared host or a
//! GPU's clocks, which tells `compare` that the machine has changed and not the code.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::backend::{Device, Elapsed, Gpu, JobError};
use crate::kernels::Dispatch;

/// Off a GPU, each takes a few tenths of a millisecond.
const COPIED_BYTES: usize = 1 << 18;
const HASHED_WORDS: u64 = 1 << 18;

const LONGEST_WAKING: Duration = Duration::from_secs(3);

type Yardstick<'a> = Box<dyn FnMut() -> Result<f64, JobError> + 'a>;

/// `cuda` has none, since only peers run there. A GPU is also woken.
pub(super) fn yardstick<'a>(device: &'a Device) -> Result<Option<Yardstick<'a>>, JobError> {
    Ok(match device {
        Device::Cuda(_) => None,
        Device::Wgpu(gpu) => {
            match gpu.plain_copy(if gpu.is_software() { COPIED_BYTES } else { Gpu::LARGE_COPY }) {
                // The case may have left no room.
                Err(JobError::Unsupported(_)) => None,
                planned => {
                    let (copy, bytes) = planned?;
                    if !gpu.is_software() {
                        wake(gpu, &copy, bytes)?;
                    }
                    Some(Box::new(move || Ok(gpu.execute(&copy, 1)?.seconds())))
                }
            }
        }
        Device::Cpu => Some(Box::new(|| {
            let hash = |word: u64| xxhash_rust::xxh3::xxh3_64(&word.to_le_bytes());
            let work = |_| {
                _ = std::hint::black_box(
                    (0..std::hint::black_box(HASHED_WORDS)).map(hash).fold(0, u64::wrapping_add),
                )
            };
            let elapsed = Elapsed::of(|| {
                (0..rayon::current_num_threads()).into_par_iter().for_each(work);
                Ok(())
            });
            Ok(elapsed?.wall_s)
        })),
    })
}

/// A GPU that idles while a reference is computed drops its clocks, to as little as a quarter, and
/// raises them only under steady load. This copies until the probed bandwidth is back.
fn wake(gpu: &Gpu, copy: &[Dispatch], bytes: usize) -> Result<(), JobError> {
    const COPIES: u32 = 10;
    let (start, probed) = (Instant::now(), gpu.info.probes.copy_bytes_per_s.unwrap_or(0.0));
    let copied = 2.0 * bytes as f64 * f64::from(COPIES);
    while copied / gpu.execute(copy, COPIES)?.seconds() < 0.95 * probed
        && start.elapsed() < LONGEST_WAKING
    {}
    Ok(())
}
