//! Host side of shaders/spmm/.

use super::merge_path::{self, Packing};
use super::product_job::{ProductJob, RowLens};
use super::spmv;
use crate::backend::JobError;
use crate::scalar::Scalar;

/// Long shares leave fewer carries, but it takes this many threads to fill a large GPU.
const THREADS_TO_FILL: usize = 1 << 17;
const LONG_SHARE: usize = 256;
const SHORT_SHARE: usize = 32;

/// How rows are dealt to threads. `dsmm` runs these too.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Rows,
    MergePath,
}

impl Method {
    /// Rows, unless the longest one would hold up the rest or meet the driver's loop cap.
    pub fn choose<T: Scalar>(job: &mut ProductJob<'_, T>) -> (Self, Packing) {
        // One entry of a row takes about as long as the whole device needs for this many.
        const ENTRIES_PER_STEP: usize = 6000;
        let RowLens { longest, mean, are_mostly_empty, are_in_step } = job.row_lens();
        let (gpu, width, nnz) = (job.bindings.gpu, job.product.width, job.product.a.nnz());
        let is_even = longest <= (2 * mean).clamp(32, 2 * LONG_SHARE).max(nnz / ENTRIES_PER_STEP);
        let suits_rows =
            (is_even || gpu.is_software()) && gpu.can_loop(spmv::quad_loop_len(longest, 1));
        job.variant = Some(if suits_rows { "row_split" } else { "merge_path" }.into());
        if !suits_rows {
            return (Self::MergePath, merge_packing(job));
        }
        let packs = match (are_in_step, are_mostly_empty) {
            _ if gpu.is_software() => 1,
            (true, _) => 4,
            (false, true) => (width / 2).clamp(1, 16),
            (false, false) => 8,
        };
        (Self::Rows, Packing::across(width, packs))
    }

    pub fn plan<T: Scalar>(
        self,
        job: &mut ProductJob<'_, T>,
        packing: Packing,
    ) -> Result<(), JobError> {
        match self {
            Self::Rows => {
                let shader = packing.shader::<T>("spmm/rows.wgsl");
                job.bindings.count("packs", packing.packs);
                job.push_row_pass(&shader, job.product.a.rows() * packing.packs, 1, packing.packs)
            }
            Self::MergePath => {
                let walk = packing.shader::<T>("spmm/merge_path.wgsl");
                let steps = job.product.a.rows() + job.product.a.nnz();
                let fills = job.bindings.gpu.is_software()
                    || steps / LONG_SHARE * packing.packs >= THREADS_TO_FILL;
                // With few threads on each share, short ones keep a workgroup's loads of A close together.
                let is_narrow = packing.packs <= 2 && !job.bindings.gpu.is_software();
                let share_len = match (fills, is_narrow) {
                    (false, _) => SHORT_SHARE,
                    (true, true) => 2 * SHORT_SHARE,
                    (true, false) => LONG_SHARE,
                };
                merge_path::plan(job, walk, packing, share_len, packing.packs)
            }
        }
    }
}

fn merge_packing<T>(job: &ProductJob<'_, T>) -> Packing {
    Packing::across(job.product.width, if job.bindings.gpu.is_software() { 1 } else { 8 })
}

pub(super) fn element<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    Method::Rows.plan(job, Packing::scalars(job.product.width))
}

pub(super) fn row_split<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    Method::Rows.plan(job, Packing::widest(job.product.width))
}

pub(super) fn merge_path<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    Method::MergePath.plan(job, merge_packing(job))
}

pub(super) fn auto<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    match job.product.width {
        1 => spmv::auto(job),
        _ => {
            let (method, packing) = Method::choose(job);
            method.plan(job, packing)
        }
    }
}
