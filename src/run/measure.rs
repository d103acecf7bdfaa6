//! Timing: warm up, batch, and sample until the median is known well enough.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::backend::{Elapsed, JobError};
use crate::record::{Clock, DeviceKind, Timing};

const CONFIDENCE: f64 = 0.95;
/// Sampling may stop once the interval is this narrow, as a share of the median.
const TIGHT: f64 = 0.02;
const MIN_SAMPLES: usize = 3;
const MAX_SAMPLES: usize = 200;
const MAX_BATCH: u32 = 1024;

/// Seconds to spend, by the wall clock.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    warm_up: f64,
    /// Short kernels are batched until a sample lasts this long.
    sample: f64,
    largest_batch: u32,
    least: f64,
    pub most: f64,
    /// Past this, a slow kernel is let off even the least number of samples.
    patience: f64,
}

impl Budget {
    /// `in_a_row` is the most runs that may follow one another with nothing between them.
    pub fn for_device(kind: DeviceKind, in_a_row: u32) -> Self {
        let largest_batch = in_a_row.min(MAX_BATCH);
        match kind {
            // An idle GPU takes tens of milliseconds to raise its clocks.
            DeviceKind::Gpu => Self {
                warm_up: 0.04,
                sample: 2e-3,
                largest_batch,
                least: 0.04,
                most: 0.3,
                patience: 1.0,
            },
            _ => Self {
                warm_up: 0.0,
                sample: 1e-3,
                largest_batch,
                least: 0.0,
                most: 0.025,
                patience: 0.25,
            },
        }
    }
}

/// Times `run`, which runs the kernel a given number of times. It also returns the seconds that it
/// spent getting ready, which count against the budget alone. Only the kernel's own figures are
/// filled in. Returns `None` if it does no work.
pub(super) fn measure(
    budget: Budget,
    run: &mut dyn FnMut(u32) -> Result<(Elapsed, f64), JobError>,
) -> Result<Option<Timing>, JobError> {
    let (mut batch, mut warmed_s) = (1, 0.0);
    let warm_up = loop {
        let (elapsed, readying_s) = run(batch)?;
        if elapsed.wall_s == 0.0 {
            return Ok(None);
        }
        warmed_s += readying_s + elapsed.wall_s;
        let wanted = (f64::from(batch) * budget.sample / elapsed.seconds()).ceil();
        if elapsed.seconds() < budget.sample / 2.0 && batch < budget.largest_batch {
            batch = (wanted as u32).min(budget.largest_batch);
        } else if warmed_s >= budget.warm_up {
            break elapsed;
        }
    };
    // A run that outlasts the whole budget has long since warmed up, and counts as a sample.
    let mut unused = Some(warm_up).filter(|elapsed| elapsed.wall_s > budget.most);
    let (mut samples, mut spent_s) = (Vec::new(), 0.0);
    loop {
        let (elapsed, readying_s) = unused.take().map_or_else(|| run(batch), |it| Ok((it, 0.0)))?;
        spent_s += readying_s + elapsed.wall_s;
        samples.push(elapsed);
        let timing = summarise(&samples, batch);
        let is_tight = timing.confidence >= CONFIDENCE
            && timing.high_s - timing.low_s <= TIGHT * timing.median_s;
        let is_spent = samples.len() >= MAX_SAMPLES
            || spent_s >= budget.patience
            || (spent_s >= budget.most && samples.len() >= MIN_SAMPLES);
        if is_spent || (is_tight && spent_s >= budget.least) {
            return Ok(Some(timing));
        }
    }
}

/// The median, and an interval from order statistics, which assumes nothing about the noise's law.
fn summarise(samples: &[Elapsed], batch: u32) -> Timing {
    // One bad timestamp discredits them all, and clocks are never mixed.
    let by_device: Option<Vec<f64>> = samples.iter().map(|sample| sample.device_s).collect();
    let clock = if by_device.is_some() { Clock::Device } else { Clock::Wall };
    let mut seconds =
        by_device.unwrap_or_else(|| samples.iter().map(|sample| sample.wall_s).collect());
    seconds.iter_mut().for_each(|seconds| *seconds /= f64::from(batch));
    seconds.sort_by(f64::total_cmp);

    let count = seconds.len();
    let below_median = Binomial::new(0.5, count as u64).expect("a half is a probability");
    let coverage = |dropped: usize| 1.0 - 2.0 * below_median.cdf(dropped as u64);
    let dropped =
        (1..count / 2).take_while(|dropped| coverage(*dropped) >= CONFIDENCE).last().unwrap_or(0);
    Timing {
        median_s: seconds[(count - 1) / 2].midpoint(seconds[count / 2]),
        low_s: seconds[dropped],
        high_s: seconds[count - 1 - dropped],
        confidence: coverage(dropped),
        samples: count as u32,
        batch,
        clock,
        upload_s: 0.0,
        analysis_s: 0.0,
        download_s: 0.0,
        extra_bytes: None,
        flops: 0,
        bytes: 0,
        footprint_bytes: None,
        samples_per_s: None,
        yardstick_s: None,
        passes: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A made-up kernel of 10 µs behind a submission of 80 µs.
    fn measure_with(mut reading: impl FnMut(f64) -> Option<f64>) -> Timing {
        let mut run = |repeats| {
            let busy = f64::from(repeats) * 1e-5;
            Ok((Elapsed { wall_s: busy + 8e-5, device_s: reading(busy) }, 0.0))
        };
        measure(Budget::for_device(DeviceKind::Gpu, u32::MAX), &mut run).unwrap().unwrap()
    }

    #[test]
    fn lone_runs_are_not_batched_and_a_flush_spends_the_budget_but_is_not_timed() {
        let mut run =
            |repeats| Ok((Elapsed { wall_s: f64::from(repeats) * 1e-5, device_s: None }, 0.1));
        let timing = measure(Budget::for_device(DeviceKind::Gpu, 1), &mut run).unwrap().unwrap();
        assert_eq!((timing.batch, timing.samples, timing.median_s), (1, 3, 1e-5));
    }

    #[test]
    fn a_short_kernel_is_batched_and_outliers_do_not_move_its_median() {
        let mut calls = 0;
        let timing = measure_with(|busy| {
            calls += 1;
            Some(if calls % 5 == 0 { 4.0 * busy } else { busy })
        });
        assert_eq!((timing.clock, timing.batch), (Clock::Device, 200));
        assert!((timing.median_s - 1e-5).abs() < 1e-12, "{timing:?}");
    }

    #[test]
    fn a_missing_timestamp_moves_every_sample_to_the_wall_clock() {
        let mut calls = 0;
        let timing = measure_with(|busy| {
            calls += 1;
            (calls % 7 != 0).then_some(busy)
        });
        assert_eq!(timing.clock, Clock::Wall);
        assert!((timing.median_s - 1.04e-5).abs() < 1e-12, "{timing:?}");
    }

    #[test]
    fn the_interval_of_twenty_samples_runs_from_the_sixth_to_the_fifteenth() {
        let samples: Vec<_> =
            (1..=20).map(|s| Elapsed { wall_s: s.into(), device_s: None }).collect();
        let timing = summarise(&samples, 1);
        assert_eq!((timing.low_s, timing.median_s, timing.high_s), (6.0, 10.5, 15.0));
        assert!((timing.confidence - 0.958_610_5).abs() < 1e-6, "{timing:?}");
    }
}
