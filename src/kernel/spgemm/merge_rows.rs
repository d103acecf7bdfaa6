//! Equal shares of the products, cut at row boundaries.

use super::take_census;
use super::workspace::{PORTABLE_THREADS, Workspace};
use crate::backend::{Fault, Shader};
use crate::kernel::pair_job::ProductRun;
use crate::scalar::Scalar;

/// ROW_COST and SHARE in spgemm/partition_rows.wgsl.
const ROW_COST: usize = 32;
const SHARE_LEN: usize = 128;

pub(in crate::kernel) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), Fault> {
    let (operands, census) = (job.operands, take_census(job)?);
    let shares = (census.products as usize / ROW_COST + job.rows).div_ceil(SHARE_LEN);
    job.bindings.count("shares", shares);
    job.bindings.scratch::<u32>("first_rows", shares + 1)?;
    job.enqueue_partitioning(&[job
        .bindings
        .threads(&Shader::of::<T>("spgemm/partition_rows.wgsl"), shares + 1)?])?;

    // One size serves every row, so it is the smallest that holds the longest. A software adapter
    // takes seconds to compile this shader, and gets the same size for every matrix.
    let largest = Workspace::largest_table::<T>(job.gpu()).threads;
    let wanted = if job.gpu().is_software() {
        PORTABLE_THREADS
    } else {
        (census.most_in_a_row as usize).div_ceil(4)
    };
    let workspace = Workspace { threads: wanted.next_power_of_two().clamp(32, largest) };
    job.note_workers(|bindings, partition| {
        let (first_rows, products) =
            (bindings.read::<u32>("first_rows")?, operands.products_by_row());
        let rows_of = |ends: &[u32]| &products[ends[0] as usize..ends[1] as usize];
        let work = first_rows
            .windows(2)
            .map(|ends| rows_of(ends).iter().map(|products| products + 1).sum());
        partition.add_workers(work, 1, workspace.capacity());
        Ok(())
    })?;
    job.count_rows_then_fill(|bindings, phase| {
        Ok(vec![
            bindings.workgroups(&workspace.shader::<T>("spgemm/merge_rows.wgsl", phase), shares)?,
        ])
    })
}
