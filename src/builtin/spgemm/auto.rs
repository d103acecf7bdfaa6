//! Choosing among the kernels by the census.

use super::bitmap::row_loop_len;
use super::{cost, hash_row, merge_path, merge_rows, take_census};
use crate::backend::JobError;
use crate::builtin::pair_job::ProductRun;
use crate::scalar::Scalar;

pub(in crate::builtin) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), JobError> {
    let census = take_census(job)?;
    let (gpu, a, b) = (job.gpu(), job.operands.a(), job.operands.b());
    // Barriers are what a software adapter is slowest at, and `merge_rows` has many.
    let is_in_step = gpu.is_software()
        || census.products_in_step >= (census.products - census.products_in_last_bin) / 2;
    let by_rows = match is_in_step {
        true => cost::in_step(job, &census),
        false => cost::in_shares(job, &census, merge_rows::share_capacity(job, &census)),
    };
    // The census does not say how many entries a long row has, and the others have too few to matter.
    let most_entries = if census.products_in_last_bin == 0 { 0 } else { a.cols().min(a.nnz()) };
    let loop_len = row_loop_len(census.most_in_a_row as usize, most_entries, b.cols());
    let sorts = merge_path::batch_capacity(job, &census).is_ok()
        && (by_rows > cost::sorted(&census) || !gpu.can_loop(loop_len));
    let (name, run_after): (_, fn(&mut _, &_) -> _) = match (sorts, is_in_step) {
        (true, _) => ("merge_path", merge_path::run_after),
        (false, true) => ("hash_row", hash_row::run_after),
        (false, false) => ("merge_rows", merge_rows::run_after),
    };
    job.variant = Some(name.into());
    run_after(job, &census)
}
