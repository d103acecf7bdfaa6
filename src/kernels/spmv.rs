//! Host side of shaders/spmv/.

use bytemuck::Pod;

use super::column_blocks::Blocks;
use super::dense_product::{DenseProduct, dense_product_methods, quad_loop_len};
use super::engine::{Shader, shader_constant};
use super::error::{Result, require};
use super::merge_path::{self, Packing, WHOLE_ROWS_SHARE, WINDOW_LEN, WINDOW_QUADS};
use super::options::variants;
use super::sliced::Slices;
use super::survey::{self, Gathers, RowLens};
use super::thresholds::column_blocks;
use super::thresholds::spmv::*;
use super::workers::{Crew, Jobs};
use super::{Choice, Context, DeviceCsr, Options, Real, Shape, scan};

const VECTOR_THREADS: usize = shader_constant("spmv/vector.wgsl", "THREADS");
const FILLED_THREADS: usize = shader_constant("spmv/filled_rows.wgsl", "THREADS");
const FILLED_ROWS: usize = shader_constant("spmv/filled_rows.wgsl", "ROWS");

variants! {
    /// The kernels of [`Spmv`].
    SpmvVariant {
        /// A thread per row. It suits very short rows.
        Row = "row",
        /// A team of 2 to 32 threads per row. It suits rows of about one length.
        Vector = "vector",
        /// The same, on the rows that are not empty. It suits a matrix that has few of those.
        FilledRows = "filled_rows",
        /// A workgroup per share of whole rows, in one pass. It suits uneven rows of up to thousands.
        WholeRows = "whole_rows",
        /// A workgroup per equal share of rows plus entries. Its time does not depend on skew.
        MergePath = "merge_path",
        /// A thread per row, on a repacked matrix in which rows borrow their neighbours' columns. It
        /// suits stencils, bands and blocks, and takes rows of up to 2,047 entries.
        Sliced = "sliced",
        /// A workgroup per block of rows, repacked in the order of their columns. It suits scattered
        /// columns, and takes only `f32`. Its sums may differ in their last bits from run to run.
        ColumnBlocks = "column_blocks",
    }
}

impl SpmvVariant {
    /// The most loop iterations that one thread makes on a software adapter, the only kind seen to
    /// cap them. `None` where that does not grow with the longest row.
    pub fn loop_len(self, a: Shape, longest_row: usize) -> Option<u64> {
        match self {
            Self::Row => Some(quad_loop_len(longest_row, 1)),
            Self::Vector => Some(quad_loop_len(longest_row, lanes(a)) + lanes(a) as u64 / 2 + 1),
            Self::FilledRows => {
                let lanes = ONLY_FILLED_LANES;
                let rounds = FILLED_ROWS * lanes / FILLED_THREADS;
                let entries = a.nnz.min(rounds * longest_row);
                Some(quad_loop_len(entries, lanes) + (rounds * (lanes / 2 + 5)) as u64)
            }
            // Summing the rows within the window takes fewer iterations than it has quads.
            Self::WholeRows => Some(quad_loop_len(longest_row, WINDOW_QUADS) + WINDOW_QUADS as u64),
            Self::MergePath | Self::Sliced | Self::ColumnBlocks | Self::Auto => None,
        }
    }
}

/// A plan for y = αAx + βy. `x` holds a `T` for each column of A, and `y` one for each row.
///
/// The [module's example](super) uses one.
pub struct Spmv<T>(DenseProduct<T>);

impl<T: Real> Spmv<T> {
    /// Analyses `a` on the device, and compiles the kernel that suits it.
    ///
    /// # Errors
    /// If the matrix or its scalar type is past what the device allows.
    pub async fn new(
        context: &Context,
        a: &DeviceCsr<T>,
        options: Options<SpmvVariant>,
    ) -> Result<Self> {
        Self::plan(context, a, options).await
    }

