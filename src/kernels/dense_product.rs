//! What the plans of `spmv`, `spmm` and `dsmm` share. Each kernel only adds its passes.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Mutex;

use bytemuck::Pod;

use super::csr::{ARRAYS, check_apart, check_scalar};
use super::engine::{Call, Planned, Planner, Shader, locked};
use super::error::{Error, Result};
use super::survey::{self, RowLens};
use super::workers::{Crew, Jobs};
use super::{Choice, Context, DeviceCsr, Options, Processor, Real, Recording, Shape};

/// A solver multiplies a few pairs of vectors over and over, and this many stay bound.
const CALLS_KEPT: usize = 16;

/// x, y, and the bits of alpha and beta.
type Arguments = (wgpu::Buffer, wgpu::Buffer, [u64; 2]);

pub(super) struct DenseProduct<T> {
    pub planner: Planner,
    matrix: [wgpu::Buffer; 3],
    scalar: PhantomData<T>,
    /// Whether the matrix's values are f16, and not `T`.
    has_half_values: bool,
    pub a: Shape,
    /// The number of dense vectors.
    pub width: usize,
    /// How many products the caller expects to make.
    pub calls: Option<u64>,
    pub passes: Vec<Planned>,
    /// Fills the plan's own copy of the values, if it has one.
    pub copying: Recording,
    pub choice: Choice,
    pub crews: Vec<Crew>,
    recent: Mutex<VecDeque<(Arguments, Recording)>>,
}

impl<T: Real> DenseProduct<T> {
    /// With the matrix bound as common/product.wgsl declares it, and no passes yet.
    pub fn new<V, Stored: Pod>(
        context: &Context,
        matrix: &DeviceCsr<Stored>,
        width: usize,
        variant: &str,
        options: Options<V>,
    ) -> Result<Self> {
        check_scalar::<T>(context)?;
        let (a, mut planner) = (matrix.shape(), Planner::new(context));
        a.check_dense(width)?;
        for (name, buffer) in ARRAYS.into_iter().zip(matrix.operands(context)?) {
            planner.insert(name, buffer);
        }
        for (name, count) in
            [("rows", a.rows), ("cols", a.cols), ("nnz", a.nnz), ("width", width), ("packs", 1)]
        {
            planner.count(name, count);
        }
        let (passes, copying, crews, recent) = Default::default();
        let has_half_values = size_of::<Stored>() == 2;
        planner.substitute =
            has_half_values.then_some(["common/half_values.wgsl", "common/values.wgsl"]);
        let matrix = [matrix.row_ptr(), matrix.col_idx(), matrix.values()].map(Clone::clone);
        let choice = Choice::asked_for(variant);
        Ok(Self {
            planner,
            matrix,
            scalar: PhantomData,
            has_half_values,
            a,
            width,
            calls: options.calls,
            passes,
            copying,
            choice,
            crews,
            recent,
        })
    }

    pub fn has_output(&self) -> bool {
        self.a.rows > 0 && self.width > 0
    }

    pub fn processor(&self) -> Processor {
        self.planner.context.profile().processor
    }

    /// Whether one thread can take a whole row of this length under the driver's loop cap.
    pub fn can_walk(&self, row_len: usize) -> bool {
        self.planner.context.profile().can_loop(quad_loop_len(row_len, 1))
    }

    /// Whether this many columns of the dense operand are more than a GPU keeps in its cache.
    pub fn outgrows_cache(&self, columns: usize) -> bool {
        let processor = self.processor();
        processor.has_many_cores() && self.a.cols * columns * size_of::<T>() > processor.cache_bytes
    }

    /// Whether to copy the values to a layout that takes this many calls to pay for itself.
    pub fn may_repack(&self, calls_to_pay: u64) -> bool {
        self.check_repackable().is_ok()
            && self.processor().has_many_cores()
            && self.calls.is_some_and(|calls| calls >= calls_to_pay)
    }

    /// A copy would hold `T`s, and so undo what f16 saves.
    pub fn check_repackable(&self) -> Result<()> {
        match self.has_half_values {
            true => Err(Error::Limit("a matrix of f16 is not repacked".into())),
            false => Ok(()),
        }
    }

    /// Submits the pass that fills a copy of the values, and keeps it for when they change.
    pub fn copy_values_by(&mut self, pass: Planned) -> Result<()> {
        self.copying = self.planner.bind(&[pass], &Call::NONE)?;
        self.planner.context.submit(&self.copying, |_| {})
    }

