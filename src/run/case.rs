//! One kernel on one input and one device: checked, and then perhaps timed.

use std::cell::OnceCell;
use std::time::Instant;

use super::loop_cap;
use super::timing::time;
use crate::backend::{Device, JobError};
use crate::error::Error;
use crate::kernel::{Job, Kernel};
use crate::matrix::Loader;
use crate::op::{AnyInput, Operation, Output, Problem, Reference, Verdict};
use crate::record::{Accuracy, Check, DeviceInfo, Evidence, Record, Status, Timing};
use crate::scalar::Scalar;
use crate::spec::{CaseId, Op};

/// What is done with a kernel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// One run is checked, of a case that has passed in another way.
    Glance,
    /// Two runs are, each from a different poison.
    Check,
    CheckAndTime,
}

impl Depth {
    pub fn of(is_repeat: bool, timed: bool) -> Self {
        match (is_repeat, timed) {
            (true, _) => Self::Glance,
            (false, false) => Self::Check,
            (false, true) => Self::CheckAndTime,
        }
    }
}

/// Any ending but a pass.
pub(super) type Ending = (Status, String);

impl From<JobError> for Ending {
    fn from(fault: JobError) -> Self {
        let status = match fault {
            JobError::Unsupported(_) => Status::Skip,
            JobError::Failed(_) => Status::Fail,
            JobError::DeviceLost(_) => Status::Crash,
        };
        (status, fault.to_string())
    }
}

/// Is told when control passes to the kernel and back. Each entry restarts the time-out.
pub(super) trait Watchdog {
    fn entering_kernel(&self);
    fn leaving_kernel(&self);
}

/// An input, with what every kernel's check of it shares.
pub(super) struct Subject<T> {
    op: Op,
    input: String,
    matrix_key: Option<String>,
    hash: String,
    pub problem: Problem<T>,
    /// Why no kernel is asked for the result.
    refusal: Option<String>,
    /// Not computed until some device has room for the input.
    reference: OnceCell<Result<Reference, String>>,
}

impl<T: Scalar> Subject<T> {
    pub fn build(id: &CaseId, loader: &mut Loader) -> Result<Self, Ending> {
        let harness_error = |error: Error| (Status::Error, error.to_string());
        let input = AnyInput::parse(id.op, &id.input).map_err(harness_error)?;
        let problem = Problem::build(&input, loader).map_err(harness_error)?;
        let matrix_key = input.matrix().map(ToString::to_string);
        Ok(Self { matrix_key, ..Self::of(id.op, &id.input, problem) })
    }

    fn of(op: Op, input: &str, problem: Problem<T>) -> Self {
        let (hash, refusal) = (operation_of(&problem).hash(), operation_of(&problem).refusal());
        let (input, reference) = (input.into(), OnceCell::new());
        Self { op, input, matrix_key: None, hash, problem, refusal, reference }
    }

    /// A variation on this input.
    pub fn with_problem(&self, problem: Problem<T>) -> Self {
        Self::of(self.op, &self.input, problem)
    }

    pub fn longest_row(&self) -> usize {
        operation_of(&self.problem).longest_row()
    }

    pub fn is_for(&self, id: &CaseId) -> bool {
        self.op == id.op && self.input == id.input
    }

    fn reference(&self) -> Result<&Reference, Ending> {
        let reference = self.reference.get_or_init(|| operation_of(&self.problem).reference());
        reference.as_ref().map_err(|disagreement| (Status::Error, disagreement.clone()))
    }
}

fn operation_of<T: Scalar>(problem: &Problem<T>) -> &dyn Operation<T> {
    problem.operation().expect("samplers are judged in `draws`")
}

