//! Host side of spgemm/dense_row.wgsl.

use super::batch_len;
use crate::backend::JobError;
use crate::builtin::pair_job::ProductRun;
use crate::kernel::sparse_product_of;
use crate::op::Problem;
use crate::scalar::Scalar;

/// THREADS in the shader.
const THREADS: usize = 64;

pub(in crate::builtin) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), JobError> {
    let (operands, rows, cols) = (job.operands, job.rows, job.operands.b().cols());
    let words = cols.div_ceil(32);
    let slots = batch_len(job.gpu(), [4 * words, size_of::<T>() * cols], 1, "one dense row")?
        .min(rows.max(1));
    // New flags are zero, and every row clears its own.
    job.bindings.scratch::<u32>("flags", slots * words)?;
    job.bindings.scratch::<T>("accumulators", slots * cols)?;
    job.note_workers(|_, partition| {
        partition.add_workers(
            operands.products_by_row().iter().map(|products| products + 1),
            1,
            THREADS,
        );
        Ok(())
    })?;
    job.count_rows_then_fill(|bindings, phase| {
        let shader = phase.shader::<T>("spgemm/dense_row.wgsl");
        let batch = |first_row: usize| {
            let end_row = rows.min(first_row + slots);
            bindings.count("first_row", first_row);
            bindings.count("end_row", end_row);
            bindings.workgroups(&shader, end_row - first_row)
        };
        (0..rows).step_by(slots).map(batch).collect()
    })
}

/// Iterations over A's entries and their rows of B, and then over one thread's flag words and bits.
pub(in crate::builtin) fn loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    let product = sparse_product_of(problem).ok()?;
    let words = product.b().cols().div_ceil(32 * THREADS);
    let row_loop_len = |row| {
        let (products, steps) = product.run_lens(row).fold((0, 0), |(products, steps), len| {
            (products + len, steps + len.div_ceil(THREADS) + 2)
        });
        (steps + 3 * words + products.min(32 * words)) as u64
    };
    (0..product.a().rows()).map(row_loop_len).max()
}