    pub fn extra_bytes(&self) -> u64 {
        self.planner.bytes_besides(&ARRAYS)
    }

    pub async fn row_lens(&mut self) -> Result<RowLens> {
        survey::row_lens(&mut self.planner, self.a).await
    }

    /// Adds a pass of `threads` threads, in which teams of `lanes` take whole rows and
    /// `side_by_side` neighbouring teams take the same one.
    pub fn push_row_pass(
        &mut self,
        shader: &Shader,
        threads: usize,
        lanes: usize,
        side_by_side: usize,
    ) -> Result<()> {
        let pass = self.planner.threads(shader, threads)?;
        let per_workgroup = pass.workgroup_size().div_ceil(lanes * side_by_side);
        self.crews.push(Crew::known(Jobs::AllRows, per_workgroup, 4 * lanes));
        self.passes.push(pass);
        Ok(())
    }

    pub fn recording(
        &self,
        x: &wgpu::Buffer,
        y: &wgpu::Buffer,
        scales: [T; 2],
    ) -> Result<Recording> {
        let [alpha, beta] = scales.map(Into::<f64>::into);
        let arguments = (x.clone(), y.clone(), [alpha, beta].map(f64::to_bits));
        let mut recent = locked(&self.recent);
        if let Some((_, recording)) = recent.iter().find(|(earlier, _)| *earlier == arguments) {
            return Ok(recording.clone());
        }
        let (context, [row_ptr, col_idx, values]) = (&self.planner.context, &self.matrix);
        check_apart(&[("y", y)], &[x, row_ptr, col_idx, values])?;
        let x = context.operand::<T>("x", x, self.a.cols * self.width)?;
        let y = context.operand::<T>("y", y, self.a.rows * self.width)?;
        let call =
            Call { buffers: &[("x", &x), ("y", &y)], numbers: &[("alpha", alpha), ("beta", beta)] };
        let recording = self.planner.bind(&self.passes, &call)?;
        recent.truncate(CALLS_KEPT - 1);
        recent.push_front((arguments, recording.clone()));
        Ok(recording)
    }
}

/// Iterations of a loop that takes every `stride`th quad of a row, with its final test.
pub(super) fn quad_loop_len(row_len: usize, stride: usize) -> u64 {
    (row_len.div_ceil(4) + 1).div_ceil(stride) as u64 + 1
}

/// The methods that the three plans have in common.
macro_rules! dense_product_methods {
    () => {
        /// Records one product. It submits nothing and does not wait. Where `beta` is 0, the old
        /// contents of `y` are not read.
        ///
        /// The last 16 sets of arguments stay bound, so a call that repeats one allocates nothing.
        ///
        /// # Errors
        /// If `x` or `y` is too short or lacks the usage `STORAGE`, or `y` is also an input.
        pub fn encode(
            &self,
            encoder: &mut wgpu::CommandEncoder,
            x: &wgpu::Buffer,
            y: &wgpu::Buffer,
            alpha: T,
            beta: T,
        ) -> Result<()> {
            self.recording(x, y, alpha, beta).map(|recording| recording.encode(encoder))
        }

        /// The dispatches that [`encode`](Self::encode) records.
        ///
        /// # Errors
        /// As for `encode`.
        pub fn recording(
            &self,
            x: &wgpu::Buffer,
            y: &wgpu::Buffer,
            alpha: T,
            beta: T,
        ) -> Result<super::Recording> {
            self.0.recording(x, y, [alpha, beta])
        }

        /// Records the passes that bring a plan up to date once the matrix's values have changed. Only
        /// a plan that [repacked](super::Options::calls) the matrix has any. It analyses nothing again.
        pub fn encode_values(&self, encoder: &mut wgpu::CommandEncoder) {
            self.0.copying.encode(encoder);
        }

        /// The device memory that it keeps, besides the operands.
        pub fn extra_bytes(&self) -> u64 {
            self.0.extra_bytes()
        }

        /// The kernel that it runs, and why.
        pub fn choice(&self) -> &super::Choice {
            &self.0.choice
        }

        /// How it divides the work. Where several teams take the same entries for different dense
        /// vectors, one stands for them all.
        ///
        /// # Errors
        /// If the device is lost.
        pub async fn workers(&self) -> Result<Vec<super::Workers>> {
            super::workers::read(&self.0.planner.context, &self.0.crews).await
        }
    };
}
pub(super) use dense_product_methods;