/// Fills in `record`'s findings, and returns how the case ended unless it passed.
pub(super) fn assay<T: Scalar>(
    kernel: &dyn Kernel<T>,
    subject: &Subject<T>,
    device: &Device,
    info: &DeviceInfo,
    depth: Depth,
    watchdog: &dyn Watchdog,
    record: &mut Record,
) -> Result<(), Ending> {
    record.matrix = subject.matrix_key.clone();
    record.input_hash = Some(subject.hash.clone());
    if let Some(refusal) = &subject.refusal {
        return Err((Status::Skip, refusal.clone()));
    }
    device.take_upload_time();
    watchdog.entering_kernel();
    let mut job = kernel.prepare(device, &subject.problem)?;
    let upload_s = device.take_upload_time();
    job.analyse()?;

    let drops_zeros = kernel.drops_zeros();
    let mut examination = Examination {
        job: job.as_mut(),
        subject,
        drops_zeros,
        bound_factor: kernel.bound_factor(),
        widened: OnceCell::new(),
        watchdog,
        record,
        download_s: 0.0,
        is_telling: true,
    };
    let checked_runs = if depth == Depth::Glance { 1 } else { 2 };
    let fault = loop {
        let mut runs = (0..checked_runs).map(|run| examination.check_run(run));
        match runs.find_map(Result::transpose).transpose()? {
            Some(fault) if kernel.is_peer() && examination.try_another_algorithm(&fault)? => {}
            fault => break fault,
        }
    };
    let blind_spot = examination.note_tolerance()?;
    let Examination { download_s, is_telling, .. } = examination;
    watchdog.entering_kernel();
    let stray = job.stray_write()?;
    if let (Some(fault), None) = (&fault, &stray) {
        let retry = |other: &Subject<T>| {
            assay(kernel, other, device, info, Depth::Check, watchdog, &mut record.clone())
        };
        let cap = info.probes.loop_cap;
        if let Some(ending) =
            loop_cap::weigh_by_sanitizer(fault, info, (kernel, job.as_mut()), subject, watchdog)
        {
            return Err(ending);
        }
        return Err(loop_cap::weigh(fault.clone(), cap, (kernel, job.as_mut()), subject, retry));
    }
    fail_on(fault, stray, record)?;
    if let Some(reason) = blind_spot {
        record
            .accuracy
            .iter_mut()
            .for_each(|found| (found.unchecked, found.exact) = (found.elements, 0));
        return Err((Status::Skip, reason));
    }
    if !is_telling {
        if record.accuracy.as_ref().is_some_and(|found| found.unchecked > 0) {
            let reason = "no sum could be checked: each may overflow or has a vacuous bound";
            return Err((Status::Skip, reason.into()));
        }
        record.weak_evidence = Some(Evidence::Trivial);
    }
    if depth == Depth::CheckAndTime
        && let Some(timing) = time(job.as_mut(), &subject.problem, device, info, watchdog)?
    {
        let operation = operation_of(&subject.problem);
        let (flops, bytes) = operation.flops_and_bytes(subject.reference()?);
        let footprint_bytes = Some(bytes - operation.bytes_counted_twice());
        record.input_class = operation.input_class();
        if let Some(schedule) = kernel.schedule() {
            record.balance = job.partition()?.map(|partition| partition.balance(schedule, &timing));
        }
        record.timing =
            Some(Timing { upload_s, download_s, flops, bytes, footprint_bytes, ..timing });
    }
    Ok(())
}

/// Ends the case if its result is wrong or it wrote astray. Neither hides the other.
pub(super) fn fail_on(
    fault: Option<String>,
    stray: Option<String>,
    record: &mut Record,
) -> Result<(), Ending> {
    let message = match (fault, stray) {
        (None, None) => return Ok(()),
        (Some(fault), None) => fault,
        (None, Some(stray)) => {
            record.check = Some(Check::StrayWrite);
            stray
        }
        (Some(fault), Some(stray)) => {
            format!("{fault}; it also {}", record.stray_write.insert(stray))
        }
    };
    Err((Status::Fail, message))
}

struct Examination<'a, T> {
    job: &'a mut dyn Job<T>,
    subject: &'a Subject<T>,
    drops_zeros: bool,
    bound_factor: f64,
    /// The subject's reference with that factor, unless it is 1.
    widened: OnceCell<Reference>,
    watchdog: &'a dyn Watchdog,
    record: &'a mut Record,
    download_s: f64,
    is_telling: bool,
}

