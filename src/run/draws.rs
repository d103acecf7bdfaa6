//! One sampler on one input and one device: drawn from, judged, and then perhaps timed.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::case::{Ending, Watchdog, fail_on};
use super::timing::time;
use crate::backend::{Device, JobError};
use crate::distribution::battery::exact_check;
use crate::kernel::{Job, Kernel, SamplerJob, UNDRAWN};
use crate::op::{Output, Problem, Sampler, SamplerInput, Window};
use crate::record::{Check, DeviceInfo, Evidence, Fit, Record, TestResult, Timing};

/// The seeds on either side each give this share of the draws. Between them they show a stream
/// that is another's shifted, whichever way.
const OTHER_SEED_SHARE: usize = 8;
const REPEATED_DRAWS: usize = 1 << 14;
/// No whole number of workgroups, and then none of quads, to show a sampler that rounds its count.
const RAGGED_DRAWS: [usize; 2] = [4100, 4099];
/// With fewer draws, the battery cannot tell a continuous law from a constant at its median.
const LEAST_DRAWS: usize = 34;
/// More draws than this are made in two windows at least, so that a wrong `first` shows. The first
/// has seven eighths of them: a short period shows only within a window, where each has its own seed.
const MOST_IN_ONE_WINDOW: usize = 1 << 14;
/// A sampler's domain may ask for multiples of a workgroup's draws.
const ROUND_COUNT: usize = 1 << 13;

fn sampler_job(job: &mut dyn Job<f32>) -> Result<&mut dyn SamplerJob, JobError> {
    job.as_sampler().ok_or_else(|| JobError::Failed("this kernel's job is not a sampler".into()))
}

fn is_undrawn(value: f32) -> bool {
    value.to_bits() == UNDRAWN.to_bits()
}

/// Hands over a window's values in order, a part at a time, for as long as `take` wants more.
pub(crate) fn stream_draws(
    job: &mut dyn Job<f32>,
    window: Window,
    width: usize,
    take: &mut dyn FnMut(Vec<f32>) -> bool,
) -> Result<(), JobError> {
    let most = (window.count / 8 * 7 / ROUND_COUNT * ROUND_COUNT).max(MOST_IN_ONE_WINDOW);
    for part in window.split(sampler_job(job)?.largest_window().min(most)) {
        sampler_job(job)?.seek(part)?;
        job.reset(&[UNDRAWN])?;
        job.run(1)?;
        match job.read_back()? {
            Output::Dense(values) if values.len() == part.count * width => {
                if !take(values) {
                    break;
                }
            }
            _ => {
                return Err(JobError::Failed(format!(
                    "asked for {} draws, it gave another number",
                    part.count
                )));
            }
        }
    }
    Ok(())
}

/// Fills in `record`'s findings, and returns how the case ended unless it passed.
pub(super) fn assay(
    kernel: &dyn Kernel<f32>,
    (input, seed): (&SamplerInput, u64),
    device: &Device,
    info: &DeviceInfo,
    timed: bool,
    watchdog: &dyn Watchdog,
    record: &mut Record,
) -> Result<(), Ending> {
    let (problem, width) = (Problem::Sample(input.sampler.clone()), input.sampler.width());
    let described = [record.input.as_bytes(), input.file_bytes()].concat();
    record.input_hash = Some(format!("{:016x}", xxh3_64_with_seed(&described, seed)));
    device.take_upload_time();
    watchdog.entering_kernel();
    let mut job = kernel.prepare(device, &problem)?;
    let (job, upload_s) = (job.as_mut(), device.take_upload_time());
    record.variant = job.variant();
    sampler_job(job)?.check_itself(seed)?;

    let draw = |job: &mut dyn Job<f32>, seed: u64, count: usize| {
        let mut all = Vec::new();
        stream_draws(job, Window::new(seed, count), width, &mut |values| {
            watchdog.entering_kernel();
            if all.is_empty() {
                all = values
            } else {
                all.extend(values)
            }
            true
        })
        .map(|()| all)
    };
    let mut brief_hash = || {
        draw(job, seed, input.draws.min(REPEATED_DRAWS)).map(|values| Output::Dense(values).hash())
    };
    let hash = brief_hash()?;
    (record.reproducible, record.output_hash) = (Some(brief_hash()? == hash), Some(hash));
    let first = |values: &[f32], is_faulty: fn(f32) -> bool, check: Check, fault: &str| {
        let draw = values.iter().position(|value| is_faulty(*value))? / width;
        Some((
            check,
            format!("asked for {} draws, it {fault} at draw {draw}", values.len() / width),
        ))
    };
    let first_unwritten =
        |values: &[f32]| first(values, is_undrawn, Check::Poison, "left the output's poison");
    let (mut unwritten, mut computed_nan, mut stray) = (None, None, None);
    for count in RAGGED_DRAWS.into_iter().filter(|count| *count <= input.draws) {
        let values = match draw(job, seed, count) {
            // Its domain may ask for round counts.
            Err(JobError::Unsupported(_)) => continue,
            values => values?,
        };
        unwritten = unwritten.or(first_unwritten(&values));
        computed_nan = computed_nan.or(first(&values, f32::is_nan, Check::Nan, "computed a NaN"));
        stray = stray.or(job.stray_write()?);
    }
    let before = draw(job, seed.wrapping_sub(1), input.draws / OTHER_SEED_SHARE)?;
    let after = draw(job, seed.wrapping_add(1), input.draws / OTHER_SEED_SHARE)?;
    let draws = draw(job, seed, input.draws)?;
    stray = stray.or(job.stray_write()?);
    watchdog.leaving_kernel();
    let findings = input.sampler.judge(&draws, &[&before, &after]);
    unwritten = unwritten.or_else(|| first_unwritten(&draws));
    let is_constant = draws.chunks(width).all(|draw| draw == &draws[..width]);
    drop(draws);

    let beyond = Window { seed, first: input.draws.next_multiple_of(4) as u64, count: input.scan };
    let mut scanned = None;
    // A scan may take far longer than the battery, and could not change a failure.
    if input.scan > 0 && findings.failures().next().is_none() {
        scanned = scan_on_the_device(sampler_job(job)?, beyond, watchdog)?;
        if scanned.is_none() && kernel.is_peer() {
            record.message = "not scanned: this peer cannot search its draws on a device".into();
        } else if scanned.is_none() {
            scanned = Some(scan_on_the_host(job, &input.sampler, beyond, watchdog)?);
        }
    }
    let fit = record.fit.insert(Fit { tests: findings.tests, picture: findings.picture });
    fit.tests.extend(scanned);
    let fault;
    (record.check, fault) = unwritten.or(describe_failures(&fit.tests)).or(computed_nan).unzip();
    watchdog.entering_kernel();
    fail_on(fault, stray.or(job.stray_write()?), record)?;
    record.weak_evidence = match input.draws {
        ..LEAST_DRAWS => Some(Evidence::FewDraws),
        _ => is_constant.then_some(Evidence::Trivial),
    };
    let first = Window::new(seed, input.draws).split(sampler_job(job)?.largest_window()).next();
    if let Some(window) = first.filter(|_| timed) {
        watchdog.entering_kernel();
        sampler_job(job)?.seek(window)?;
        let (samples, bytes) =
            (window.count as f64, (window.count * width * size_of::<f32>()) as u64);
        let complete = |timing: Timing| Timing {
            upload_s,
            bytes,
            samples_per_s: Some(samples / timing.median_s),
            ..timing
        };
        record.timing = time(job, &problem, device, info, watchdog)?.map(complete);
    }
    Ok(())
}

