//! What the plans of `spgemm` and `spgeam` share: count each row's entries, fill the result, and read
//! their total back, between the two or after both.

use std::marker::PhantomData;
use std::ops::Range;

use super::csr::{ARRAYS, check_apart, check_scalar};
use super::engine::{Call, Planned, Planner, Shader};
use super::error::{Error, Result, require};
use super::thresholds::{FEW_RESULT_ENTRIES, SOFTWARE_FEW_RESULT_ENTRIES, WORTH_A_SUBMISSION};
use super::workers::Crew;
use super::{Choice, Context, CsrPair, DeviceCsr, Profile, Real, Recording, Shape, scan};

/// As common/pair.wgsl declares them.
const RESULT: [&str; 3] = ["c_row_ptr", "c_col_idx", "c_values"];
/// What stands in for the result while its size is not known.
const STAND_INS: [&str; 3] = ["row_counts", "no_columns", "no_values"];

/// Most shaders run once in each.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Count,
    Fill,
}

impl Phase {
    pub fn shader<T: Real>(self, path: &'static str) -> Shader {
        let shader = Shader::of::<T>(path).with("FILL", self == Self::Fill);
        shader.labelled(if self == Self::Fill { "fill" } else { "count" })
    }
}

/// What a kernel knows of the result's entries, once it has planned all its passes.
pub(super) enum Entries {
    Known(usize),
    /// Once the enqueued steps have run, these words of a buffer add up to their number plus `base`.
    Counted {
        buffer: wgpu::Buffer,
        words: Range<usize>,
        base: u32,
        most: usize,
    },
}

fn total(counts: &[u32], base: u32) -> usize {
    counts.iter().sum::<u32>().saturating_sub(base) as usize
}

/// Scratch buffers are kept from one analysis to the next.
pub(super) struct SparseResult<T> {
    pub planner: Planner,
    pub a: Shape,
    pub b: Shape,
    pub c_base: u32,
    /// Whether a kernel that deals out whole rows may share the longest among workgroups.
    pub may_split_rows: bool,
    pub choice: Choice,
    pub crews: Vec<Crew>,
    /// The operands' buffers, and then the stand-ins.
    buffers: Vec<wgpu::Buffer>,
    /// Steps of the analysis that go with its next read.
    pending: Vec<Planned>,
    /// `None` until an analysis has succeeded.
    pub shape: Option<Shape>,
    /// Repeats whatever part of the analysis depends on the values.
    pub refresh: Vec<Planned>,
    pub fill: Vec<Planned>,
    /// The entries that the last result had room for, and did not need.
    spare: usize,
    scalar: PhantomData<T>,
}

impl<T: Real> SparseResult<T> {
    pub fn new(context: &Context) -> Self {
        let (a, b, choice, crews, buffers, pending, refresh, fill) = Default::default();
        let (planner, scalar) = (Planner::new(context), PhantomData);
        Self {
            planner,
            a,
            b,
            c_base: 0,
            may_split_rows: false,
            choice,
            crews,
            buffers,
            pending,
            shape: None,
            refresh,
            fill,
            spare: 0,
            scalar,
        }
    }

    /// Forgets the last analysis, and binds new operands.
    pub fn begin(&mut self, operands: &CsrPair<T>, variant: &str) -> Result<()> {
        check_scalar::<T>(&self.planner.context)?;
        (self.shape, self.choice, [self.a, self.b]) =
            (None, Choice::asked_for(variant), operands.shapes);
        (self.crews, self.pending, self.refresh, self.fill, self.spare) = Default::default();
        let (Self { a, b, planner, .. }, [a_base, b_base]) = (&mut *self, operands.bases);
        for (name, buffer) in ARRAYS.into_iter().zip(&operands.buffers) {
            planner.insert(name, buffer.clone());
        }
        for (name, count) in
            [("rows", a.rows), ("cols", b.cols), ("a_nnz", a.nnz), ("b_nnz", b.nnz)]
        {
            planner.count(name, count);
        }
        for (name, base) in [("a_base", a_base), ("b_base", b_base), ("c_base", self.c_base)] {
            self.planner.number(name, base.into());
        }
        self.buffers = operands.buffers.to_vec();
        for (name, len) in STAND_INS.into_iter().zip([self.a.rows + 1, 0, 0]) {
            self.buffers.push(self.planner.scratch::<u32>(name, len)?);
        }
        Ok(())
    }

