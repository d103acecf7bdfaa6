//! Host side of shaders/spgeam/.

use super::pair_job::SumRun;
use super::sparse_sum_of;
use crate::backend::{Fault, Shader};
use crate::op::Problem;
use crate::scalar::Scalar;

/// THREADS in spgeam/row.wgsl.
const ROW_THREADS: usize = 128;
/// THREADS and STEPS in spgeam/merge_path.wgsl.
const MERGE_THREADS: usize = 128;
const MERGE_STEPS: usize = 15;

fn note_rows<T: Scalar>(
    job: &mut SumRun<'_, T>,
    per_workgroup: usize,
    items_per_step: usize,
) -> Result<(), Fault> {
    let work = job.operands.entries_by_row().map(|entries| entries + 1);
    job.note_workers(|_, partition| {
        partition.add_workers(work, per_workgroup, items_per_step);
        Ok(())
    })
}

pub(super) fn row<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), Fault> {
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
pub(super) fn wavefront<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), Fault> {
    match job.gpu().info.limits.get("subgroup_max_size") {
        Some(&size) => {
            sweep(job, "spgeam/wavefront_subgroup.wgsl", if size > 32 { 64 } else { 32 })
        }
        None => portable_wavefront::<T, 32>(job),
    }
}

pub(super) fn portable_wavefront<T: Scalar, const LANES: usize>(
    job: &mut SumRun<'_, T>,
) -> Result<(), Fault> {
    sweep(job, "spgeam/wavefront_atomic.wgsl", LANES)
}

fn sweep<T: Scalar>(
    job: &mut SumRun<'_, T>,
    path: &'static str,
    lanes: usize,
) -> Result<(), Fault> {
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

pub(super) fn merge_path<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), Fault> {
    let [a, b] = job.operands.operands();
    let share_len = MERGE_THREADS * MERGE_STEPS - 1;
    let shares = (a.rows() + a.nnz() + b.nnz()).div_ceil(share_len);
    if shares == 0 {
        // With no rows, all that there is to write is the one row pointer.
        return row(job);
    }
    job.bindings.scratch::<[u32; 3]>("cuts", shares + 1)?;
    job.bindings.scratch::<u32>("share_ptr", shares + 1)?;
    let partition = Shader::of::<T>("spgeam/partition.wgsl").with_u32("SHARE", share_len);
    job.enqueue_partitioning(&[job.bindings.threads(&partition, shares + 1)?])?;
    job.note_workers(|bindings, partition| {
        let steps: Vec<u32> =
            bindings.read::<[u32; 3]>("cuts")?.iter().map(|cut| cut.iter().sum()).collect();
        partition.add_workers(
            steps.windows(2).map(|ends| (ends[1] - ends[0]) as usize),
            1,
            share_len + 1,
        );
        Ok(())
    })?;

    job.bindings.scratch::<[u32; 4]>("sources", shares * (share_len + 1).div_ceil(32))?;
    let shader = |path| Shader::of::<T>(path).with_u32("SHARE", share_len);
    let counting = vec![job.bindings.workgroups(&shader("spgeam/merge_path.wgsl"), shares)?];
    let entries = job.total(counting, "share_ptr", shares)?;
    job.fill_result(entries, |job| {
        job.gpu().enqueue(&[job.bindings.workgroups(&shader("spgeam/gather.wgsl"), shares)?])
    })
}

pub(super) fn auto<T: Scalar>(job: &mut SumRun<'_, T>) -> Result<(), Fault> {
    // Barriers are what a software adapter is slowest at, and it has few threads to keep busy.
    let longest = || job.operands.entries_by_row().max().unwrap_or(0) as u64;
    let suits_rows = job.gpu().is_software() && job.gpu().can_loop(longest() + 1);
    job.variant = Some(if suits_rows { "row" } else { "merge_path" }.into());
    if suits_rows { row(job) } else { merge_path(job) }
}
