//! Rows binned by their products, and each bin given the method and table size that fits it.

use super::workspace::Workspace;
use super::{BINS, Census, bin_rows, take_census};
use crate::backend::Fault;
use crate::kernel::pair_job::{Phase, ProductRun};
use crate::scalar::Scalar;

/// THREADS in spgemm/tiny_rows.wgsl.
const TINY_THREADS: usize = 32;

pub(in crate::kernel) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), Fault> {
    let census = take_census(job)?;
    run_after(job, &census)
}

struct Bin {
    start: usize,
    len: usize,
    path: &'static str,
    /// `None` where a row takes one thread.
    workspace: Option<Workspace>,
}

pub(super) fn run_after<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    census: &Census,
) -> Result<(), Fault> {
    let (operands, mut starts, mut bins) = (job.operands, [0_u32; BINS], Vec::new());
    let mut start = 0;
    for (bin, len) in census.rows_in_bin.into_iter().enumerate() {
        let (path, workspace) = match bin {
            0 => ("spgemm/tiny_rows.wgsl", None),
            last if last == BINS - 1 => (
                "spgemm/overflow_rows.wgsl",
                Some(Workspace::for_bitmap::<T>(job.gpu(), operands.b().cols())),
            ),
            _ => ("spgemm/hash_rows.wgsl", Some(Workspace { threads: 16 << bin })),
        };
        bins.extend((len > 0).then_some(Bin {
            start: start as usize,
            len: len as usize,
            path,
            workspace,
        }));
        starts[bin] = start;
        start += len;
    }
    // The longest rows start first, so that the short ones fill in around them.
    bins.reverse();
    job.bindings.stage("census", &starts)?;
    job.enqueue_partitioning(&[bin_rows(job, Phase::Fill)?])?;
    job.note_workers(|bindings, partition| {
        let (rows, products) = (bindings.read::<u32>("binned_rows")?, operands.products_by_row());
        for bin in &bins {
            let work = rows[bin.start..][..bin.len].iter().map(|&row| products[row as usize] + 1);
            let (per_workgroup, per_step) =
                bin.workspace.map_or((TINY_THREADS, 1), |space| (1, space.capacity() + 1));
            partition.add_workers(work, per_workgroup, per_step);
        }
        Ok(())
    })?;
    job.count_rows_then_fill(|bindings, phase| {
        let pass = |bin: &Bin| {
            bindings.count("bin_start", bin.start);
            bindings.count("bin_len", bin.len);
            match bin.workspace {
                Some(workspace) => {
                    bindings.workgroups(&workspace.shader::<T>(bin.path, phase), bin.len)
                }
                None => bindings.threads(&phase.shader::<T>(bin.path), bin.len),
            }
        };
        bins.iter().map(pass).collect()
    })
}
