//! Host side of shaders/spmm/.

use bytemuck::Pod;

use super::dense_product::{DenseProduct, dense_product_methods, quad_loop_len};
use super::error::Result;
use super::merge_path::{self, Packing};
use super::options::variants;
use super::sliced::Slices;
use super::survey::{self, Gathers, RowLens};
use super::teams::{self, Order};
use super::thresholds::spmm::*;
use super::thresholds::{self, LINE_BYTES};
use super::{Choice, Context, DeviceCsr, Options, Real, pieces, spmv};

variants! {
    /// The kernels of [`Spmm`] and [`Dsmm`](super::Dsmm).
    SpmmVariant {
        /// A thread per element of the result. It is the plain one, for comparison.
        Element = "element",
        /// A thread per row and up to four dense vectors. It suits rows of about one length.
        RowSplit = "row_split",
        /// A thread per equal share of rows plus entries, and up to four dense vectors. It suits skew.
        MergePath = "merge_path",
        /// Rows sorted by length, with more threads for the longer ones. It suits graphs and long rows.
        Teams = "teams",
        /// As [`SpmvVariant::Sliced`](super::SpmvVariant::Sliced). A `Dsmm` then needs no transposing.
        Sliced = "sliced",
    }
}

impl SpmmVariant {
    /// The most loop iterations that one thread makes. `None` where that does not grow with the
    /// longest row.
    pub fn loop_len(self, longest_row: usize) -> Option<u64> {
        match self {
            Self::Element | Self::RowSplit => Some(quad_loop_len(longest_row, 1)),
            Self::MergePath | Self::Teams | Self::Sliced | Self::Auto => None,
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
        Self::plan(context, a, width, options).await
    }

    async fn plan(
        context: &Context,
        a: &DeviceCsr<impl Pod>,
        width: usize,
        options: Options<SpmmVariant>,
    ) -> Result<Self> {
        let mut plan = DenseProduct::new(context, a, width, options.variant.name(), options)?;
        match options.variant {
            _ if !plan.has_output() => {}
            SpmmVariant::Element => by_rows(&mut plan, Packing::scalars(width), 1)?,
            SpmmVariant::RowSplit => by_rows(&mut plan, Packing::widest(width), 1)?,
            SpmmVariant::MergePath => by_method(&mut plan, Method::MergePath).await?,
            SpmmVariant::Teams => {
                let lens = plan.row_lens().await?;
                by_method(&mut plan, Method::Teams(lens, Order::Lengths)).await?;
            }
            SpmmVariant::Sliced => {
                let lens = plan.row_lens().await?;
                Slices::find(&mut plan, lens).await?.by_rows(&mut plan, Packing::widest(width))?;
            }
            SpmmVariant::Auto if width == 1 => {
                spmv::auto(&mut plan, options.is_reproducible).await?
            }
            SpmmVariant::Auto => auto(&mut plan).await?,
        }
        Ok(Self(plan))
    }

    dense_product_methods!();
}

impl Spmm<f32> {
    /// As [`new`](Self::new), for a matrix whose values are the bits of f16s. X, Y and the sums are
    /// `f32`. The device needs no feature for this.
    ///
    /// # Errors
    /// As for `new`, and if `options` name a kernel that repacks the matrix.
    pub async fn of_f16(
        context: &Context,
        a: &DeviceCsr<u16>,
        width: usize,
        options: Options<SpmmVariant>,
    ) -> Result<Self> {
        Self::plan(context, a, width, options).await
    }
}

async fn auto<T: Real>(plan: &mut DenseProduct<T>) -> Result<()> {
    let lens = plan.row_lens().await?;
    if plan.width <= thresholds::sliced::WIDEST
        && let Some(slices) = Slices::if_they_pay(plan, lens).await?
    {
        return slices.by_rows(plan, Packing::widest(plan.width));
    }
    let method = Method::choose(plan, lens).await?;
    by_method(plan, method).await
}

async fn by_method<T: Real>(plan: &mut DenseProduct<T>, method: Method) -> Result<()> {
    let width = plan.width;
    let threads = match method {
        _ if !plan.processor().coalesces_loads => 1,
        Method::Rows(lens) if lens.are_in_step => THREADS_ACROSS_IN_STEP,
        Method::Rows(lens) if lens.are_mostly_empty => (width / 2).min(THREADS_ACROSS_FEW_ROWS),
        // A team's threads are one tile, and more of them would need a second.
        Method::Teams(..) if width > 2 * THREADS_ACROSS => 1,
        Method::Rows(_) | Method::MergePath | Method::Teams(..) => THREADS_ACROSS,
    };
    method.plan(plan, Packing::across(width, threads)).await
}

/// A thread `takes` one pack of a row, or two.
fn by_rows<T: Real>(plan: &mut DenseProduct<T>, packing: Packing, takes: usize) -> Result<()> {
    let shader = packing.shader::<T>("spmm/rows.wgsl").with("TAKES_TWO", takes == 2);
    plan.planner.count("packs", packing.packs);
    pieces::lay_out(&mut plan.planner, packing.row_major());
    plan.push_row_pass(&shader, plan.a.rows * packing.packs / takes, 1, packing.packs / takes)
}

/// How the rows of a matrix in CSR are dealt to threads. `dsmm` runs these too.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Rows(RowLens),
    MergePath,
    Teams(RowLens, Order),
}