/// The search for rare strays, where the kernel can make it on its device.
fn scan_on_the_device(
    job: &mut dyn SamplerJob,
    window: Window,
    watchdog: &dyn Watchdog,
) -> Result<Option<TestResult>, JobError> {
    let (mut strays, mut example) = (0, None);
    for part in window.split(job.largest_window()) {
        watchdog.entering_kernel();
        let Some((count, value)) = job.scan(part)? else { return Ok(None) };
        example = example.or((count > 0).then_some((value, part.first)));
        strays += count as usize;
    }
    Ok(Some(scan_result(strays, example, window.count)))
}

/// The same search, of as many draws as are worth reading back.
fn scan_on_the_host(
    job: &mut dyn Job<f32>,
    sampler: &Sampler,
    window: Window,
    watchdog: &dyn Watchdog,
) -> Result<TestResult, JobError> {
    let window = Window { count: window.count.min(SamplerInput::LONG_SCAN), ..window };
    let (support, width) = (sampler.attainable(), sampler.width());
    let (mut strays, mut example, mut first) = (0, None, window.first);
    stream_draws(job, window, width, &mut |values| {
        watchdog.entering_kernel();
        for (place, &value) in values.iter().enumerate() {
            if !(support.contains(value) && sampler.has_weight(place, value)) {
                example.get_or_insert((value, first + (place / width) as u64));
                strays += 1;
            }
        }
        first += (values.len() / width) as u64;
        true
    })?;
    Ok(scan_result(strays, example, window.count))
}

/// `example` is a stray, and a draw that it does not come before.
fn scan_result(strays: usize, example: Option<(f32, u64)>, draws: usize) -> TestResult {
    let result = exact_check("rare_event_scan", strays, draws);
    let detail = match example {
        Some((value, first)) if is_undrawn(value) => {
            format!("one was never written, among the draws from {first}")
        }
        Some((value, first)) => format!("one is {value:?}, among the draws from {first}"),
        None => format!(
            "one stray in {:.2e} draws would have shown, with a chance of 99%",
            result.detectable.recip()
        ),
    };
    TestResult { detail, ..result }
}

fn check_of(test: &str) -> Check {
    let is_any = |names: &[&str]| names.iter().any(|name| test.contains(name));
    match is_any(&["lag_", "other_seed", "_blocks"]) {
        true => Check::Independence,
        false if test == "totals" || is_any(&["support", "rare_event_scan"]) => Check::Support,
        false => Check::Fit,
    }
}

fn describe_failures(tests: &[TestResult]) -> Option<(Check, String)> {
    let failed: Vec<&TestResult> = tests.iter().filter(|test| !test.passed()).collect();
    let (TestResult { name, statistic, p_value, level, draws, detail, .. }, rest) =
        failed.split_first()?;
    let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
    let others = rest.iter().map(|test| test.name.as_str()).collect::<Vec<_>>().join(", ");
    let others = if rest.is_empty() { others } else { format!("; also failed: {others}") };
    let check = check_of(name);
    let finding = match check {
        Check::Support => format!("{name}: {statistic} of {draws} draws are impossible{detail}"),
        _ => format!(
            "{name} is {statistic:.3e} over {draws} draws{detail}: p = {p_value:.1e}, below the level of {level:e}"
        ),
    };
    Some((check, finding + &others))
}
