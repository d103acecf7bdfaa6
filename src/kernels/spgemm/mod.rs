//! Host side of shaders/spgemm/.

mod auto;
mod bitmap;
mod census;
mod cost;
mod dense_row;
mod few_rows;
mod followers;
mod hash_row;
mod merge_path;
mod merge_rows;
mod room;
mod split_rows;

use self::census::Census;
use super::error::{Result, require};
use super::options::variants;
use super::sparse_result::{Entries, SparseResult, sparse_result_methods};
use super::{Context, CsrPair, DeviceCsr, Options, Real, Recording, Shape};

/// A product has no scales, though its shaders share a uniform with the sum's.
const UNSCALED: [f64; 2] = [1.0; 2];

/// The number of products if every row of B were of the mean length.
fn likely_products<T>(plan: &SparseResult<T>) -> usize {
    plan.a.nnz.saturating_mul(plan.b.nnz) / plan.b.rows.max(1)
}

variants! {
    /// The kernels of [`Spgemm`]. `HashRow` and `MergeRows` sum in an order that may vary from run
    /// to run. So does `Auto`, unless it is asked to be [reproducible](Options::reproducible).
    SpgemmVariant {
        /// A workgroup per row, with an accumulator for every column. It is the plain one, for comparison.
        DenseRow = "dense_row",
        /// Rows sorted by size, with a method for each. It suits stencils, bands and blocks.
        HashRow = "hash_row",
        /// A workgroup per equal share of whole rows. It suits scattered rows.
        MergeRows = "merge_rows",
        /// Expands, sorts and compresses equal shares of the products. It suits a few huge rows.
        MergePath = "merge_path",
    }
}

impl SpgemmVariant {
    /// The most loop iterations that one thread makes for a row of A whose entries meet rows of B of
    /// these lengths. `None` where that does not grow with the row.
    pub fn loop_len(self, b_cols: usize, met_rows: impl Iterator<Item = usize>) -> Option<u64> {
        match self {
            Self::DenseRow => Some(dense_row::loop_len(b_cols, met_rows)),
            Self::HashRow | Self::MergeRows => {
                let (products, entries) =
                    met_rows.fold((0, 0), |(sum, count), len| (sum + len, count + 1));
                Some(bitmap::loop_len(products, entries, b_cols))
            }
            Self::MergePath | Self::Auto => None,
        }
    }
}

/// A plan for C = A·B. C has an entry wherever any product falls, even if they sum to zero.
///
/// ```no_run
/// # use kernel_assay::kernels::*;
/// # async fn square(context: &Context, a: &DeviceCsr<f32>, encoder: &mut wgpu::CommandEncoder) -> Result<(), Error> {
/// let operands = CsrPair::join(context, a, a)?;
/// let mut plan = Spgemm::new(context, Options::default());
/// let c = DeviceCsr::allocate(context, plan.analyse(&operands).await?)?;
/// plan.encode(encoder, &c)?;
///
/// // Once A has new values:
/// operands.encode_values(encoder, a.values(), a.values())?;
/// plan.encode(encoder, &c)?;
/// # Ok(()) }
/// ```
pub struct Spgemm<T> {
    plan: SparseResult<T>,
    options: Options<SpgemmVariant>,
}

impl<T: Real> Spgemm<T> {
    /// The most products of an entry of A and one of B. Kernels number them with a `u32`, and need
    /// some room past the last.
    pub const MAX_PRODUCTS: usize = 4_000_000_000;

    /// A plan with no operands yet.
    pub fn new(context: &Context, options: Options<SpgemmVariant>) -> Self {
        Self { plan: SparseResult::new(context), options }
    }

    /// The symbolic step: finds the shape of the result. It replaces any earlier analysis and
    /// reuses its scratch, so first submit whatever was encoded from that.
    ///
    /// # Errors
    /// If the operands' shapes do not fit, or the work is past the device's limits.
    pub async fn analyse(&mut self, operands: &CsrPair<T>) -> Result<Shape> {
        let entries = self.plan_passes(operands).await?;
        self.plan.find_shape(entries).await
    }

    /// The numeric step: records the passes that fill `c` from the operands' values as they then
    /// are. It submits nothing and does not wait.
    ///
    /// # Errors
    /// Unless `c` has the shape that the analysis gave.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, c: &DeviceCsr<T>) -> Result<()> {
        self.recording(c).map(|recording| recording.encode(encoder))
    }

    /// The steps that [`encode`](Self::encode) records.
    ///
    /// # Errors
    /// As for `encode`.
    pub fn recording(&self, c: &DeviceCsr<T>) -> Result<Recording> {
        self.plan.recording(c, UNSCALED)
    }

    /// Both steps at once, into the buffers that `result` gives for a shape. The numeric step is
    /// submitted, and may not have ended.
    ///
    /// It is quicker than the two steps. For a small product it asks `result` for as many entries as
    /// there could be, which spares a wait: the matrix that it returns has the true shape.
    ///
    /// # Errors
    /// As for the two steps, or whatever `result` returns.
    pub async fn compute(
        &mut self,
        operands: &CsrPair<T>,
        result: impl FnMut(Shape) -> Result<DeviceCsr<T>>,
    ) -> Result<DeviceCsr<T>> {
        let entries = self.plan_passes(operands).await?;
        self.plan.compute(entries, UNSCALED, result).await
    }

    sparse_result_methods!();

    async fn plan_passes(&mut self, operands: &CsrPair<T>) -> Result<Entries> {
        let (plan, [a, b]) = (&mut self.plan, operands.shapes);
        let Options { variant, is_reproducible, .. } = self.options;
        plan.begin(operands, variant.name())?;
        // A kernel that is asked for by name stays row-based, so that schedules can be compared.
        plan.may_split_rows = variant == SpgemmVariant::Auto;
        require!(operands.bases == [0; 2], "the operands of a product count from 0");
        require!(
            a.cols == b.rows,
            "A is {} x {} and B is {} x {}, but a product needs a row of B for each column of A",
            a.rows,
            a.cols,
            b.rows,
            b.cols
        );
        let may_vary = matches!(variant, SpgemmVariant::HashRow | SpgemmVariant::MergeRows);
        require!(!(may_vary && is_reproducible), "`{}` is not reproducible", variant.name());
        match variant {
            SpgemmVariant::DenseRow => dense_row::plan(plan),
            SpgemmVariant::HashRow => {
                hash_row::plan(&Census::take(plan, true).await?, false, plan).await
            }
            SpgemmVariant::MergeRows => {
                let census = Census::take(plan, false).await?;
                merge_rows::plan(&census, cost::best_share(&census, plan).capacity, plan)
            }
            SpgemmVariant::MergePath => {
                merge_path::plan(&Census::take(plan, false).await?, plan).await
            }
            SpgemmVariant::Auto if !is_reproducible && few_rows::suits(plan) => {
                few_rows::plan(plan)
            }
            SpgemmVariant::Auto => {
                let census = Census::take(plan, followers::are_worth_seeking(plan)).await?;
                auto::plan(&census, is_reproducible, plan).await
            }
        }
    }
}