    pub fn profile(&self) -> &Profile {
        self.planner.context.profile()
    }

    /// Has steps run ahead of the next read.
    pub fn enqueue(&mut self, steps: impl IntoIterator<Item = Planned>) {
        self.pending.extend(steps);
    }

    /// As `enqueue`, for steps that only divide the work.
    pub fn enqueue_partitioning(&mut self, steps: impl IntoIterator<Item = Planned>) {
        self.enqueue(steps.into_iter().map(Planned::dividing_work));
    }

    fn take_pending(&mut self) -> Result<Recording> {
        let stand_ins = [0, 1, 2].map(|at| (RESULT[at], &self.buffers[3 + at]));
        let call = Call { buffers: &stand_ins, numbers: &[("alpha", 0.0), ("beta", 0.0)] };
        self.planner.bind(&std::mem::take(&mut self.pending), &call)
    }

    /// Submits what is enqueued if it has much `work`, in entries or products, so that the device is
    /// busy while the host plans and binds what follows.
    pub fn start_if_long(&mut self, work: usize) -> Result<()> {
        if work < WORTH_A_SUBMISSION || self.pending.is_empty() {
            return Ok(());
        }
        let recording = self.take_pending()?;
        self.planner.context.submit(&recording, |_| {})
    }

    /// Runs what is enqueued, and then reads some words of a buffer.
    pub async fn read(&mut self, buffer: &wgpu::Buffer, words: Range<usize>) -> Result<Vec<u32>> {
        let recording = self.take_pending()?;
        self.planner.context.read_after(&recording, buffer, words).await
    }

    /// Whether room for this many entries costs less than waiting to learn how many are needed.
    pub fn is_small(&self, entries: usize) -> bool {
        let is_gpu = self.profile().processor.has_many_cores();
        let few = if is_gpu { FEW_RESULT_ENTRIES } else { SOFTWARE_FEW_RESULT_ENTRIES };
        entries <= few.min(self.profile().largest_binding() / size_of::<T>() / 2)
    }

    /// Follows enqueued passes that leave each row's count in its row pointer, at `most` in all.
    /// `fill` will find the pointers in the result.
    pub fn fill_counted_rows(&mut self, most: usize, fill: Vec<Planned>) -> Result<Entries> {
        let (rows, base) = (self.a.rows, self.c_base);
        let scan = scan::plan(&mut self.planner, STAND_INS[0], rows, base)?;
        self.enqueue(scan);
        self.fill = vec![self.planner.copy(STAND_INS[0], RESULT[0], rows + 1)?];
        self.fill.extend(fill);
        let most = most.min(rows.saturating_mul(self.b.cols));
        Ok(Entries::Counted { buffer: self.buffers[3].clone(), words: rows..rows + 1, base, most })
    }

    /// As `fill_counted_rows`, where the same passes count and fill.
    pub fn count_rows_then_fill(
        &mut self,
        most: usize,
        mut passes: impl FnMut(&mut Planner, Phase) -> Result<Vec<Planned>>,
    ) -> Result<Entries> {
        let counting = passes(&mut self.planner, Phase::Count)?;
        self.enqueue(counting);
        self.start_if_long(most)?;
        let fill = passes(&mut self.planner, Phase::Fill)?;
        self.fill_counted_rows(most, fill)
    }

    fn shape_with(&self, nnz: usize) -> Shape {
        Shape { rows: self.a.rows, cols: self.b.cols, nnz }
    }

