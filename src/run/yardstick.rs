//! A fixed piece of work, timed between a kernel's samples. On a shared host it slows down when the
//! kernel does, which tells `compare` that the machine has changed and not the code.

use rayon::prelude::*;

use crate::backend::{Bindings, Device, Elapsed, Fault, Shader};
use crate::record::{DeviceInfo, DeviceKind};

/// Each takes a few tenths of a millisecond.
const COPIED_BYTES: usize = 1 << 18;
const HASHED_WORDS: u64 = 1 << 18;

type Yardstick<'a> = Box<dyn FnMut() -> Result<f64, Fault> + 'a>;

/// A GPU has none: it is steady, and other work between samples would disturb its caches.
pub(super) fn yardstick<'a>(
    device: &'a Device,
    info: &DeviceInfo,
) -> Result<Option<Yardstick<'a>>, Fault> {
    Ok(match info.kind {
        DeviceKind::Gpu => None,
        DeviceKind::Software => {
            let (gpu, mut bindings) = (device.gpu()?, Bindings::new(device.gpu()?));
            bindings.scratch::<u8>("source", COPIED_BYTES)?;
            bindings.scratch::<u8>("copy", COPIED_BYTES)?;
            let copy = [bindings.threads(&Shader::new("probe/copy.wgsl"), COPIED_BYTES / 16)?];
            Some(Box::new(move || Ok(gpu.execute(&copy, 1)?.seconds())))
        }
        DeviceKind::Cpu => Some(Box::new(|| {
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
