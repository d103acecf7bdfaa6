//! Host side of shaders/spmv/.

use super::merge_path::{self, Packing};
use super::product_job::{ProductJob, RowLens, Workers};
use crate::backend::{JobError, Shader};
use crate::matrix::Pattern;
use crate::op::Problem;
use crate::scalar::Scalar;

/// THREADS in spmv/vector.wgsl.
const VECTOR_THREADS: usize = 128;
/// THREADS in spmv/merge_path.wgsl.
const MERGE_THREADS: usize = 128;
/// Of `filled_rows`.
const SOFTWARE_LANES: usize = 4;
/// ROWS over THREADS in spmv/filled_rows.wgsl.
const ROWS_PER_THREAD: usize = 2;

pub(super) fn row<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    let shader = Shader::of::<T>("spmv/row.wgsl");
    job.push_row_pass(&shader, job.product.a.rows(), 1, 1)
}

/// Iterations of a loop that takes every `stride`th quad of a row, with its final test.
pub(super) fn quad_loop_len(row_len: usize, stride: usize) -> u64 {
    (row_len.div_ceil(4) + 1).div_ceil(stride) as u64 + 1
}

pub(super) fn row_loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    Some(quad_loop_len(problem.matrix()?.max_row_len(), 1))
}

/// About one lane per quad of a row, and fewer past eight lanes, where summing them begins to tell.
fn lanes_for(row_len: usize) -> usize {
    row_len.div_ceil(4).min(row_len.div_ceil(6).max(8)).next_power_of_two().clamp(2, 32)
}

fn lanes(a: &Pattern) -> usize {
    lanes_for(a.nnz() / a.rows().max(1))
}

pub(super) fn vector<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    // On a GPU, more lanes if the longest row would outlast all the others. One of its iterations
    // takes about as long as the whole device needs for this many entries.
    const ENTRIES_PER_ITERATION: usize = 1 << 17;
    let longest = if job.bindings.gpu.is_software() { 0 } else { job.row_lens().longest };
    let iterations = (job.product.a.nnz() / ENTRIES_PER_ITERATION).max(4);
    vector_of(
        job,
        lanes(&job.product.a).max((longest / (4 * iterations)).next_power_of_two().min(32)),
    )
}

fn vector_of<T: Scalar>(job: &mut ProductJob<'_, T>, lanes: usize) -> Result<(), JobError> {
    let shader = Shader::of::<T>("spmv/vector.wgsl").with_u32("LANES", lanes);
    job.variant = Some(format!("vector, {lanes} lanes"));
    let workgroups = job.product.a.rows().div_ceil(VECTOR_THREADS / lanes);
    job.push_row_pass(&shader, workgroups * VECTOR_THREADS, lanes, 1)
}

pub(super) fn vector_loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    let a = problem.matrix()?;
    Some(quad_loop_len(a.max_row_len(), lanes(a)) + lanes(a) as u64 / 2 + 1)
}

/// Teams are half as wide as `vector`'s, so that a workgroup's few rows all run at once.
pub(super) fn filled_rows<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    // A software adapter takes long to compile each width, and gets one.
    let lanes = if job.bindings.gpu.is_software() {
        SOFTWARE_LANES
    } else {
        lanes_for(job.row_lens().mean / 2)
    };
    let shader = Shader::of::<T>("spmv/filled_rows.wgsl").with_u32("LANES", lanes);
    job.variant = Some(format!("filled_rows, {lanes} lanes"));
    let pass = job.bindings.threads(&shader, job.product.a.rows().div_ceil(ROWS_PER_THREAD))?;
    let threads = pass.workgroup_size();
    job.workers = Some(Workers::FilledRows {
        lanes,
        teams: threads / lanes,
        rows: ROWS_PER_THREAD * threads,
    });
    job.passes.push(pass);
    Ok(())
}

/// On a software adapter, the only kind seen to have a cap. A team takes at most 2 * `lanes` rows.
pub(super) fn filled_rows_loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    let a = problem.matrix()?;
    let lanes = SOFTWARE_LANES;
    let entries = a.nnz().min(2 * lanes * a.max_row_len());
    Some(quad_loop_len(entries, lanes) + (2 * lanes * (lanes / 2 + 5)) as u64)
}

pub(super) fn merge_path<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    // Two quads per thread, less the entries that alignment may add.
    let share_len = 8 * MERGE_THREADS - 3;
    let walk = Shader::of::<T>("spmv/merge_path.wgsl");
    merge_path::plan(job, walk, Packing::scalars(1), share_len, MERGE_THREADS)
}

pub(super) fn auto<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    let RowLens { longest, mean, are_mostly_empty, are_in_step } = job.row_lens();
    let (gpu, a) = (job.bindings.gpu, &job.product.a);
    // Barriers are what a software adapter is slowest at, and it has few threads to keep busy.
    let suits_rows =
        if gpu.is_software() { gpu.can_loop(quad_loop_len(longest, 1)) } else { longest <= 8 };
    if suits_rows {
        job.variant = Some("row".into());
        row(job)
    } else if longest <= 2 * mean && longest <= 1024 {
        match (are_mostly_empty, are_in_step) {
            (true, _) => filled_rows(job),
            // Where gathers hit the cache, a lane is best given a quad and a half.
            (false, true) => vector_of(job, (2 * ((mean + 6) / 12)).clamp(2, lanes(a))),
            (false, false) => vector_of(job, lanes(a)),
        }
    } else {
        job.variant = Some("merge_path".into());
        merge_path(job)
    }
}
