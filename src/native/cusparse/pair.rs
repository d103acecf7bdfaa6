//! What cuSPARSE's product and sum share: a result that each run sizes and allocates.

use super::DeviceCsr;
use crate::backend::{Cuda, CudaBuffer, Elapsed, JobError};
use crate::kernel::Job;
use crate::native::ranking::Ranking;
use crate::op::{INDEX_POISON, Output, SparseOutput};
use crate::scalar::Scalar;

pub(super) struct Pair<'a, T> {
    pub cuda: &'a Cuda,
    pub a: DeviceCsr<'a, T>,
    pub b: DeviceCsr<'a, T>,
    pub c_row_ptr: CudaBuffer,
    /// Columns and values.
    c_entries: Option<[CudaBuffer; 2]>,
    /// What the next run fills its outputs with once it has sized them.
    poison: Option<T>,
    /// The most that the last run held at once.
    pub workspace_bytes: usize,
}

impl<'a, T: Scalar> Pair<'a, T> {
    pub fn new(cuda: &'a Cuda, a: DeviceCsr<'a, T>, b: DeviceCsr<'a, T>) -> Result<Self, JobError> {
        cuda.hold_freed_memory(true)?;
        let mut c_row_ptr = cuda.allocate((a.host.rows() + 1) * size_of::<u32>())?;
        c_row_ptr.arm_guard()?;
        Ok(Self { cuda, a, b, c_row_ptr, c_entries: None, poison: None, workspace_bytes: 0 })
    }

    /// Returns where the columns and the values go.
    pub fn allocate_result(
        &mut self,
        entries: usize,
    ) -> Result<[*mut std::ffi::c_void; 2], JobError> {
        self.c_entries = None;
        let mut col_idx = self.cuda.allocate(entries * size_of::<u32>())?;
        let mut values = self.cuda.allocate(entries * size_of::<T>())?;
        if let Some(poison) = self.poison.take() {
            col_idx.fill(INDEX_POISON)?;
            values.fill(poison)?;
            col_idx.arm_guard()?;
            values.arm_guard()?;
        }
        Ok(self.c_entries.insert([col_idx, values]).each_ref().map(CudaBuffer::pointer))
    }

    /// By the wall clock, as our own whole jobs are timed.
    pub fn time(
        &mut self,
        repeats: u32,
        mut whole_job: impl FnMut(&mut Self) -> Result<(), JobError>,
    ) -> Result<Elapsed, JobError> {
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| whole_job(self).and_then(|()| self.cuda.wait()))
        })
    }

    fn entries(&self) -> Result<&[CudaBuffer; 2], JobError> {
        self.c_entries
            .as_ref()
            .ok_or_else(|| JobError::Failed("there has been no run to read".into()))
    }
}

impl<T> Drop for Pair<'_, T> {
    fn drop(&mut self) {
        let _ = self.cuda.hold_freed_memory(false);
    }
}

pub(super) struct PairJob<'a, T, A, F> {
    pub pair: Pair<'a, T>,
    /// Each with its name.
    pub algorithms: Ranking<(A, String)>,
    pub whole_job: F,
}

impl<'a, T: Scalar, A: Copy, F> Job<T> for PairJob<'a, T, A, F>
where
    F: FnMut(&mut Pair<'a, T>, A) -> Result<(), JobError>,
{
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.pair.poison = initial.first().copied();
        self.pair.c_row_ptr.fill(INDEX_POISON)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.pair.time(repeats, |pair| (self.whole_job)(pair, self.algorithms.best.0))
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let (row_ptr, [col_idx, values]) = (self.pair.c_row_ptr.read()?, self.pair.entries()?);
        Ok(Output::Sparse(SparseOutput {
            row_ptr,
            col_idx: col_idx.read()?,
            values: values.read()?,
        }))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let (Pair { a, b, c_row_ptr, .. }, [col_idx, values]) = (&self.pair, self.pair.entries()?);
        let overrun = c_row_ptr
            .overrun("c_row_ptr")?
            .or(col_idx.overrun("c_col_idx")?)
            .or(values.overrun("c_values")?);
        Ok(overrun.or(a.tampering()?).or(b.tampering()?))
    }

    fn variant(&self) -> Option<String> {
        Some(self.algorithms.best.1.clone())
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(self.pair.workspace_bytes as u64)
    }

    fn fall_back(&mut self) -> Result<bool, JobError> {
        Ok(self.algorithms.fall_back())
    }
}
