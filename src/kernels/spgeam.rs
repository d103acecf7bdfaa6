//! Host side of shaders/spgeam/.

use super::engine::{Planned, Shader, shader_constant};
use super::error::{Result, require};
use super::options::variants;
use super::sparse_result::{Entries, Phase, SparseResult, sparse_result_methods};
use super::workers::{Crew, Jobs};
use super::{Choice, Context, CsrPair, DeviceCsr, Options, Real, Recording, Shape, scan, survey};

const ROW_THREADS: usize = shader_constant("spgeam/row.wgsl", "THREADS");
const SHARE_LEN: usize = shader_constant("spgeam/path.wgsl", "SHARE");
const FEW_SHARES: usize = shader_constant("spgeam/path.wgsl", "FEW_SHARES");
const SAME_SPAN: usize = shader_constant("spgeam/same_pattern.wgsl", "SPAN");

variants! {
    /// The kernels of [`Spgeam`].
    SpgeamVariant {
        /// A thread per row. It suits a software adapter.
        Row = "row",
        /// A workgroup per row, which sweeps a window of columns, with subgroups where there are any.
        /// It suits rows whose columns lie close together.
        Wavefront = "wavefront",
        /// The same with 32 lanes, and no subgroups.
        Wavefront32 = "wavefront_32",
        /// The same with 64 lanes, and no subgroups.
        Wavefront64 = "wavefront_64",
        /// A workgroup per equal share of the merged entries. It suits any rows on a GPU.
        MergePath = "merge_path",
    }
}

impl SpgeamVariant {
    /// The most loop iterations that one thread makes, where a row of A and B together has at most
    /// `longest_row` entries. `None` where that does not grow with the row.
    pub fn loop_len(self, cols: usize, longest_row: usize) -> Option<u64> {
        // A window holds at least one entry, and windows do not overlap.
        let windows = |lanes| Some(longest_row.min(cols.div_ceil(lanes)) as u64 + 1);
        match self {
            Self::Row => Some(longest_row as u64 + 1),
            Self::Wavefront | Self::Wavefront32 => windows(32),
            Self::Wavefront64 => windows(64),
            Self::MergePath | Self::Auto => None,
        }
    }
}

/// A plan for C = αA + βB. C's pattern is the union of theirs, whatever α, β and the values.
///
/// It is used as an [`Spgemm`](super::Spgemm) is: [`analyse`](Self::analyse) once and
/// [`encode`](Self::encode) for each set of values, or [`compute`](Self::compute) to do both.
pub struct Spgeam<T> {
    plan: SparseResult<T>,
    variant: SpgeamVariant,
}

impl<T: Real> Spgeam<T> {
    /// A plan with no operands yet.
    pub fn new(context: &Context, options: Options<SpgeamVariant>) -> Self {
        Self { plan: SparseResult::new(context), variant: options.variant }
    }

    /// Has the result count its pointers and columns from 1. No other plan takes such a matrix.
    #[must_use]
    pub fn one_based(mut self) -> Self {
        (self.plan.c_base, self.plan.shape) = (1, None);
        self
    }

    /// The symbolic step: finds the shape of the result. It replaces any earlier analysis and
    /// reuses its scratch, so first submit whatever was encoded from that.
    ///
    /// # Errors
    /// If the operands' shapes differ, or the work is past the device's limits.
    pub async fn analyse(&mut self, operands: &CsrPair<T>) -> Result<Shape> {
        if let Some(flag) = self.begin(operands)? {
            let comparison = same_pattern(&self.plan, Phase::Count)?;
            self.plan.enqueue(comparison);
            if self.plan.read(&flag, 0..1).await? == [0] {
                return finish_same_pattern(&mut self.plan).await;
            }
        }
        let entries = self.merge().await?;
        self.plan.find_shape(entries).await
    }

