//! What the plans of `spgemm` and `spgeam` share: count each row's entries, read their total back,
//! and leave the passes that fill the result.

use std::marker::PhantomData;
use std::ops::Range;

use wgpu::BufferUsages;

use super::csr::{check_apart, check_scalar};
use super::engine::{Call, Planned, Planner, Shader, check_buffer};
use super::error::{Error, Result, require};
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

/// Scratch buffers are kept from one analysis to the next.
pub(super) struct SparseResult<T> {
    pub planner: Planner,
    pub a: Shape,
    pub b: Shape,
    pub c_base: u32,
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
            choice,
            crews,
            buffers,
            pending,
            shape: None,
            refresh,
            fill,
            scalar,
        }
    }

    /// Forgets the last analysis, and binds new operands.
    pub fn begin(&mut self, operands: &CsrPair<T>, variant: &str) -> Result<()> {
        check_scalar::<T>(&self.planner.context)?;
        (self.shape, self.choice, [self.a, self.b]) =
            (None, Choice::asked_for(variant), operands.shapes);
        (self.crews, self.pending, self.refresh, self.fill) = Default::default();
        let (Self { a, b, planner, .. }, [a_base, b_base]) = (&mut *self, operands.bases);
        for (name, buffer) in ["row_ptr", "col_idx", "values"].into_iter().zip(&operands.buffers) {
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

    /// Runs what is enqueued, and then reads some words of a buffer.
    pub async fn read(&mut self, buffer: &wgpu::Buffer, words: Range<usize>) -> Result<Vec<u32>> {
        let stand_ins = [0, 1, 2].map(|at| (RESULT[at], &self.buffers[3 + at]));
        let call = Call { buffers: &stand_ins, numbers: &[("alpha", 0.0), ("beta", 0.0)] };
        let recording = self.planner.bind(&std::mem::take(&mut self.pending), &call)?;
        self.planner.context.read_after(&recording, buffer, words).await
    }

    /// Runs `counting`, which leaves each row's count in its row pointer. Makes those the pointers,
    /// and returns the total.
    pub async fn count_rows(&mut self, counting: Vec<Planned>) -> Result<usize> {
        let (rows, counts) = (self.a.rows, self.buffers[3].clone());
        self.enqueue(counting);
        let scan = scan::plan(&mut self.planner, STAND_INS[0], rows, self.c_base)?;
        self.enqueue(scan);
        Ok(self.read(&counts, rows..rows + 1).await?[0].saturating_sub(self.c_base) as usize)
    }

    /// Ends an analysis that has left row pointers for `fill` to find in the result.
    pub fn finish_with_pointers(&mut self, nnz: usize, fill: Vec<Planned>) -> Result<Shape> {
        let pointers = self.planner.copy(STAND_INS[0], RESULT[0], self.a.rows + 1);
        self.finish(nnz, [pointers].into_iter().chain(fill).collect())
    }

    pub fn finish(&mut self, nnz: usize, fill: Vec<Planned>) -> Result<Shape> {
        if nnz > Shape::MAX_ENTRIES {
            let most = Shape::MAX_ENTRIES;
            let cause =
                format!("the result has at least {nnz} entries: 32-bit indices allow {most}");
            return Err(Error::Limit(cause));
        }
        self.fill = fill;
        Ok(*self.shape.insert(Shape { rows: self.a.rows, cols: self.b.cols, nnz }))
    }

    /// The whole analysis, for passes that count each row and later fill it.
    pub async fn count_rows_then_fill(
        &mut self,
        mut passes: impl FnMut(&mut Planner, Phase) -> Result<Vec<Planned>>,
    ) -> Result<Shape> {
        let counting = passes(&mut self.planner, Phase::Count)?;
        let nnz = self.count_rows(counting).await?;
        let fill = passes(&mut self.planner, Phase::Fill)?;
        self.finish_with_pointers(nnz, fill)
    }

    /// The steps that fill `c`. Unless the analysis `is_fresh`, the values may have changed since.
    pub fn recording(
        &self,
        c: &DeviceCsr<T>,
        scales: [f64; 2],
        is_fresh: bool,
    ) -> Result<Recording> {
        let shape =
            self.shape.ok_or_else(|| Error::Invalid("no operands have been analysed".into()))?;
        let given = c.shape();
        require!(given == shape, "the result is {shape:?}, and `c` is {given:?}");
        check_buffer("c.row_ptr", c.row_ptr(), 0, BufferUsages::COPY_DST)?;
        let [row_ptr, col_idx, values] = c.operands(&self.planner.context)?;
        let buffers = [(RESULT[0], &row_ptr), (RESULT[1], &col_idx), (RESULT[2], &values)];
        check_apart(&buffers, &Vec::from_iter(&self.buffers))?;
        let call =
            Call { buffers: &buffers, numbers: &[("alpha", scales[0]), ("beta", scales[1])] };
        let refresh = if is_fresh { &[][..] } else { &self.refresh };
        self.planner.bind(&[refresh, &self.fill].concat(), &call)
    }

    /// Submits the fill of an analysis that has just ended, into the buffers that `result` gives.
    pub fn submit_fill(
        &self,
        shape: Shape,
        scales: [f64; 2],
        result: &mut dyn FnMut(Shape) -> Result<DeviceCsr<T>>,
    ) -> Result<DeviceCsr<T>> {
        let c = result(shape)?;
        self.planner.context.submit(&self.recording(&c, scales, true)?, |_| {})?;
        Ok(c)
    }
}

/// The methods that the two plans have in common.
macro_rules! sparse_result_methods {
    () => {
        /// The kernel that the last analysis chose, and why.
        pub fn choice(&self) -> &super::Choice {
            &self.plan.choice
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