impl Method {
    pub async fn choose<T: Real>(plan: &mut DenseProduct<T>, lens: RowLens) -> Result<Self> {
        let (method, name, reason) = if !plan.can_walk(lens.longest) {
            (Self::MergePath, "merge_path", "a row would meet the driver's loop cap")
        } else if !plan.processor().has_many_cores() {
            (Self::Rows(lens), "row_split", "few cores are kept busy by any rows")
        } else if let Some((order, reason)) = Self::need_for_teams(plan, lens).await? {
            (Self::Teams(lens, order), "teams", reason)
        } else if Self::has_a_straggler(plan, lens) {
            (Self::MergePath, "merge_path", "a row would hold up the rest")
        } else {
            (Self::Rows(lens), "row_split", "no row holds up the rest")
        };
        plan.choice = Choice::new(name, format!("{reason}: {lens}"));
        Ok(method)
    }

    /// Whether the threads of the longest row would outlast all the others.
    fn has_a_straggler<T: Real>(plan: &DenseProduct<T>, lens: RowLens) -> bool {
        let work = (plan.a.nnz + ENTRIES_PER_STORE * plan.a.rows) * plan.width.max(LINE_BYTES / 16);
        let affordable = (work / PRODUCTS_PER_STEP).min(WIDEST_SPREAD * lens.mean);
        lens.longest > affordable.max(SHORT_ROW) && !lens.are_even()
    }

    async fn need_for_teams<T: Real>(
        plan: &mut DenseProduct<T>,
        lens: RowLens,
    ) -> Result<Option<(Order, &'static str)>> {
        // The list of such rows would be read from memory, and be as long as they are.
        let are_tiny = lens.are_in_step && lens.mean <= TINY_ROW && plan.outgrows_cache(plan.width);
        if are_tiny || !teams::may_pay(plan) {
            return Ok(None);
        }
        if plan.outgrows_cache(plan.width) && !lens.are_in_step {
            let suits_narrow_tiles = plan.width * size_of::<T>() >= 2 * LINE_BYTES
                && teams::has_whole_lines(plan)
                && lens.are_even()
                && lens.mean > TINY_ROW;
            match survey::gathers(&mut plan.planner, plan.a).await? {
                Gathers::Sweeping => {
                    return Ok(Some((Order::Bands, "X is read several times over")));
                }
                Gathers::Scattered if suits_narrow_tiles => {
                    return Ok(Some((Order::NarrowTiles, "X is wide, and columns are scattered")));
                }
                Gathers::Local | Gathers::Scattered => {}
            }
        }
        let threads = plan.a.nnz / lens.mean.max(1) * plan.width.div_ceil(4);
        let long_row = if lens.are_even() { LONG_ROW } else { LONG_UNEVEN_ROW };
        let reason = if lens.longest <= SHORT_ROW {
            return Ok(None);
        } else if threads < plan.processor().threads_to_fill {
            "rows are too few to fill the device"
        } else if Self::has_a_straggler(plan, lens) {
            "a row would hold up the rest"
        } else if lens.mean >= long_row && !lens.are_in_step {
            "rows are long"
        } else if lens.are_mostly_empty && lens.mean > SHORT_ROW && plan.width > THREADS_ACROSS {
            "most rows are empty"
        } else {
            return Ok(None);
        };
        Ok(Some((Order::Lengths, reason)))
    }

    pub async fn plan<T: Real>(self, plan: &mut DenseProduct<T>, packing: Packing) -> Result<()> {
        match self {
            Self::Rows(_) => {
                let takes_two = plan.processor().coalesces_loads
                    && packing.packs >= MANY_PACKS
                    && plan.a.rows * packing.packs / 2 >= plan.processor().threads_to_fill
                    && packing.columns == 4
                    && packing.packs.is_multiple_of(2);
                by_rows(plan, packing, 1 + usize::from(takes_two))
            }
            Self::Teams(lens, order) => {
                teams::plan(plan, packing, packing.row_major(), lens, order).await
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