    /// The numeric step: records the passes that fill `c` from the operands' values as they then
    /// are. It submits nothing and does not wait.
    ///
    /// # Errors
    /// Unless `c` has the shape that the analysis gave.
    pub fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        c: &DeviceCsr<T>,
        alpha: T,
        beta: T,
    ) -> Result<()> {
        self.recording(c, alpha, beta).map(|recording| recording.encode(encoder))
    }

    /// The steps that [`encode`](Self::encode) records.
    ///
    /// # Errors
    /// As for `encode`.
    pub fn recording(&self, c: &DeviceCsr<T>, alpha: T, beta: T) -> Result<Recording> {
        self.plan.recording(c, [alpha.into(), beta.into()])
    }

    /// Both steps at once, into the buffers that `result` gives for a shape. The numeric step is
    /// submitted, and may not have ended.
    ///
    /// It is quicker than the two steps. For a small sum it asks `result` for as many entries as
    /// there could be, and so waits only once: the matrix that it returns has the true shape. Where
    /// the operands may have one pattern, it adds them while it compares them. If they then differ,
    /// `result` is called a second time.
    ///
    /// # Errors
    /// As for the two steps, or whatever `result` returns.
    pub async fn compute(
        &mut self,
        operands: &CsrPair<T>,
        alpha: T,
        beta: T,
        mut result: impl FnMut(Shape) -> Result<DeviceCsr<T>>,
    ) -> Result<DeviceCsr<T>> {
        let scales = [alpha.into(), beta.into()];
        if let Some(flag) = self.begin(operands)? {
            let (shape, adding) = (self.plan.a, same_pattern(&self.plan, Phase::Fill)?);
            let c = result(shape)?;
            let guess = self.plan.bind_to(&c, shape, scales, &adding)?;
            if self.plan.planner.context.read_after(&guess, &flag, 0..1).await? == [0] {
                return finish_same_pattern(&mut self.plan).await.map(|_| c);
            }
        }
        let entries = self.merge().await?;
        self.plan.compute(entries, scales, result).await
    }

    sparse_result_methods!();

    /// Returns the flag that tells whether the patterns differ, if that is worth finding out.
    fn begin(&mut self, operands: &CsrPair<T>) -> Result<Option<wgpu::Buffer>> {
        self.plan.begin(operands, self.variant.name())?;
        let [a, b] = operands.shapes.map(|shape| [shape.rows, shape.cols]);
        require!(
            a == b,
            "A is {} x {} and B is {} x {}, but a sum needs equal shapes",
            a[0],
            a[1],
            b[0],
            b[1]
        );
        let is_worth_it = self.variant == SpgeamVariant::Auto && operands.may_share_pattern;
        is_worth_it.then(|| self.plan.planner.scratch::<u32>("patterns_differ", 1)).transpose()
    }

    async fn merge(&mut self) -> Result<Entries> {
        const PORTABLE: &str = "spgeam/wavefront_atomic.wgsl";
        let plan = &mut self.plan;
        match (self.variant, plan.profile().ordered_subgroups) {
            (SpgeamVariant::Row, _) => row(plan),
            (SpgeamVariant::Wavefront, Some(size)) => {
                sweep(plan, "spgeam/wavefront_subgroup.wgsl", if size > 32 { 64 } else { 32 })
            }
            (SpgeamVariant::Wavefront | SpgeamVariant::Wavefront32, _) => sweep(plan, PORTABLE, 32),
            (SpgeamVariant::Wavefront64, _) => sweep(plan, PORTABLE, 64),
            (SpgeamVariant::MergePath, _) => merge_path(plan),
            (SpgeamVariant::Auto, _) => auto(plan).await,
        }
    }
}

/// A pass in which workers take whole rows, `per_workgroup` of them together and `step` entries at a time.
fn by_rows<T: Real>(
    plan: &mut SparseResult<T>,
    shader: impl Fn(Phase) -> Shader,
    per_workgroup: usize,
    step: usize,
) -> Result<Entries> {
    let workgroups = plan.a.rows.div_ceil(per_workgroup);
    plan.crews.push(Crew::known(Jobs::AllRows, per_workgroup, step));
    plan.count_rows_then_fill(plan.a.nnz + plan.b.nnz, |planner, phase| {
        Ok(vec![planner.workgroups(&shader(phase), workgroups)?])
    })
}

fn row<T: Real>(plan: &mut SparseResult<T>) -> Result<Entries> {
    by_rows(plan, |phase| phase.shader::<T>("spgeam/row.wgsl"), ROW_THREADS, 1)
}

