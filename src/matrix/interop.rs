//! The same matrix as the reference libraries hold it.

use nalgebra_sparse::CsrMatrix;

use super::Csr;

impl<T: Clone> Csr<T> {
    pub(crate) fn as_sprs(&self) -> sprs::CsMatViewI<'_, T, u32> {
        let shape = (self.rows(), self.cols());
        sprs::CsMatViewI::new(shape, self.row_ptr(), self.col_idx(), self.values())
    }

    pub(crate) fn to_nalgebra(&self) -> Result<CsrMatrix<T>, String> {
        let widen = |indices: &[u32]| indices.iter().map(|&index| index as usize).collect();
        let (row_ptr, col_idx) = (widen(self.row_ptr()), widen(self.col_idx()));
        CsrMatrix::try_from_csr_data(
            self.rows(),
            self.cols(),
            row_ptr,
            col_idx,
            self.values().to_vec(),
        )
        .map_err(|error| format!("nalgebra-sparse refuses the matrix: {error}"))
    }
}
