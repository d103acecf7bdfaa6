//! Host side of spgemm/merge_rows/: equal shares of the products, cut at row boundaries.

use bytemuck::{Pod, Zeroable};

use super::bitmap::Bitmap;
use super::{Census, PORTABLE_THREADS, cost, take_census, threads_within};
use crate::backend::{JobError, Shader};
use crate::builtin::pair_job::ProductRun;
use crate::builtin::scan;
use crate::scalar::Scalar;

/// WGSL twin: `Share` in spgemm/merge_rows/share.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Share {
    rows: [u32; 2],
    entries: [u32; 2],
    products: [u32; 2],
}

/// WGSL twin: `Tally` in spgemm/merge_rows/partition.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    shares: u32,
    long_rows: u32,
    very_long_rows: u32,
}

pub(in crate::builtin) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), JobError> {
    let census = take_census(job)?;
    run_after(job, &census)
}

/// The most products in a share. Small shares are quicker, and large ones spare more rows the bitmap.
pub(super) fn share_capacity<T: Scalar>(job: &ProductRun<'_, T>, census: &Census) -> usize {
    // Three words and a term for each of four products, and their bits among the heads.
    let capacity_of =
        |threads| 4 * threads_within(job.gpu(), threads, 4 * (12 + size_of::<T>()) + 1);
    let mut best = capacity_of(PORTABLE_THREADS);
    // A software adapter takes long to compile each size, and gets one.
    for larger in [256, 512].map(capacity_of).into_iter().filter(|_| !job.gpu().is_software()) {
        if cost::in_shares(job, census, larger) < cost::in_shares(job, census, best) {
            best = larger;
        }
    }
    best
}

pub(super) fn run_after<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    census: &Census,
) -> Result<(), JobError> {
    let (operands, rows, gpu) = (job.operands, job.rows, job.gpu());
    let capacity = share_capacity(job, census);
    let threads = capacity / 4;
    // A share and what follows it overflow together, unless it ends a workgroup's rows.
    let most_shares = 2 * (census.products as usize).div_ceil(capacity) + rows.div_ceil(threads);
    job.bindings.scratch::<Share>("shares", most_shares)?;
    job.bindings.scratch::<Tally>("tally", 1)?;
    job.bindings.clear("tally")?;
    let partition =
        Shader::of::<T>("spgemm/merge_rows/partition.wgsl").with_u32("THREADS", threads);
    job.enqueue_partitioning(&[job.bindings.threads(&partition, rows)?])?;
    let tally: Tally = job.bindings.read_one("tally", 0)?;
    let shares = tally.shares as usize;
    let [start, len] =
        [rows - tally.long_rows as usize, (tally.long_rows + tally.very_long_rows) as usize];
    let bitmap = Bitmap::spanning::<T>(operands.b().cols(), gpu);

    job.note_workers(|bindings, partition| {
        let products = |share: &Share| (share.products[1] - share.products[0]) as usize;
        partition.add_workers(bindings.read("shares")?[..shares].iter().map(products), 1, capacity);
        let (listed, products) = (bindings.read::<u32>("binned_rows")?, operands.products_by_row());
        let work = (start..start + len).map(|at| products[listed[at % rows] as usize]);
        partition.add_workers(work, 1, bitmap.capacity());
        Ok(())
    })?;
    job.bindings.count("share_count", shares);
    // The census has counted the rows with no products already.
    job.count_rows_then_fill(|bindings, phase| {
        let rank = phase.shader::<T>("spgemm/merge_rows/rank.wgsl").with_u32("THREADS", threads);
        let mut passes = vec![bindings.workgroups(&scan::by_subgroups(rank, gpu), shares)?];
        if len > 0 {
            passes.push(bitmap.pass::<T>(bindings, phase, [start, len])?);
        }
        Ok(passes)
    })
}
