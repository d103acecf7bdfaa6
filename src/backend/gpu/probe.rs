//! Measures what an adapter really does. Its name says too little: drivers change.

use super::{Bindings, Gpu};
use crate::backend::{JobError, copy_bandwidth};
use crate::kernels::{Context, Dispatch, block_on};
use crate::record::Probes;
use crate::spec::Backend;

/// No GPU's own clock has longer steps than this.
const COARSE_STEP_S: f64 = 5e-6;

pub(super) fn run(gpu: &Gpu) -> Result<Probes, JobError> {
    let probed = gpu.reported(block_on(Context::new(gpu.device(), gpu.queue())))?;
    let mut bindings = Bindings::new(gpu);
    // (1 + 2^-12)² - (1 + 2^-11) is 2^-24, which only a fused multiply-add keeps.
    let nearly_one = 1.0 + 1.0 / 4096.0;
    let operands = [f32::MIN_POSITIVE / 4.0, 1.0, nearly_one, -(1.0 + 1.0 / 2048.0)];
    bindings.input("operands", &operands)?;
    bindings.output::<u32>("findings", 2)?;
    gpu.execute(&bindings.threads("probe/arithmetic.wgsl", 1)?, 1)?;
    let [subnormal, fused] = bindings.read_one::<[u32; 2]>("findings", 0)?;
    let timed = (gpu.info.backend != Backend::Sanitizer).then(|| time_copies(gpu));
    let (timestamps, bandwidth) = timed.transpose()?.unzip();
    let is_suspect = gpu.info.backend == Backend::Browser && timestamps == Some(true);
    let clock_step_s = is_suspect.then(|| clock_step(gpu)).transpose()?;
    Ok(Probes {
        loop_cap: probed.profile().loop_cap,
        keeps_subnormals: Some(subnormal != 0),
        fused_fma: Some(fused != 0),
        ordered_subgroups: probed.profile().ordered_subgroups,
        timestamps: timestamps == Some(true),
        clock_step_s: clock_step_s.filter(|seconds| *seconds > COARSE_STEP_S),
        copy_bytes_per_s: bandwidth,
        uniforms_per_s: None,
        cache_bytes: None,
    })
}

impl Gpu {
    /// A copy of at most `wanted` bytes, and how many it does copy.
    pub(crate) fn plain_copy(&self, wanted: usize) -> Result<(Vec<Dispatch>, usize), JobError> {
        let bytes = self.context.profile().largest_binding().min(wanted) / 32 * 32;
        let mut bindings = Bindings::new(self);
        bindings.planner.scratch::<u8>("source", bytes)?;
        bindings.planner.scratch::<u8>("copy", bytes)?;
        Ok((bindings.threads("probe/copy.wgsl", bytes / 16)?, bytes))
    }

    /// The size of the copy that measures a GPU's bandwidth, which is well past any cache.
    pub(crate) const LARGE_COPY: usize = 512 << 20;
}

/// Whether timestamps account for the time that a long pass takes, and the copy bandwidth.
fn time_copies(gpu: &Gpu) -> Result<(bool, f64), JobError> {
    let (wanted, copies) = if gpu.is_software() { (8 << 20, 1) } else { (Gpu::LARGE_COPY, 20) };
    let (copy, bytes) = gpu.plain_copy(wanted)?;
    let mut timestamps_work = false;
    let bandwidth = copy_bandwidth(bytes, || {
        let elapsed = gpu.execute(&copy, copies)?;
        let believable = elapsed.device_s.filter(|seconds| *seconds >= 0.5 * elapsed.wall_s);
        timestamps_work |= believable.is_some();
        Ok(believable.unwrap_or(elapsed.wall_s) / f64::from(copies))
    })?;
    Ok((timestamps_work, bandwidth))
}

/// The greatest common divisor of some timestamps, in seconds.
fn clock_step(gpu: &Gpu) -> Result<f64, JobError> {
    let ((copy, _), mut step) = (gpu.plain_copy(1 << 16)?, 0);
    for _ in 0..8 {
        gpu.execute(&copy, 1)?;
        for mut stamp in gpu.stopwatch.last_stamps()?.into_iter().flatten() {
            while stamp != 0 {
                (step, stamp) = (stamp, step % stamp);
            }
        }
    }
    Ok(step as f64 * f64::from(gpu.queue().get_timestamp_period()) / 1e9)
}
