//! `sddmm`: a dense product, taken only at the entries of a sparse matrix.

mod descriptor;
mod reference;

use std::borrow::Cow;

pub(super) use descriptor::descriptors;

use super::dense::filled;
use super::explicit::{Explicit, INNER, OUTER, Operand, ROWS};
use super::input::{Input, check_dense_size};
use super::values::{Filler, poison};
use super::{Operation, Output, Problem, Reference, ValueMode, Verdict, csr_bytes, hash};
use crate::error::Result;
use crate::matrix::{Csr, Loader};
use crate::scalar::Scalar;
use crate::spec::Op;

/// The operands of `sddmm`. For each entry of A in turn, the result has A's value times the dot
/// product of the row of U that its row names and the row of V that its column names.
#[derive(Debug)]
#[non_exhaustive]
pub struct SampledProduct<T> {
    /// The sparse operand.
    pub a: Csr<T>,
    /// `a.rows()` × `width`, row-major.
    pub u: Vec<T>,
    /// `a.cols()` × `width`, row-major.
    pub v: Vec<T>,
    /// The terms of each dot product.
    pub width: usize,
}

impl<T: Scalar> SampledProduct<T> {
    fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        let (matrix, width) = (loader.load(&input.a)?, input.width);
        let (rows, cols) = (matrix.pattern.rows(), matrix.pattern.cols());
        check_dense_size(rows.max(cols), width)?;
        let filler = Filler::for_scaled_dots(input, loader.seed, width);
        let mut u = filler.unless_fixed("u", input.u.as_ref(), rows * width)?;
        if input.values == ValueMode::Cancelling && input.u.is_none() {
            // A's values take no part in a sum, so it is U's that must cancel.
            u.iter_mut().step_by(2).for_each(|value: &mut T| *value = -*value);
        }
        let v = filler.unless_fixed("v", input.v.as_ref(), cols * width)?;
        Ok(Self { a: filler.leading_matrix("a", &matrix), u, v, width })
    }
}

impl<T: Scalar> Operation<T> for SampledProduct<T> {
    fn matrix(&self) -> Option<&Csr<T>> {
        Some(&self.a)
    }

    fn longest_row(&self) -> usize {
        self.a.max_row_len() * self.width
    }

    fn output_shape(&self) -> Vec<usize> {
        vec![self.a.nnz()]
    }

    fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        Cow::Owned(filled(poison(run), self.a.nnz()))
    }

    fn reference(&self) -> Result<Reference, String> {
        reference::compute(self)
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, _: bool) -> Verdict {
        reference.judge_dense(output, |entry| {
            let (row, column) = (self.a.row_of(entry), self.a.col_idx()[entry]);
            format!("C[{row}, {column}], a sum of {} products", self.width)
        })
    }

    fn flops_and_bytes(&self, _: &Reference) -> (u64, u64) {
        let (nnz, scalars) = (self.a.nnz(), self.u.len() + self.v.len() + self.a.nnz());
        let bytes = csr_bytes::<T>(self.a.rows(), nnz) + (scalars * size_of::<T>()) as u64;
        (nnz as u64 * 2 * self.width as u64, bytes)
    }

    fn hash(&self) -> String {
        hash(&[&[self.width as u32]], &[&self.u, &self.v], &[&self.a])
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        let Self { a, u, v, width } = self;
        let operands = vec![
            Operand::sparse(["a", "A"], [ROWS, INNER], a),
            Operand::dense(["u", "U"], [ROWS, OUTER], *width, u),
            Operand::dense(["v", "V"], [INNER, OUTER], *width, v),
        ];
        Some(Explicit::new(Op::Sddmm, vec![a.rows(), a.cols(), *width], operands, |case| {
            let (a, [u, v]) = (case.csr(0)?, ["u", "v"].map(|name| case.dense(name)));
            Ok(Problem::Sddmm(Self { a, u, v, width: case.extent(OUTER) }))
        }))
    }
}
