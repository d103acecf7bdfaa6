//! `spmv`, `spmm`, `dsmm`, `spmv_t` and `spmm_t`: a sparse matrix, or its transpose, times dense vectors.

mod descriptor;
mod operands;
mod reference;

use std::borrow::Cow;

pub(super) use descriptor::descriptors;
pub use operands::Product;

use super::dense::filled;
use super::explicit::{Explicit, INNER, OUTER, Operand, ROWS};
use super::values::poison_of;
use super::{Operation, Output, Problem, Reference, Verdict, csr_bytes, hash};
use crate::error::Result;
use crate::matrix::Csr;
use crate::record::InputClass;
use crate::scalar::Scalar;
use crate::spec::Op;

impl<T: Scalar> Product<T> {
    /// Of one value of an operand, and of the result.
    fn value_bytes(&self) -> [usize; 2] {
        self.half.map_or([size_of::<T>(); 2], |half| [2, if half.stores_f16() { 2 } else { 4 }])
    }

    fn describe_element(&self, index: usize) -> String {
        let (rows, width) = (self.y_len(), self.width);
        let cell = |cols: usize| format!("Y[{}, {}]", index / cols, index % cols);
        let (place, row) = match (self.has_vectors(), self.has_x_on_the_left()) {
            (true, _) => (format!("y[{index}]"), index),
            (false, true) => (cell(rows), index % rows),
            (false, false) => (cell(width), index / width),
        };
        let terms = match self.is_transposed() {
            true => self.a.col_idx().iter().filter(|column| **column as usize == row).count(),
            false => self.a.span(row).len(),
        };
        format!("{place}, a sum of {terms} products")
    }
}

impl<T: Scalar> Operation<T> for Product<T> {
    fn matrix(&self) -> Option<&Csr<T>> {
        Some(&self.a)
    }

    fn longest_row(&self) -> usize {
        self.a.max_row_len()
    }

    fn output_shape(&self) -> Vec<usize> {
        self.dense_shape(self.y_len())
    }

    fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        if !self.beta.is_zero() || (run == 0 && !self.y.is_empty()) {
            return Cow::Borrowed(&self.y);
        }
        Cow::Owned(filled(poison_of(run, self.half), self.output_len()))
    }

    /// Each run scales the old output by beta. Infinities and subnormals take other times than
    /// ordinary numbers do, so the output may move only so far towards either.
    fn sound_repeats(&self) -> u32 {
        let most_doublings = if self.half.is_some() { 4.0 } else { 48.0 };
        match self.beta.is_zero() {
            true => u32::MAX,
            false => ((most_doublings / self.beta.widen().abs().log2().abs()) as u32).max(1),
        }
    }

    fn refusal(&self) -> Option<String> {
        self.is_clamped.then(|| "a value is past the largest f16, 65504".into())
    }

    fn reference(&self) -> Result<Reference, String> {
        if !self.is_transposed() {
            return reference::compute(self);
        }
        let (a, x, y) = (self.a.transposed(), self.x.clone(), self.y.clone());
        reference::compute(&Self { op: Op::Spmm, a, x, y, ..*self })
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, _: bool) -> Verdict {
        reference.judge_dense(output, |index| self.describe_element(index))
    }

    fn flops_and_bytes(&self, _: &Reference) -> (u64, u64) {
        let [operand, result] = self.value_bytes();
        let dense_bytes = (self.x.len() * operand + self.output_len() * result) as u64;
        let flops = 2 * self.a.nnz() as u64 * self.width as u64;
        let sparse_bytes =
            csr_bytes::<()>(self.a.rows(), self.a.nnz()) + (self.a.nnz() * operand) as u64;
        (flops, sparse_bytes + dense_bytes + self.bytes_counted_twice())
    }

    fn bytes_counted_twice(&self) -> u64 {
        if self.beta.is_zero() { 0 } else { (self.output_len() * self.value_bytes()[1]) as u64 }
    }

    fn input_class(&self) -> Option<InputClass> {
        (!self.beta.is_zero()).then_some(InputClass::NonzeroBeta)
    }

    fn hash(&self) -> String {
        hash(&[&[self.width as u32]], &[&self.x, &self.y, &[self.alpha, self.beta]], &[&self.a])
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        let mut extents = vec![self.a.rows(), self.a.cols()];
        extents.extend((!self.has_vectors()).then_some(self.width));
        let dense = |name, as_matrix, along: usize, values| {
            let names = [name, if self.has_vectors() { name } else { as_matrix }];
            match self.has_x_on_the_left() {
                true => Operand::dense(names, [OUTER, along], extents[along], values),
                false => Operand::dense(names, [along, OUTER], self.width, values),
            }
        };
        let label = if self.has_x_on_the_left() { "S, transposed" } else { "A" };
        let [along_x, along_y] = if self.is_transposed() { [ROWS, INNER] } else { [INNER, ROWS] };
        let operands = vec![
            Operand::sparse(["a", label], [ROWS, INNER], &self.a),
            dense("x", "X", along_x, &self.x),
            dense("y", "Y", along_y, &self.y),
        ];
        let mut case = Explicit::new(self.op, extents, operands, rebuild);
        case.half = self.half;
        Some(case.scaled([self.alpha, self.beta]))
    }
}

fn rebuild<T: Scalar>(case: &Explicit<T>) -> Result<Problem<T>> {
    let ([alpha, beta], [x, y]) = (case.scales, ["x", "y"].map(|name| case.dense(name)));
    let (op, a, width) = (case.op, case.csr(0)?, case.extent(OUTER));
    Ok(Problem::Product(Product {
        op,
        a,
        x,
        y,
        width,
        alpha,
        beta,
        half: case.half,
        is_clamped: false,
    }))
}
