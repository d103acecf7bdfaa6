//! Whether a driver's cap on loop iterations explains a wrong result. docs/verdicts.md has the rule.

use super::case::{Depth, Ending, Subject, Watchdog, assay};
use super::sanitize::in_each_execution;
use crate::backend::{Device, discover};
use crate::kernel::{Job, Kernel};
use crate::matrix::Csr;
use crate::record::{DeviceInfo, Record, Severity, Status};
use crate::scalar::Scalar;
use crate::spec::{Backend, CaseId};

/// The bulk of the largest input that the sanitizer is asked about.
const MOST_SANITIZED: u64 = 1 << 22;
/// The driver counts once for all the invocations that it runs side by side, so where they take
/// different paths, each may be cut short after this share of the cap.
const SIDE_BY_SIDE: u64 = 16;
/// The lengths that rows are cut to, in turn, until the kernel's loops are well within the cap.
const CUT_ROWS: [usize; 3] = [1024, 16, 0];

/// How a case ends that `job` got wrong with `fault`. `retry` checks the kernel on another input.
pub(super) fn weigh<T: Scalar>(
    fault: String,
    cap: Option<u64>,
    (kernel, job): (&dyn Kernel<T>, &mut dyn Job<T>),
    subject: &Subject<T>,
    retry: impl FnOnce(&Subject<T>) -> Result<(), Ending>,
) -> Ending {
    let Some(cap) = cap else { return (Status::Fail, fault) };
    let Some(declared) = kernel.serial_loop_len(&subject.problem).filter(|len| *len > cap) else {
        let (terms, long) = (subject.longest_row() as u64, cap / 2);
        // Counting takes a compilation, which a small case is spared.
        let is_large = |a: &Csr<T>| (a.rows() + a.cols() + a.nnz()) as u64 >= long;
        let sign = if terms >= cap {
            format!("a row has {terms} terms")
        } else if subject.problem.matrix().is_some_and(is_large)
            && job.loops_reach(long) == Some(true)
        {
            format!("an invocation makes {long} iterations or more")
        } else {
            return (Status::Fail, fault);
        };
        return (
            Status::Fail,
            format!(
                "{fault}; {sign}, and this driver has a loop cap of {cap} iterations (a kernel that declares its `serial_loop_len` is excused)"
            ),
        );
    };
    let unexplained = |why: String| {
        (Status::Fail, format!("{fault}; the driver's loop cap is not the cause: {why}"))
    };
    if job.loops_reach(cap / SIDE_BY_SIDE) == Some(false) {
        return unexplained(format!(
            "`serial_loop_len` is {declared}, but no invocation made even {} iterations",
            cap / SIDE_BY_SIDE
        ));
    }
    if let Some((len, shortened)) = within_cap(kernel, subject, cap)
        && let Err((Status::Fail, again)) = retry(&shortened)
    {
        return unexplained(format!("with each row cut to {len} entries, {again}"));
    }
    let cause = format!("the driver's loop cap of {cap} iterations ends this kernel's {declared}");
    (Status::Known, format!("{cause} early: {fault}"))
}

/// For an operation that is data, whose loops no formula need describe: the cap is to blame if loops run
/// that long, and the sanitizer, which has no cap, gets the result right. `None` leaves it to [`weigh`].
pub(super) fn weigh_by_sanitizer<T: Scalar>(
    fault: &str,
    info: &DeviceInfo,
    (kernel, job): (&dyn Kernel<T>, &mut dyn Job<T>),
    subject: &Subject<T>,
    watchdog: &dyn Watchdog,
) -> Option<Ending> {
    let (cap, bulk) = (info.probes.loop_cap?, subject.problem.arrays()?.input.bulk());
    if job.loops_reach(cap / SIDE_BY_SIDE) != Some(true) {
        return Some((Status::Fail, fault.into()));
    }
    if bulk > MOST_SANITIZED {
        let hint = format!(
            "this driver ends loops after {cap} iterations, which may be the cause (a kernel that declares its `serial_loop_len` is excused)"
        );
        return kernel
            .serial_loop_len(&subject.problem)
            .is_none()
            .then(|| (Status::Fail, format!("{fault}; {hint}")));
    }
    let info = discover(Backend::Sanitizer, info.limits_setting).pop()?;
    let id = CaseId {
        op: kernel.op(),
        kernel: kernel.name().into(),
        dtype: T::DTYPE,
        input: String::new(),
    };
    let (device, mut record) = (Device::open(&info).ok()?, Record::new(&id, &info, false));
    let ending = in_each_execution(&device, bulk, &mut record, |_, record| {
        assay(kernel, subject, &device, &info, Depth::Glance, watchdog, record)
    });
    let is_sound = record.hazards.iter().all(|hazard| hazard.severity < Severity::Failure);
    // A result within bounds that prove little is still no sign of a fault.
    let was_judged = record.accuracy.is_some_and(|found| found.wrong == 0);
    Some(match ending {
        Ok(()) | Err((Status::Skip, _)) if is_sound && was_judged => (
            Status::Known,
            format!(
                "the driver's loop cap of {cap} iterations ends this kernel's loops early, and the sanitizer gets the result right: {fault}"
            ),
        ),
        _ => (Status::Fail, fault.into()),
    })
}

/// The same case with its long rows cut so short that, by the kernel's own account, it must be right.
fn within_cap<T: Scalar>(
    kernel: &dyn Kernel<T>,
    subject: &Subject<T>,
    cap: u64,
) -> Option<(usize, Subject<T>)> {
    let mut case = subject.problem.explicit()?;
    CUT_ROWS.into_iter().find_map(|len| {
        case.cut_rows_to(len);
        let problem = case.problem().ok()?;
        let fits = kernel.serial_loop_len(&problem)? <= cap / SIDE_BY_SIDE;
        fits.then(|| (len, subject.with_problem(problem)))
    })
}
