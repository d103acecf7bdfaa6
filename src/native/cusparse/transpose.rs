//! `cusparseCsr2cscEx2`, which has one algorithm.

use cudarc::cusparse::sys::{self, cusparseAction_t, cusparseCsr2CscAlg_t, cusparseIndexBase_t};

use super::{Descriptor, DeviceCsr, call, data_type, describe_csr};
use crate::backend::{Cuda, CudaBuffer, Elapsed, JobError};
use crate::kernel::{Job, Prepared, transposition_of};
use crate::op::{INDEX_POISON, Output, Problem, SparseOutput};
use crate::scalar::Scalar;

pub(in crate::native) fn prepare<'a, T: Scalar>(
    cuda: &'a Cuda,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let a = DeviceCsr::upload(cuda, transposition_of(problem)?)?;
    let c = Transpose::room_for(cuda, &a)?;
    Ok(Box::new(TransposeJob { workspace: c.workspace(cuda, &a)?, cuda, a, c }))
}

/// The pointers, indices and values of a matrix's transpose.
pub(super) struct Transpose([CudaBuffer; 3]);

/// Calls one of two functions that differ only in their last argument.
macro_rules! convert {
    ($function:ident, $cuda:expr, $a:expr, $c:expr, $last:expr) => {{
        let [row_ptr, col_idx, values] = $c.0.each_ref().map(CudaBuffer::pointer);
        call!($function(
            $cuda.sparse.0,
            $a.host.rows() as i32,
            $a.host.cols() as i32,
            $a.host.nnz() as i32,
            $a.values.pointer(),
            $a.row_ptr.pointer().cast(),
            $a.col_idx.pointer().cast(),
            values,
            row_ptr.cast(),
            col_idx.cast(),
            data_type::<T>(),
            cusparseAction_t::CUSPARSE_ACTION_NUMERIC,
            cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO,
            cusparseCsr2CscAlg_t::CUSPARSE_CSR2CSC_ALG_DEFAULT,
            $last
        ))
    }};
}

impl Transpose {
    pub fn room_for<T: Scalar>(cuda: &Cuda, a: &DeviceCsr<'_, T>) -> Result<Self, JobError> {
        let lens = [size_of::<u32>() * (a.host.cols() + 1), a.col_idx.bytes(), a.values.bytes()];
        let [row_ptr, col_idx, values] = lens.map(|bytes| cuda.allocate(bytes));
        let mut arrays = [row_ptr?, col_idx?, values?];
        arrays.iter_mut().try_for_each(CudaBuffer::arm_guard)?;
        Ok(Self(arrays))
    }

    pub fn workspace<T: Scalar>(
        &self,
        cuda: &Cuda,
        a: &DeviceCsr<'_, T>,
    ) -> Result<CudaBuffer, JobError> {
        let mut bytes = 0;
        convert!(cusparseCsr2cscEx2_bufferSize, cuda, a, self, &mut bytes)?;
        cuda.allocate(bytes)
    }

    pub fn fill<T: Scalar>(
        &self,
        cuda: &Cuda,
        a: &DeviceCsr<'_, T>,
        workspace: &CudaBuffer,
    ) -> Result<(), JobError> {
        convert!(cusparseCsr2cscEx2, cuda, a, self, workspace.pointer())
    }

    pub fn describe<T: Scalar>(
        &self,
        a: &DeviceCsr<'_, T>,
    ) -> Result<Descriptor<sys::cusparseSpMatDescr>, JobError> {
        let arrays = self.0.each_ref().map(CudaBuffer::pointer);
        describe_csr::<T>([a.host.cols(), a.host.rows(), a.host.nnz()], arrays)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(CudaBuffer::bytes).sum()
    }
}

struct TransposeJob<'a, T> {
    cuda: &'a Cuda,
    a: DeviceCsr<'a, T>,
    c: Transpose,
    workspace: CudaBuffer,
}

impl<T: Scalar> Job<T> for TransposeJob<'_, T> {
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        let [row_ptr, col_idx, values] = &mut self.c.0;
        row_ptr.fill(INDEX_POISON)?;
        col_idx.fill(INDEX_POISON)?;
        initial.first().map_or(Ok(()), |poison| values.fill(*poison))
    }

    /// By the wall clock, as our own whole jobs are timed.
    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let Self { cuda, a, c, workspace } = self;
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| c.fill(cuda, a, workspace).and_then(|()| cuda.wait()))
        })
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let [row_ptr, col_idx, values] = &self.c.0;
        let (row_ptr, col_idx, values) = (row_ptr.read()?, col_idx.read()?, values.read()?);
        Ok(Output::Sparse(SparseOutput { row_ptr, col_idx, values }))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let mut found = self.a.tampering()?;
        for (array, name) in self.c.0.iter().zip(["c_row_ptr", "c_col_idx", "c_values"]) {
            found = found.or(array.overrun(name)?);
        }
        Ok(found)
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(self.workspace.bytes() as u64)
    }
}