fn sweep<T: Real>(plan: &mut SparseResult<T>, path: &'static str, lanes: usize) -> Result<Entries> {
    plan.choice.variant = format!("{}, {lanes} lanes", Shader::new(path).label());
    // A lane can take an entry of each operand in one step.
    by_rows(plan, |phase| phase.shader::<T>(path).with_u32("LANES", lanes), 1, 2 * lanes)
}

fn merge_path<T: Real>(plan: &mut SparseResult<T>) -> Result<Entries> {
    let shares = (plan.a.rows + plan.a.nnz + plan.b.nnz).div_ceil(SHARE_LEN);
    if shares == 0 {
        // With no rows, all that there is to write is the one row pointer.
        return row(plan);
    }
    let partition = Shader::of::<T>("spgeam/partition.wgsl");
    let merge = scan::by_subgroups(Shader::of::<T>("spgeam/merge_path.wgsl"), plan.profile());
    let (cuts, cut) = plan.planner.scratch_for(&partition, "cuts", shares + 1)?;
    let share_ptr = plan.planner.scratch::<u32>("share_ptr", shares + 1)?;
    plan.planner.scratch_for(&merge, "merged", shares)?;
    let sizes = move |words: Vec<u32>| Jobs::between_cuts(&words, cut.words(), shares);
    plan.crews.push(Crew::on_device(&cuts, sizes, 1, SHARE_LEN + 1));

    let are_few = shares <= FEW_SHARES && !plan.profile().processor.has_slow_barriers;
    let merge = plan.planner.workgroups(&merge.with("ARE_FEW", are_few), shares)?;
    if are_few {
        plan.enqueue([merge]);
    } else {
        plan.enqueue_partitioning([plan.planner.threads(&partition, shares + 1)?]);
        plan.enqueue([merge]);
        plan.start_if_long(shares * SHARE_LEN)?;
        let scan = scan::plan(&mut plan.planner, "share_ptr", shares, 0)?;
        plan.enqueue(scan);
    }
    let gather = scan::by_subgroups(Shader::of::<T>("spgeam/gather.wgsl"), plan.profile());
    plan.fill = vec![plan.planner.workgroups(&gather.with("ARE_FEW", are_few), shares)?];
    let words = if are_few { 0..shares } else { shares..shares + 1 };
    let most = (plan.a.nnz + plan.b.nnz).min(plan.a.rows.saturating_mul(plan.a.cols));
    Ok(Entries::Counted { buffer: share_ptr, words, base: 0, most })
}

/// Compares the operands entry by entry. To fill, it adds them as it goes.
fn same_pattern<T: Real>(plan: &SparseResult<T>, phase: Phase) -> Result<Vec<Planned>> {
    let spans = plan.a.nnz.max(plan.a.rows + 1).div_ceil(SAME_SPAN);
    let pass = plan.planner.workgroups(&phase.shader::<T>("spgeam/same_pattern.wgsl"), spans)?;
    Ok(vec![plan.planner.clear("patterns_differ"), pass])
}

async fn finish_same_pattern<T: Real>(plan: &mut SparseResult<T>) -> Result<Shape> {
    plan.choice = Choice::new("same_pattern", "the operands have one pattern");
    plan.fill = same_pattern(plan, Phase::Fill)?;
    plan.find_shape(Entries::Known(plan.a.nnz)).await
}

async fn auto<T: Real>(plan: &mut SparseResult<T>) -> Result<Entries> {
    if plan.profile().processor.has_slow_barriers {
        let mut longest = (plan.a.nnz + plan.b.nnz).min(2 * plan.a.cols);
        if !plan.profile().can_loop(longest as u64 + 1) {
            longest = survey::longest_row_of_pair(&mut plan.planner, plan.a.rows).await?;
        }
        if plan.profile().can_loop(longest as u64 + 1) {
            plan.choice = Choice::new("row", "it has no barriers, which are slow on this device");
            return row(plan);
        }
    }
    plan.choice =
        Choice::new("merge_path", "the patterns differ, and it shares any rows out evenly");
    merge_path(plan)
}