    /// Ends an analysis.
    pub async fn find_shape(&mut self, entries: Entries) -> Result<Shape> {
        let nnz = match entries {
            Entries::Known(nnz) => nnz,
            Entries::Counted { buffer, words, base, .. } => {
                total(&self.read(&buffer, words).await?, base)
            }
        };
        if nnz > Shape::MAX_ENTRIES {
            let most = Shape::MAX_ENTRIES;
            let cause =
                format!("the result has at least {nnz} entries: 32-bit indices allow {most}");
            return Err(Error::Limit(cause));
        }
        Ok(*self.shape.insert(self.shape_with(nnz)))
    }

    /// The steps that fill `c` from the values as they then are.
    pub fn recording(&self, c: &DeviceCsr<T>, scales: [f64; 2]) -> Result<Recording> {
        let shape =
            self.shape.ok_or_else(|| Error::Invalid("no operands have been analysed".into()))?;
        self.bind_to(c, shape, scales, &[&self.refresh[..], &self.fill].concat())
    }

    /// Binds steps that fill `c`, if it has this shape.
    pub fn bind_to(
        &self,
        c: &DeviceCsr<T>,
        shape: Shape,
        [alpha, beta]: [f64; 2],
        steps: &[Planned],
    ) -> Result<Recording> {
        let given = c.shape();
        require!(given == shape, "the result is {shape:?}, and `c` is {given:?}");
        let [row_ptr, col_idx, values] = c.operands(&self.planner.context)?;
        let buffers = [(RESULT[0], &row_ptr), (RESULT[1], &col_idx), (RESULT[2], &values)];
        check_apart(&buffers, &Vec::from_iter(&self.buffers))?;
        let call = Call { buffers: &buffers, numbers: &[("alpha", alpha), ("beta", beta)] };
        self.planner.bind(steps, &call)
    }

    /// Ends an analysis, and submits the fill into the buffers that `result` gives.
    pub async fn compute(
        &mut self,
        entries: Entries,
        scales: [f64; 2],
        mut result: impl FnMut(Shape) -> Result<DeviceCsr<T>>,
    ) -> Result<DeviceCsr<T>> {
        match entries {
            Entries::Counted { buffer, words, base, most } if self.is_small(most) => {
                let room = self.shape_with(most);
                let c = result(room)?;
                let halves = [self.take_pending()?, self.bind_to(&c, room, scales, &self.fill)?];
                let whole = halves.iter().flat_map(|half| half.steps()).cloned().collect();
                let counts = self.planner.context.read_after(&whole, &buffer, words).await?;
                let shape = self.find_shape(Entries::Known(total(&counts, base))).await?;
                self.spare = most.saturating_sub(shape.nnz);
                DeviceCsr::from_buffers(
                    shape,
                    c.row_ptr().clone(),
                    c.col_idx().clone(),
                    c.values().clone(),
                )
            }
            entries => {
                let shape = self.find_shape(entries).await?;
                let c = result(shape)?;
                self.planner
                    .context
                    .submit(&self.bind_to(&c, shape, scales, &self.fill)?, |_| {})?;
                Ok(c)
            }
        }
    }

    pub fn extra_bytes(&self) -> u64 {
        self.planner.bytes_besides(&ARRAYS) + (self.spare * (4 + size_of::<T>())) as u64
    }
}

/// The methods that the two plans have in common.
macro_rules! sparse_result_methods {
    () => {
        /// The kernel that the last analysis chose, and why.
        pub fn choice(&self) -> &super::Choice {
            &self.plan.choice
        }

        /// The device memory that it keeps, and any that the last result has to spare.
        pub fn extra_bytes(&self) -> u64 {
            self.plan.extra_bytes()
        }

        /// How the last analysis divided the work.
        ///
        /// # Errors
        /// If the device is lost.
        pub async fn workers(&self) -> Result<Vec<super::Workers>> {
            super::workers::read(&self.plan.planner.context, &self.plan.crews).await
        }
    };
}
pub(super) use sparse_result_methods;
