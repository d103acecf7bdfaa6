//! Host side of shaders/dsmm/.
//!
//! Most kernels transpose X, run an SpMM, and transpose the result back, in every call.

use super::dense_product::{DenseProduct, dense_product_methods};
use super::engine::{Shader, shader_constant};
use super::error::Result;
use super::merge_path::Packing;
use super::sliced::Slices;
use super::spmm::Method;
use super::teams::{self, Order};
use super::thresholds::dsmm::*;
use super::thresholds::spmm::LONG_ROW;
use super::{Choice, Context, DeviceCsr, Options, Real, SpmmVariant, pieces, spmv};

const ROWS_SHADER: &str = "dsmm/rows.wgsl";
const ROWS: usize = shader_constant(ROWS_SHADER, "ROWS");
const MOST_TILE_PACKS: usize = shader_constant("dsmm/tile.wgsl", "PACKS");
const PORTABLE_TILE_THREADS: usize = shader_constant("dsmm/tile.wgsl", "THREADS");

/// A plan for Y = αXS + βY, where S is in CSC. X and Y are row-major, with `height` rows.
///
/// The arrays of S in CSC are those of its transpose in CSR, which is what the plan takes.
pub struct Dsmm<T>(DenseProduct<T>);

impl<T: Real> Dsmm<T> {
    /// Analyses the matrix on the device, and compiles the kernel that suits it and `height`. One that
    /// transposes keeps scratch as large as X and Y.
    ///
    /// # Errors
    /// If the operands or their scalar type are past what the device allows.
    pub async fn new(
        context: &Context,
        s_transposed: &DeviceCsr<T>,
        height: usize,
        options: Options<SpmmVariant>,
    ) -> Result<Self> {
        let mut plan =
            DenseProduct::new(context, s_transposed, height, options.variant.name(), options)?;
        match options.variant {
            _ if !plan.has_output() => {}
            SpmmVariant::Element => by_elements(&mut plan)?,
            SpmmVariant::RowSplit => by_rows(&mut plan)?,
            SpmmVariant::MergePath => through_spmm(&mut plan, Method::MergePath).await?,
            SpmmVariant::Teams => {
                let lens = plan.row_lens().await?;
                through_spmm(&mut plan, Method::Teams(lens, Order::Lengths)).await?;
            }
            SpmmVariant::Sliced => {
                let lens = plan.row_lens().await?;
                Slices::find(&mut plan, lens).await?.by_lines(&mut plan)?;
            }
            SpmmVariant::Auto if height == 1 => {
                spmv::auto(&mut plan, options.is_reproducible).await?
            }
            SpmmVariant::Auto => auto(&mut plan).await?,
        }
        Ok(Self(plan))
    }

    dense_product_methods!();
}

async fn auto<T: Real>(plan: &mut DenseProduct<T>) -> Result<()> {
    let (a, height, lens) = (plan.a, plan.width, plan.row_lens().await?);
    // Other rows would fetch a sector of memory for each element of X. In f64, an H100 takes several
    // times as long this way as by transposing.
    if (lens.are_diagonal || !plan.outgrows_cache(height))
        && T::WGSL == "f32"
        && let Some(slices) = Slices::if_they_pay(plan, lens).await?
    {
        return slices.by_lines(plan);
    }
    let few_products = if height <= LOW_X { FEW_PRODUCTS_OF_LOW_X } else { FEW_PRODUCTS };
    let is_small = (a.nnz + a.rows) * height <= few_products && plan.processor().has_many_cores();
    if is_small && lens.longest <= LONGEST_FOR_A_THREAD {
        plan.choice =
            Choice::new("element", format!("the product is small, and rows are short: {lens}"));
        return by_elements(plan);
    }
    if is_small && teams::may_pay(plan) {
        let (packing, strides) = (Packing::scalars(height), [[1, a.cols], [1, a.rows]]);
        teams::plan(plan, packing, strides, lens, Order::NarrowTiles).await?;
        plan.choice = Choice::new("teams, without transposing", "the product is small");
        return Ok(());
    }
    match Method::choose(plan, lens).await? {
        Method::Rows(_) => by_rows(plan),
        Method::Teams(_, Order::NarrowTiles) if lens.longest < LONG_ROW => {
            plan.choice.variant = "row_split".into();
            by_rows(plan)
        }
        method => through_spmm(plan, method).await,
    }
}

fn by_elements<T: Real>(plan: &mut DenseProduct<T>) -> Result<()> {
    plan.push_row_pass(&Shader::of::<T>("dsmm/element.wgsl"), plan.a.rows * plan.width, 1, 1)
}

async fn through_spmm<T: Real>(plan: &mut DenseProduct<T>, method: Method) -> Result<()> {
    let packing = pack(plan)?;
    plan.planner.scratch::<[T; 4]>("packed_y", plan.a.rows * packing.packs)?;
    plan.planner.alias("y", "packed_y");
    plan.planner.number("beta", 0.0);
    method.plan(plan, packing).await?;
    plan.planner.forget_number("beta");
    transpose(plan, "dsmm/unpack.wgsl", ["y", "packed_y"], plan.a.rows)
}

fn by_rows<T: Real>(plan: &mut DenseProduct<T>) -> Result<()> {
    let packing = pack(plan)?;
    let lanes = match plan.processor().has_slow_compiler {
        true => ONLY_LANES,
        false => packing.packs.div_ceil(packing.packs.div_ceil(MOST_ACROSS)),
    };
    let workgroups = plan.a.rows.div_ceil(ROWS);
    plan.planner.count("workgroups", workgroups);
    plan.planner.alias("lines", "y");
    pieces::lay_out(&mut plan.planner, packing.row_major());
    let shader = packing.shader::<T>(ROWS_SHADER).with_u32("LANES", lanes);
    plan.push_row_pass(&shader, workgroups * packing.packs.div_ceil(lanes) * ROWS * lanes, 1, lanes)
}

/// Plans the transposing of X, which later passes then take for `x`.
fn pack<T: Real>(plan: &mut DenseProduct<T>) -> Result<Packing> {
    let packs = plan.width.div_ceil(4);
    plan.planner.count("packs", packs);
    plan.planner.scratch::<[T; 4]>("packed_x", plan.a.cols * packs)?;
    transpose(plan, "dsmm/pack.wgsl", ["x", "packed_x"], plan.a.cols)?;
    plan.planner.alias("x", "packed_x");
    Ok(Packing { columns: 4, packs })
}

fn transpose<T: Real>(
    plan: &mut DenseProduct<T>,
    path: &'static str,
    [lines, packed]: [&str; 2],
    length: usize,
) -> Result<()> {
    let is_portable = plan.processor().has_slow_barriers
        || plan.planner.context.profile().most_threads() < TILE_THREADS
        || size_of::<T>() > 4;
    let threads = if is_portable { PORTABLE_TILE_THREADS } else { TILE_THREADS };
    // A tile with more packs than a row has would leave its other threads idle.
    let packs = match plan.processor().has_slow_compiler {
        true => MOST_TILE_PACKS,
        false => plan.width.div_ceil(4).next_power_of_two().min(MOST_TILE_PACKS),
    };
    plan.planner.alias("lines", lines);
    plan.planner.alias("packed", packed);
    plan.planner.count("length", length);
    let tiles = length.div_ceil(threads / packs) * plan.width.div_ceil(4 * packs);
    let shader = Shader::of::<T>(path).with_u32("THREADS", threads).with_u32("PACKS", packs);
    plan.passes.push(plan.planner.workgroups(&shader, tiles)?);
    Ok(())
}