impl<T: Scalar> Examination<'_, T> {
    /// Has the job leave out the algorithm that was wrong, and keeps only a note of it.
    fn try_another_algorithm(&mut self, fault: &str) -> Result<bool, Ending> {
        self.watchdog.entering_kernel();
        if !self.job.fall_back()? {
            return Ok(false);
        }
        let record = &mut *self.record;
        let name = record.variant.take().unwrap_or_else(|| "an algorithm".into());
        let separator = if record.message.is_empty() { "" } else { "; " };
        record.message += &format!("{separator}{name} {}: {fault}", Record::LEFT_OUT);
        (record.output_hash, record.reproducible) = (None, None);
        (record.accuracy, record.check) = (None, None);
        Ok(true)
    }

    /// Runs the kernel from the output's contents for that run.
    fn output_of(&mut self, run: usize) -> Result<Output<T>, Ending> {
        let initial = self.subject.problem.initial_output(run);
        self.watchdog.entering_kernel();
        self.job.reset(&initial)?;
        drop(initial);
        self.job.run(1)?;
        let start = Instant::now();
        let output = self.job.read_back()?;
        self.download_s = start.elapsed().as_secs_f64();
        self.watchdog.leaving_kernel();
        Ok(output)
    }

    fn reference(&self) -> Result<&Reference, Ending> {
        let (usual, factor) = (self.subject.reference()?, self.bound_factor);
        let arrays = self.subject.problem.arrays().filter(|_| factor != 1.0);
        Ok(arrays
            .map_or(usual, |arrays| self.widened.get_or_init(|| arrays.widened(usual, factor))))
    }

    /// Records where the bounds came from. Returns why they prove nothing here, if they do not.
    fn note_tolerance(&mut self) -> Result<Option<String>, Ending> {
        let Some(arrays) = self.subject.problem.arrays() else { return Ok(None) };
        let reference = self.reference()?;
        let blind_spot = arrays.blind_spot(reference);
        let tolerance = arrays.tolerance(reference, self.bound_factor);
        (self.record.tolerance, self.record.doubt) = (Some(tolerance), reference.doubt.clone());
        Ok(blind_spot)
    }

    fn judge(&self, output: &Output<T>) -> Result<Verdict, Ending> {
        let operation = operation_of(&self.subject.problem);
        Ok(operation.judge(self.reference()?, output, self.drops_zeros))
    }

    /// The first run's output starts as NaN, so only a run from a finite start tells whose NaN it is.
    fn trace_nan(&mut self, first: Verdict) -> Result<Verdict, Ending> {
        let output = self.output_of(1)?;
        let second = self.judge(&output)?;
        let (verdict, check, cause) = match second.check == Check::Nan {
            true => (second, Check::Nan, "the kernel computed this NaN"),
            false => (
                first,
                Check::Poison,
                "outputs start as NaN, and this one is unwritten, added to, or read despite beta = 0",
            ),
        };
        Ok(Verdict {
            fault: verdict.fault.map(|fault| format!("{fault}; {cause}")),
            check,
            ..verdict
        })
    }

    /// Runs the kernel once, and says what is wrong with its result.
    fn check_run(&mut self, run: usize) -> Result<Option<String>, Ending> {
        let output = self.output_of(run)?;
        (self.record.variant, self.record.output_nnz) = (self.job.variant(), output.nnz());
        let hash = output.hash();
        let repeats_first = *self.record.output_hash.get_or_insert_with(|| hash.clone()) == hash;
        if run > 0 {
            self.record.reproducible =
                Some(repeats_first && self.record.reproducible != Some(false));
            if repeats_first {
                return Ok(None);
            }
        }
        let mut verdict = self.judge(&output)?;
        if run == 0 && verdict.check == Check::Nan {
            verdict = self.trace_nan(verdict)?;
        }
        let Verdict { accuracy, fault, check, is_telling } = verdict;
        let hint = || self.job.layout_hint(check == Check::Nan).map(|hint| format!("; {hint}"));
        let fault = fault.map(|fault| fault + &hint().unwrap_or_default());
        self.is_telling = is_telling;
        self.record.check = fault.as_ref().map(|_| if run == 0 { check } else { Check::Rerun });
        let ratio =
            |found: &Option<_>| found.as_ref().map(|found: &Accuracy| found.max_error_over_bound);
        if fault.is_some() || ratio(&accuracy) > ratio(&self.record.accuracy) {
            self.record.accuracy = accuracy;
        }
        Ok(fault.map(
            |fault| if run == 0 { fault } else { format!("only on run {}: {fault}", run + 1) },
        ))
    }
}
