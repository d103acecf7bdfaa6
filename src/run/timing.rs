//! All the times of a job that has passed: its runs, its passes and its analysis.

use std::time::Instant;

use super::case::Watchdog;
use super::measure::{Budget, measure};
use super::yardstick::yardstick;
use crate::backend::{Device, JobError, conditions};
use crate::kernel::Job;
use crate::op::Problem;
use crate::record::{DeviceInfo, DeviceKind, Timing};
use crate::scalar::Scalar;

/// Times the job that was just checked. There is nothing to time where the result is empty.
pub(super) fn time<T: Scalar>(
    job: &mut dyn Job<T>,
    problem: &Problem<T>,
    device: &Device,
    info: &DeviceInfo,
    watchdog: &dyn Watchdog,
) -> Result<Option<Timing>, JobError> {
    watchdog.leaving_kernel();
    let flush = conditions().cold.then(|| device.cache_flush()).transpose()?;
    let sound_repeats = problem.operation().map_or(u32::MAX, |it| it.sound_repeats());
    // The check's last run is the first since a reset.
    let mut repeats_left = sound_repeats - 1;
    let mut get_ready = |job: &mut dyn Job<T>, repeats: u32| {
        let start = Instant::now();
        if repeats > repeats_left {
            job.reset(&problem.initial_output(0))?;
            repeats_left = sound_repeats;
        }
        repeats_left -= repeats;
        flush.as_ref().map_or(Ok(()), |flush| flush()).map(|()| start.elapsed().as_secs_f64())
    };
    let budget = Budget::for_device(info.kind, if flush.is_some() { 1 } else { sound_repeats });
    let (mut yardstick, mut readings) = (yardstick(device)?, Vec::new());
    let Some(timing) = measure(budget, &mut |repeats| {
        watchdog.entering_kernel();
        let readying_s = get_ready(job, repeats)?;
        let elapsed = job.run(repeats)?;
        // On a GPU, other work between samples would empty the caches.
        if info.kind != DeviceKind::Gpu {
            readings.extend(yardstick.as_mut().map(|read| read()).transpose()?);
        }
        Ok((elapsed, readying_s))
    })?
    else {
        return Ok(None);
    };
    watchdog.entering_kernel();
    while let Some(read) = yardstick.as_mut().filter(|_| readings.len() < 3) {
        readings.push(read()?);
    }
    // Timing each pass takes one more run, which is not worth it for the slowest kernels.
    let passes = if timing.median_s < budget.most {
        get_ready(job, 1)?;
        device.profile(&mut || job.run(1))?
    } else {
        Vec::new()
    };
    // An analysis may give back what only a run allocates.
    let extra_bytes = job.extra_bytes();
    let mut analyses =
        [job.analyse()?, job.analyse()?, job.analyse()?].map(|elapsed| elapsed.seconds());
    analyses.sort_by(f64::total_cmp);
    readings.sort_by(f64::total_cmp);
    let yardstick_s = readings.get(readings.len() / 2).copied();
    Ok(Some(Timing { analysis_s: analyses[1], extra_bytes, passes, yardstick_s, ..timing }))
}
