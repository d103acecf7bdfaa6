//! sprs and nalgebra-sparse as peers. Converting to their layouts is not timed.

use nalgebra::DMatrix;
use nalgebra_sparse::CsrMatrix;
use nalgebra_sparse::ops::Op::{NoOp, Transpose};
use nalgebra_sparse::ops::serial::spmm_csr_dense;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::{in_place, repeat};
use crate::backend::{Elapsed, JobError};
use crate::kernel::{Job, Prepared, product_of};
use crate::op::{Output, Problem, Product, transpose_dense};
use crate::scalar::Scalar;

/// sprs only adds A·X to a matrix, so alpha and beta are applied around it.
pub(in crate::native) fn with_sprs<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let product = product_of(problem)?;
    let Product { ref a, ref x, width, alpha, beta, .. } = *product;
    let (is_transposed, is_column_major) = (product.is_transposed(), product.has_x_on_the_left());
    let matrix = if is_transposed { a.as_sprs().transpose_into() } else { a.as_sprs() };
    let add_product = move |y: &mut [T]| {
        if width == 1 {
            return match is_transposed {
                true => sprs::prod::mul_acc_mat_vec_csc(matrix, &x[..], y),
                false => sprs::prod::mul_acc_mat_vec_csr(matrix, &x[..], y),
            };
        }
        let x = ArrayView2::from_shape((matrix.cols(), width).set_f(is_column_major), x);
        let y = ArrayViewMut2::from_shape((matrix.rows(), width).set_f(is_column_major), y);
        let (x, y) = (x.expect("x has this shape"), y.expect("y has this shape"));
        match is_column_major {
            _ if is_transposed => sprs::prod::csc_mulacc_dense_rowmaj(matrix, x, y),
            true => sprs::prod::csr_mulacc_dense_colmaj(matrix, x, y),
            false => sprs::prod::csr_mulacc_dense_rowmaj(matrix, x, y),
        }
    };
    let mut sums = Vec::new();
    in_place(None, move |y: &mut [T]| {
        if beta.is_zero() {
            y.fill(T::zero());
        } else if !beta.is_one() {
            y.iter_mut().for_each(|y| *y *= beta);
        }
        if alpha.is_one() {
            return add_product(y);
        }
        sums.clear();
        sums.resize(y.len(), T::zero());
        add_product(&mut sums);
        y.iter_mut().zip(&sums).for_each(|(y, sum)| *y += alpha * *sum);
    })
}

pub(in crate::native) fn with_nalgebra<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let product = product_of(problem)?;
    let a = product.a.to_nalgebra().map_err(JobError::Failed)?;
    let x = to_column_major(product, &product.x, product.x_len());
    Ok(Box::new(NalgebraJob { product, a, x, y: DMatrix::zeros(0, 0) }))
}

struct NalgebraJob<'a, T> {
    product: &'a Product<T>,
    a: CsrMatrix<T>,
    x: DMatrix<T>,
    y: DMatrix<T>,
}

fn is_row_major<T: Scalar>(product: &Product<T>) -> bool {
    !product.has_vectors() && !product.has_x_on_the_left()
}

fn to_column_major<T: Scalar>(product: &Product<T>, dense: &[T], rows: usize) -> DMatrix<T> {
    let columns = if is_row_major(product) { transpose_dense(dense, rows) } else { dense.to_vec() };
    DMatrix::from_vec(rows, product.width, columns)
}

impl<T: Scalar> Job<T> for NalgebraJob<'_, T> {
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        // nalgebra-sparse multiplies the old output by beta even when that is 0.
        self.y = match self.product.beta.is_zero() {
            true => DMatrix::zeros(self.product.y_len(), self.product.width),
            false => to_column_major(self.product, initial, self.product.y_len()),
        };
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let Product { alpha, beta, .. } = *self.product;
        let a = if self.product.is_transposed() { Transpose(&self.a) } else { NoOp(&self.a) };
        repeat(repeats, || spmm_csr_dense(beta, &mut self.y, alpha, a, NoOp(&self.x)))
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        Ok(Output::Dense(match is_row_major(self.product) {
            true => transpose_dense(self.y.as_slice(), self.product.width),
            false => self.y.as_slice().to_vec(),
        }))
    }
}