    async fn plan(
        context: &Context,
        a: &DeviceCsr<impl Pod>,
        options: Options<SpmvVariant>,
    ) -> Result<Self> {
        let is_ruled_out = options.is_reproducible && options.variant == SpmvVariant::ColumnBlocks;
        require!(!is_ruled_out, "`column_blocks` is not reproducible");
        let mut plan = DenseProduct::new(context, a, 1, options.variant.name(), options)?;
        match options.variant {
            _ if !plan.has_output() => {}
            SpmvVariant::Row => row(&mut plan)?,
            SpmvVariant::Vector => {
                let lanes = lanes_for_longest(&mut plan).await?;
                vector(&mut plan, lanes)?;
            }
            SpmvVariant::FilledRows => {
                let mean = plan.row_lens().await?.mean;
                filled_rows(&mut plan, mean)?;
            }
            SpmvVariant::WholeRows => whole_rows(&mut plan)?,
            SpmvVariant::MergePath => by_merge_path(&mut plan, false)?,
            SpmvVariant::Sliced => {
                let lens = plan.row_lens().await?;
                Slices::find(&mut plan, lens).await?.by_rows(&mut plan, Packing::scalars(1))?;
            }
            SpmvVariant::ColumnBlocks => {
                let longest = plan.row_lens().await?.longest;
                Blocks::cut(&mut plan, longest).await?.plan(&mut plan)?;
            }
            SpmvVariant::Auto => auto(&mut plan, options.is_reproducible).await?,
        }
        Ok(Self(plan))
    }

    dense_product_methods!();
}

impl Spmv<f32> {
    /// As [`new`](Self::new), for a matrix whose values are the bits of f16s. `x`, `y` and the sums
    /// are `f32`. The device needs no feature for this.
    ///
    /// # Errors
    /// As for `new`, and if `options` name a kernel that repacks the matrix.
    pub async fn of_f16(
        context: &Context,
        a: &DeviceCsr<u16>,
        options: Options<SpmvVariant>,
    ) -> Result<Self> {
        Self::plan(context, a, options).await
    }
}

fn row<T: Real>(plan: &mut DenseProduct<T>) -> Result<()> {
    plan.push_row_pass(&Shader::of::<T>("spmv/row.wgsl"), plan.a.rows, 1, 1)
}

/// About one lane per quad of a row, and fewer where summing them begins to tell.
fn lanes_for(row_len: usize) -> usize {
    let affordable = row_len.div_ceil(ENTRIES_PER_LANE).max(CHEAP_LANES);
    row_len.div_ceil(4).min(affordable).next_power_of_two().clamp(2, MOST_LANES)
}

fn lanes(a: Shape) -> usize {
    lanes_for(a.nnz / a.rows.max(1))
}

/// More lanes than the mean row needs, if the longest would outlast all the others.
async fn lanes_for_longest<T: Real>(plan: &mut DenseProduct<T>) -> Result<usize> {
    if !plan.processor().has_many_cores() {
        return Ok(lanes(plan.a));
    }
    let iterations = (plan.a.nnz / plan.processor().threads_to_fill).max(FREE_ITERATIONS);
    let wanted = plan.row_lens().await?.longest / (4 * iterations);
    Ok(lanes(plan.a).max(wanted.next_power_of_two().min(MOST_LANES)))
}

fn vector<T: Real>(plan: &mut DenseProduct<T>, lanes: usize) -> Result<()> {
    let shader = Shader::of::<T>("spmv/vector.wgsl").with_u32("LANES", lanes);
    plan.choice.variant = format!("vector, {lanes} lanes");
    let workgroups = plan.a.rows.div_ceil(VECTOR_THREADS / lanes);
    plan.push_row_pass(&shader, workgroups * VECTOR_THREADS, lanes, 1)
}

/// Teams are half as wide as `vector`'s, so that a workgroup's few rows all run at once.
fn filled_rows<T: Real>(plan: &mut DenseProduct<T>, mean: usize) -> Result<()> {
    let lanes =
        if plan.processor().has_slow_compiler { ONLY_FILLED_LANES } else { lanes_for(mean / 2) };
    let shader = Shader::of::<T>("spmv/filled_rows.wgsl").with_u32("LANES", lanes);
    plan.choice.variant = format!("filled_rows, {lanes} lanes");
    plan.crews.push(Crew::known(Jobs::FilledRows(FILLED_ROWS), FILLED_THREADS / lanes, 4 * lanes));
    plan.passes.push(plan.planner.workgroups(&shader, plan.a.rows.div_ceil(FILLED_ROWS))?);
    Ok(())
}

fn whole_rows<T: Real>(plan: &mut DenseProduct<T>) -> Result<()> {
    let (cuts, shares) = merge_path::cut_at_rows(plan)?;
    let shader = Shader::of::<T>("spmv/whole_rows.wgsl").with_u32("SHARE", WHOLE_ROWS_SHARE);
    plan.passes.push(plan.planner.workgroups(&shader, shares)?);
    let jobs = move |words: Vec<u32>| Jobs::between_cuts(&words, 2, shares);
    plan.crews.push(Crew::on_device(&cuts, jobs, 1, 4 * WINDOW_QUADS));
    Ok(())
}

