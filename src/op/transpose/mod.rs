//! `csr_transpose`: a sparse matrix's transpose.

mod descriptor;

pub(super) use descriptor::descriptors;
use rayon::prelude::*;

use super::bound::Expectation;
use super::explicit::{Explicit, INNER, Operand, ROWS};
use super::{Operation, Output, Problem, Reference, Verdict, csr_bytes, hash, sparse_output};
use crate::matrix::{Csr, Pattern};
use crate::scalar::Scalar;
use crate::spec::Op;

/// The operand of C = Aᵀ. C is in CSR with sorted rows, as A is, and keeps A's explicit zeros.
#[derive(Debug)]
#[non_exhaustive]
pub struct Transposition<T> {
    /// The matrix to transpose.
    pub a: Csr<T>,
}

impl<T: Scalar> Operation<T> for Transposition<T> {
    fn matrix(&self) -> Option<&Csr<T>> {
        Some(&self.a)
    }

    fn longest_row(&self) -> usize {
        self.a.max_row_len().max(self.a.max_col_len())
    }

    fn output_shape(&self) -> Vec<usize> {
        vec![self.a.cols(), self.a.rows()]
    }

    fn reference(&self) -> Result<Reference, String> {
        let a = self.a.tidied();
        let (by_sprs, by_nalgebra) = rayon::join(
            || a.as_sprs().to_other_storage().into_raw_storage(),
            || a.to_nalgebra().map(|a| a.transpose().disassemble()),
        );
        let ((row_ptr, col_idx, values), other) = (by_sprs, by_nalgebra?);
        let agree = |own: &[u32], other: &[usize]| {
            own.iter().map(|index| *index as usize).eq(other.iter().copied())
        };
        let bits = |values| bytemuck::cast_slice::<T, u8>(values);
        if !(agree(&row_ptr, &other.0)
            && agree(&col_idx, &other.1)
            && bits(&values) == bits(&other.2))
        {
            return Err("the references disagree on the transpose".into());
        }
        Ok(Reference {
            pattern: Some(Pattern::from_sorted(self.a.rows(), row_ptr, col_idx)),
            ..Reference::dense(values.par_iter().copied().map(Expectation::copy_of).collect())
        })
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, drops_zeros: bool) -> Verdict {
        sparse_output::judge(reference, output, 0, drops_zeros)
    }

    /// It has no arithmetic, so each entry that is moved counts as one.
    fn flops_and_bytes(&self, _: &Reference) -> (u64, u64) {
        let (a, nnz) = (&self.a, self.a.nnz());
        (nnz as u64, csr_bytes::<T>(a.rows(), nnz) + csr_bytes::<T>(a.cols(), nnz))
    }

    fn hash(&self) -> String {
        hash(&[], &[], &[&self.a])
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        let (a, operand) = (&self.a, Operand::sparse(["a", "A"], [ROWS, INNER], &self.a));
        Some(Explicit::new(Op::CsrTranspose, vec![a.rows(), a.cols()], vec![operand], |case| {
            Ok(Problem::Transpose(Self { a: case.csr(0)? }))
        }))
    }
}
