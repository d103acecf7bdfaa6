//! Host side of spgemm/dense_row.wgsl.

use super::room::batch_len;
use crate::kernels::Real;
use crate::kernels::engine::shader_constant;
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Entries, SparseResult};
use crate::kernels::workers::{Crew, Jobs};

const SHADER: &str = "spgemm/dense_row.wgsl";
const THREADS: usize = shader_constant(SHADER, "THREADS");

pub(super) fn plan<T: Real>(plan: &mut SparseResult<T>) -> Result<Entries> {
    let (rows, cols) = (plan.a.rows, plan.b.cols);
    let words = cols.div_ceil(32);
    let sizes = [4 * words, size_of::<T>() * cols];
    let slots = batch_len(plan.profile(), sizes, 1, "one dense row")?.min(rows.max(1));
    // New flags are zero, and every row clears its own.
    plan.planner.scratch::<u32>("flags", slots * words)?;
    plan.planner.scratch::<T>("accumulators", slots * cols)?;
    plan.crews.push(Crew::known(Jobs::AllRows, 1, THREADS));
    plan.count_rows_then_fill(usize::MAX, |planner, phase| {
        let shader = phase.shader::<T>(SHADER);
        let batch = |first_row: usize| {
            let end_row = rows.min(first_row + slots);
            planner.count("first_row", first_row);
            planner.count("end_row", end_row);
            planner.workgroups(&shader, end_row - first_row)
        };
        (0..rows).step_by(slots).map(batch).collect()
    })
}

/// Iterations over A's entries and their rows of B, and then over one thread's flag words and bits.
pub(super) fn loop_len(cols: usize, met_rows: impl Iterator<Item = usize>) -> u64 {
    let words = cols.div_ceil(32 * THREADS);
    let (products, steps) = met_rows
        .fold((0, 0), |(products, steps), len| (products + len, steps + len.div_ceil(THREADS) + 2));
    (steps + 3 * words + products.min(32 * words)) as u64
}