fn by_merge_path<T: Real>(plan: &mut DenseProduct<T>, is_ordered: bool) -> Result<()> {
    let shares = (plan.a.rows + plan.a.nnz).div_ceil(WINDOW_LEN);
    plan.planner.scratch::<u32>("order", if is_ordered { shares } else { 0 })?;
    let walk = Shader::of::<T>("spmv/merge_path.wgsl").with("IS_ORDERED", is_ordered);
    let threads =
        plan.planner.workgroups(&walk.clone().with_u32("SHARE", WINDOW_LEN), 0)?.workgroup_size();
    merge_path::plan(plan, walk, Packing::scalars(1), WINDOW_LEN, threads)?;
    if !is_ordered {
        return Ok(());
    }
    let planner = &mut plan.planner;
    let sort = Shader::of::<T>("spmv/order_shares.wgsl").with_u32("SHARE", WINDOW_LEN);
    planner.scratch::<u32>("cursors", BANDS + 1)?;
    planner.count("band_len", plan.a.cols.div_ceil(BANDS));
    let mut steps = vec![planner.threads(&sort.clone().with("FILL", false), shares)?];
    steps.extend(scan::plan(planner, "cursors", BANDS, 0)?);
    steps.push(planner.threads(&sort, shares)?);
    planner.discard(&["cursors"]);
    planner.submit(&steps)
}

/// `spmm` and `dsmm` choose this way too, for one dense vector.
pub(super) async fn auto<T: Real>(plan: &mut DenseProduct<T>, is_reproducible: bool) -> Result<()> {
    let (a, lens) = (plan.a, plan.row_lens().await?);
    if let Some(slices) = Slices::if_they_pay(plan, lens).await? {
        return slices.by_rows(plan, Packing::scalars(1));
    }
    let least_per_thread = match lens.are_even() {
        true => column_blocks::LEAST_EVEN_ENTRIES_PER_THREAD,
        false => column_blocks::LEAST_ENTRIES_PER_THREAD,
    };
    let may_block = plan.may_repack(column_blocks::CALLS_TO_PAY)
        && a.nnz >= least_per_thread * plan.processor().threads_to_fill
        && T::WGSL == "f32"
        && !is_reproducible;
    if !lens.are_in_step && (may_block || plan.outgrows_cache(1)) {
        match survey::gathers(&mut plan.planner, a).await? {
            Gathers::Sweeping if plan.outgrows_cache(1) => {
                let reason = "x is larger than the cache, and is read several times over";
                plan.choice = Choice::new("merge_path, in order of columns", reason);
                return by_merge_path(plan, true);
            }
            Gathers::Scattered if may_block => {
                let blocks = Blocks::cut(plan, lens.longest).await?;
                if blocks.are_small_enough(a, plan.planner.context.profile()) {
                    plan.choice.reason = "columns are scattered".into();
                    return blocks.plan(plan);
                }
            }
            Gathers::Local | Gathers::Scattered | Gathers::Sweeping => {}
        }
    }
    by_row_lens(plan, lens)
}

/// The kernel that suits the matrix as it is.
fn by_row_lens<T: Real>(plan: &mut DenseProduct<T>, lens: RowLens) -> Result<()> {
    let RowLens { longest, mean, are_mostly_empty, are_in_step, .. } = lens;
    let has_slow_barriers = plan.processor().has_slow_barriers;
    if has_slow_barriers && plan.can_walk(longest) {
        plan.choice = Choice::new("row", "it has no barriers, which are slow on this device");
        row(plan)
    } else if longest <= LONGEST_FOR_A_THREAD {
        plan.choice = Choice::new("row", format!("rows are short: {lens}"));
        row(plan)
    } else if longest > LONGEST_FOR_A_WORKGROUP {
        plan.choice = Choice::new("merge_path", format!("a row must be split: {lens}"));
        by_merge_path(plan, false)
    } else if longest > LONGEST_FOR_A_TEAM || !lens.are_even() {
        plan.choice = Choice::new("whole_rows", format!("rows are long or uneven: {lens}"));
        whole_rows(plan)
    } else if are_mostly_empty {
        plan.choice.reason = format!("most rows are empty, and the rest even: {lens}");
        filled_rows(plan, mean)
    } else {
        plan.choice.reason = format!("rows are even: {lens}");
        // Where gathers hit the cache, fewer lanes do. A team needs an even number.
        let fewer = 2 * ((mean + ENTRIES_PER_LANE) / (2 * ENTRIES_PER_LANE));
        vector(plan, if are_in_step { fewer.clamp(2, lanes(plan.a)) } else { lanes(plan.a) })
    }
}
