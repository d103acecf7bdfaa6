//! Host side of shaders/spgeam/.

use super::pair_job::SumRun;
use super::{scan, sparse_sum_of};
use crate::backend::{JobError, Shader};
use crate::op::Problem;
use crate::scalar::Scalar;

/// THREADS in spgeam/row.wgsl.
const ROW_THREADS: usize = 128;
/// SHARE in spgeam/path.wgsl.
const SHARE_LEN: usize = 1919;
/// SPAN in spgeam/same_pattern.wgsl.
const SAME_SPAN: usize = 4096;

fn note_rows<T: Scalar>(
    job: &mut SumRun<'_, T>,
    per_workgroup: usize,
    items_per_step: usize,
) -> Result<(), JobError> {
    let work = job.operands.entries_by_row().map(|entries| entries + 1);
    job.note_workers(|_, partition| {
        partition.add_workers(work, per_workgroup, items_per_step);
        Ok(())
    })
}

pub(super) fn row<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), JobError> {
    let rows = job.rows;
    note_rows(job, ROW_THREADS, 1)?;
    job.count_rows_then_fill(|bindings, phase| {
        Ok(vec![bindings.threads(&phase.shader::<T>("spgeam/row.wgsl"), rows)?])
    })
}

pub(super) fn row_loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    Some(problem.operation()?.longest_row() as u64 + 1)
}

/// With subgroups where the adapter has them.
pub(super) fn wavefront<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), JobError> {
    match job.gpu().info.limits.get("subgroup_max_size") {
        Some(&size) => {
            sweep(job, "spgeam/wavefront_subgroup.wgsl", if size > 32 { 64 } else { 32 })
        }
        None => portable_wavefront::<T, 32>(job),
    }
}

pub(super) fn portable_wavefront<T: Scalar, const LANES: usize>(
    job: &mut SumRun<'_, T>,
) -> Result<(), JobError> {
    sweep(job, "spgeam/wavefront_atomic.wgsl", LANES)
}

fn sweep<T: Scalar>(
    job: &mut SumRun<'_, T>,
    path: &'static str,
    lanes: usize,
) -> Result<(), JobError> {
    let rows = job.rows;
    job.variant = Some(format!("{}, {lanes} lanes", Shader::new(path).label()));
    // A lane can take an entry of each operand in one step.
    note_rows(job, 1, 2 * lanes)?;
    job.count_rows_then_fill(|bindings, phase| {
        Ok(vec![bindings.workgroups(&phase.shader::<T>(path).with_u32("LANES", lanes), rows)?])
    })
}

/// A window holds at least one entry, and windows do not overlap.
pub(super) fn wavefront_loop_len<T: Scalar, const LANES: usize>(
    problem: &Problem<T>,
) -> Option<u64> {
    let windows = sparse_sum_of(problem).ok()?.operands()[0].cols().div_ceil(LANES);
    Some(problem.operation()?.longest_row().min(windows) as u64 + 1)
}

pub(super) fn merge_path<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), JobError> {
    let [a, b] = job.operands.operands();
    let shares = (a.rows() + a.nnz() + b.nnz()).div_ceil(SHARE_LEN);
    if shares == 0 {
        // With no rows, all that there is to write is the one row pointer.
        return row(job);
    }
    job.bindings.scratch::<[u32; 3]>("cuts", shares + 1)?;
    job.bindings.scratch::<u32>("share_ptr", shares + 1)?;
    let partition = Shader::of::<T>("spgeam/partition.wgsl");
    job.enqueue_partitioning(&[job.bindings.threads(&partition, shares + 1)?])?;
    job.note_workers(|bindings, partition| {
        let steps: Vec<u32> =
            bindings.read::<[u32; 3]>("cuts")?.iter().map(|cut| cut.iter().sum()).collect();
        partition.add_workers(
            steps.windows(2).map(|ends| (ends[1] - ends[0]) as usize),
            1,
            SHARE_LEN + 1,
        );
        Ok(())
    })?;

    job.bindings.scratch::<[u32; 4]>("sources", shares * (SHARE_LEN + 1).div_ceil(32))?;
    let merge = scan::by_subgroups(Shader::of::<T>("spgeam/merge_path.wgsl"), job.gpu());
    let entries = job.total(vec![job.bindings.workgroups(&merge, shares)?], "share_ptr", shares)?;
    job.fill_result(entries, |job| {
        let gather = Shader::of::<T>("spgeam/gather.wgsl");
        job.gpu().enqueue(&[job.bindings.workgroups(&gather, shares)?])
    })
}

/// Adds entry by entry, and returns whether the device found that the operands have one pattern.
fn add_if_same_pattern<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<bool, JobError> {
    // A wrong guess costs a round trip, and a glance at a few columns avoids nearly all of them.
    const GLANCES: usize = 16;
    let [a, b] = job.operands.operands();
    let mut glances = (0..a.nnz()).step_by(a.nnz() / GLANCES + 2);
    if a.nnz() != b.nnz() || glances.any(|at| a.col_idx()[at] != b.col_idx()[at]) {
        return Ok(false);
    }
    job.size_result(["same_col_idx", "same_values"], a.nnz())?;
    job.bindings.scratch::<u32>("patterns_differ", 1)?;
    job.bindings.clear("patterns_differ")?;
    let (shader, spans) = (
        Shader::of::<T>("spgeam/same_pattern.wgsl"),
        a.nnz().max(a.rows() + 1).div_ceil(SAME_SPAN),
    );
    job.gpu().enqueue(&[job.bindings.workgroups(&shader, spans)?])?;
    Ok(job.bindings.read_one::<u32>("patterns_differ", 0)? == 0)
}

pub(super) fn auto<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), JobError> {
    if add_if_same_pattern(job)? {
        job.variant = Some("same_pattern".into());
        return Ok(());
    }
    // Barriers are what a software adapter is slowest at, and it has few threads to keep busy.
    let longest = || job.operands.entries_by_row().max().unwrap_or(0) as u64;
    let suits_rows = job.gpu().is_software() && job.gpu().can_loop(longest() + 1);
    job.variant = Some(if suits_rows { "row" } else { "merge_path" }.into());
    if suits_rows { row(job) } else { merge_path(job) }
}
