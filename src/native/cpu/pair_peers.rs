//! sprs's and nalgebra-sparse's products, sums and transposes as peers. Converting to and from their
//! types is not timed.

use nalgebra_sparse::CsrMatrix;

use super::afresh;
use crate::backend::JobError;
use crate::kernel::{Prepared, sparse_product_of, sparse_sum_of, transposition_of};
use crate::matrix::Csr;
use crate::op::{Problem, SparseOutput, SparseSum};
use crate::scalar::Scalar;

fn from_sprs<T>(matrix: sprs::CsMatI<T, u32>) -> SparseOutput<T> {
    let (row_ptr, col_idx, values) = matrix.into_raw_storage();
    SparseOutput { row_ptr, col_idx, values }
}

fn from_nalgebra<T>(matrix: CsrMatrix<T>) -> SparseOutput<T> {
    let (row_ptr, col_idx, values) = matrix.disassemble();
    let narrow = |indices: Vec<usize>| indices.into_iter().map(|index| index as u32).collect();
    SparseOutput { row_ptr: narrow(row_ptr), col_idx: narrow(col_idx), values }
}

fn to_nalgebra<T: Scalar>([a, b]: [&Csr<T>; 2]) -> Result<[CsrMatrix<T>; 2], JobError> {
    Ok([a.to_nalgebra().map_err(JobError::Failed)?, b.to_nalgebra().map_err(JobError::Failed)?])
}

fn zero_based_sum_of<T: Scalar>(problem: &Problem<T>) -> Result<&SparseSum<T>, JobError> {
    let sum = sparse_sum_of(problem)?;
    if sum.bases() == [0; 3] {
        Ok(sum)
    } else {
        Err(JobError::Unsupported("this library has no index base 1".into()))
    }
}

pub(in crate::native) fn multiply_with_sprs<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let product = sparse_product_of(problem)?;
    let (a, b) = (product.a().as_sprs(), product.b().as_sprs());
    afresh(move || Ok(sprs::smmp::mul_csr_csr::<T, T, T, u32, u32>(a, b)), from_sprs, |_| None)
}

pub(in crate::native) fn multiply_with_nalgebra<T: Scalar>(
    problem: &Problem<T>,
) -> Prepared<'_, T> {
    let product = sparse_product_of(problem)?;
    let [a, b] = to_nalgebra([product.a(), product.b()])?;
    afresh(move || Ok(&a * &b), from_nalgebra, |_| None)
}

pub(in crate::native) fn add_with_sprs<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let sum = zero_based_sum_of(problem)?;
    let ([a, b], [alpha, beta]) = (sum.operands().each_ref().map(Csr::as_sprs), sum.scales());
    afresh(
        move || Ok(sprs::binop::csmat_binop(a, b, |a, b| alpha * *a + beta * *b)),
        from_sprs,
        |_| None,
    )
}

pub(in crate::native) fn add_with_nalgebra<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let sum = zero_based_sum_of(problem)?;
    let operands = to_nalgebra(sum.operands().each_ref())?;
    afresh(
        move || SparseSum::<T>::add_in_nalgebra(&operands, sum.scales()).map_err(JobError::Failed),
        from_nalgebra,
        |_| None,
    )
}

pub(in crate::native) fn transpose_with_sprs<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let a = transposition_of(problem)?.as_sprs();
    afresh(move || Ok(a.to_other_storage()), from_sprs, |_| None)
}

pub(in crate::native) fn transpose_with_nalgebra<T: Scalar>(
    problem: &Problem<T>,
) -> Prepared<'_, T> {
    let a = transposition_of(problem)?.to_nalgebra().map_err(JobError::Failed)?;
    afresh(move || Ok(a.transpose()), from_nalgebra, |_| None)
}
