//! Host side of shaders/spmm/.

use super::dense_product::{DenseProduct, dense_product_methods, quad_loop_len};
use super::error::Result;
use super::merge_path::{self, Packing};
use super::options::variants;
use super::survey::RowLens;
use super::thresholds::spmm::*;
use super::{Choice, Context, DeviceCsr, Options, Real, spmv};

variants! {
    /// The kernels of [`Spmm`] and [`Dsmm`](super::Dsmm).
    SpmmVariant {
        /// A thread per element of the result. It is the plain one, for comparison.
        Element = "element",
        /// A thread per row and up to four dense vectors. It suits rows of about one length.
        RowSplit = "row_split",
        /// A thread per equal share of rows plus entries, and up to four dense vectors. It suits skew.
        MergePath = "merge_path",
    }
}

impl SpmmVariant {
    /// The most loop iterations that one thread makes. `None` where that does not grow with the
    /// longest row.
    pub fn loop_len(self, longest_row: usize) -> Option<u64> {
        match self {
            Self::Element | Self::RowSplit => Some(quad_loop_len(longest_row, 1)),
            Self::MergePath | Self::Auto => None,
        }
    }
}

/// A plan for Y = αAX + βY. X and Y are row-major, with `width` columns, and with a row for each
/// column and each row of A.
pub struct Spmm<T>(DenseProduct<T>);

impl<T: Real> Spmm<T> {
    /// Analyses `a` on the device, and compiles the kernel that suits it and `width`.
    ///
    /// # Errors
    /// If the operands or their scalar type are past what the device allows.
    pub async fn new(
        context: &Context,
        a: &DeviceCsr<T>,
        width: usize,
        options: Options<SpmmVariant>,
    ) -> Result<Self> {
        let mut plan = DenseProduct::new(context, a, width, options.variant.name())?;
        let across = |plan: &DenseProduct<T>, threads| match plan.processor().coalesces_loads {
            true => Packing::across(width, threads),
            false => Packing::widest(width),
        };
        let (method, packing) = match options.variant {
            _ if !plan.has_output() => return Ok(Self(plan)),
            SpmmVariant::Element => (Method::Rows, Packing::scalars(width)),
            SpmmVariant::RowSplit => (Method::Rows, Packing::widest(width)),
            SpmmVariant::MergePath => (Method::MergePath, across(&plan, THREADS_ACROSS)),
            SpmmVariant::Auto if width == 1 => {
                return spmv::auto(&mut plan).await.map(|()| Self(plan));
            }
            SpmmVariant::Auto => {
                let lens = plan.row_lens().await?;
                let method = Method::choose(&mut plan, lens);
                let threads = match method {
                    Method::Rows if lens.are_in_step => THREADS_ACROSS_IN_STEP,
                    Method::Rows if lens.are_mostly_empty => {
                        (width / 2).min(THREADS_ACROSS_FEW_ROWS)
                    }
                    Method::Rows | Method::MergePath => THREADS_ACROSS,
                };
                (method, across(&plan, threads))
            }
        };
        method.plan(&mut plan, packing)?;
        Ok(Self(plan))
    }

    dense_product_methods!();
}

/// How rows are dealt to threads. `dsmm` runs these too.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Rows,
    MergePath,
}

impl Method {
    /// Rows, unless the longest one would hold up the rest or meet the driver's loop cap.
    pub fn choose<T: Real>(plan: &mut DenseProduct<T>, lens: RowLens) -> Self {
        let even = (EVEN_SPREAD * lens.mean).clamp(EVEN_LENGTHS[0], EVEN_LENGTHS[1]);
        let (method, name, reason) = if !plan.can_walk(lens.longest) {
            (Self::MergePath, "merge_path", "a row would meet the driver's loop cap")
        } else if !plan.processor().has_many_cores() {
            (Self::Rows, "row_split", "few cores are kept busy by any rows")
        } else if lens.longest <= even.max(plan.a.nnz / ENTRIES_PER_STEP) {
            (Self::Rows, "row_split", "no row holds up the rest")
        } else {
            (Self::MergePath, "merge_path", "a row would hold up the rest")
        };
        plan.choice = Choice::new(name, format!("{reason}: {lens}"));
        method
    }

    pub fn plan<T: Real>(self, plan: &mut DenseProduct<T>, packing: Packing) -> Result<()> {
        match self {
            Self::Rows => {
                let shader = packing.shader::<T>("spmm/rows.wgsl");
                plan.planner.count("packs", packing.packs);
                plan.push_row_pass(&shader, plan.a.rows * packing.packs, 1, packing.packs)
            }
            Self::MergePath => {
                let (processor, steps) = (plan.processor(), plan.a.rows + plan.a.nnz);
                let share_len = if steps / LONG_SHARE * packing.packs < processor.threads_to_fill {
                    SHORT_SHARE
                } else if packing.packs <= NARROW_THREADS && processor.coalesces_loads {
                    NARROW_SHARE
                } else {
                    LONG_SHARE
                };
                let walk = packing.shader::<T>("spmm/merge_path.wgsl");
                merge_path::plan(plan, walk, packing, share_len, packing.packs)
            }
        }
    }
}
