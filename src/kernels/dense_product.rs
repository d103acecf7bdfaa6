//! What the plans of `spmv`, `spmm` and `dsmm` share. Each kernel only adds its passes.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::csr::{check_apart, check_scalar};
use super::engine::{Call, Planned, Planner, Shader, locked};
use super::error::Result;
use super::survey::{self, RowLens};
use super::workers::{Crew, Jobs};
use super::{Choice, Context, DeviceCsr, Processor, Real, Recording, Shape};

/// A solver multiplies a few pairs of vectors over and over, and this many stay bound.
const CALLS_KEPT: usize = 16;

/// x, y, and the bits of alpha and beta.
type Arguments = (wgpu::Buffer, wgpu::Buffer, [u64; 2]);

pub(super) struct DenseProduct<T> {
    pub planner: Planner,
    matrix: DeviceCsr<T>,
    pub a: Shape,
    /// The number of dense vectors.
    pub width: usize,
    pub passes: Vec<Planned>,
    pub choice: Choice,
    pub crews: Vec<Crew>,
    recent: Mutex<VecDeque<(Arguments, Recording)>>,
}

impl<T: Real> DenseProduct<T> {
    /// With the matrix bound as common/product.wgsl declares it, and no passes yet.
    pub fn new(
        context: &Context,
        matrix: &DeviceCsr<T>,
        width: usize,
        variant: &str,
    ) -> Result<Self> {
        check_scalar::<T>(context)?;
        let (a, mut planner) = (matrix.shape(), Planner::new(context));
        a.check_dense(width)?;
        for (name, buffer) in
            ["row_ptr", "col_idx", "values"].into_iter().zip(matrix.operands(context)?)
        {
            planner.insert(name, buffer);
        }
        for (name, count) in
            [("rows", a.rows), ("cols", a.cols), ("nnz", a.nnz), ("width", width), ("packs", 1)]
        {
            planner.count(name, count);
        }
        let (passes, crews, recent) = Default::default();
        let (matrix, choice) = (matrix.clone(), Choice::asked_for(variant));
        Ok(Self { planner, matrix, a, width, passes, choice, crews, recent })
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
        let (context, matrix) = (&self.planner.context, &self.matrix);
        check_apart(&[("y", y)], &[x, matrix.row_ptr(), matrix.col_idx(), matrix.values()])?;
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
