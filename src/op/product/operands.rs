//! The operands of a product, and how they are laid out.

use crate::error::Result;
use crate::matrix::{Csr, Loader};
use crate::op::Half;
use crate::op::input::{Input, check_dense_size};
use crate::op::values::Filler;
use crate::scalar::Scalar;
use crate::spec::Op;

/// The operands of a product of a sparse matrix and `width` dense vectors.
///
/// | `op` | Result | `x` | Result's shape |
/// |---|---|---|---|
/// | `spmv` | αAx + βy | `a.cols()` | `a.rows()` |
/// | `spmm` | αAX + βY | `a.cols()` × `width` | `a.rows()` × `width` |
/// | `dsmm` | αXS + βY | `width` × `a.cols()` | `width` × `a.rows()` |
/// | `spmv_t` | αAᵀx + βy | `a.rows()` | `a.cols()` |
/// | `spmm_t` | αAᵀX + βY | `a.rows()` × `width` | `a.cols()` × `width` |
///
/// Dense matrices are row-major. For `dsmm`, S is Aᵀ: the arrays of `a` are those of S in CSC.
/// Where β is 0, the old output must not reach the result.
#[derive(Debug)]
#[non_exhaustive]
pub struct Product<T> {
    /// Which of the products this is.
    pub op: Op,
    /// The sparse operand.
    pub a: Csr<T>,
    /// The dense operand.
    pub x: Vec<T>,
    /// The number of dense vectors.
    pub width: usize,
    /// The product's scale.
    pub alpha: T,
    /// The old output's scale.
    pub beta: T,
    /// The old output. Empty where beta is 0 and the case fixes none.
    pub(crate) y: Vec<T>,
    /// Present if every value is an f16.
    pub(crate) half: Option<Half>,
    /// Whether some value was too large for that, so that these are not the operands that were asked for.
    pub(super) is_clamped: bool,
}

impl<T: Scalar> Product<T> {
    pub(super) fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        // Value modes shape the terms of each sum, so they are made for the matrix whose rows those are.
        let is_transposed = transposes(input.op);
        let matrix =
            loader.load(&if is_transposed { input.a.transpose() } else { input.a.clone() })?;
        let (pattern, width) = (&matrix.pattern, input.width);
        let (x_len, y_len) = (pattern.cols() * width, pattern.rows() * width);
        check_dense_size(pattern.rows().max(pattern.cols()), width)?;

        let filler = Filler::new(input, loader.seed, pattern.max_row_len());
        let a = filler.leading_matrix("a", &matrix);
        let has_y = input.beta != 0.0 || input.y.is_some();
        Ok(Self {
            op: input.op,
            a: if is_transposed { a.transposed() } else { a }.disordered(input.with)?,
            x: filler.unless_fixed("x", input.x.as_ref(), x_len)?,
            y: filler.unless_fixed("y", input.y.as_ref(), if has_y { y_len } else { 0 })?,
            width,
            alpha: filler.rounded(input.alpha),
            beta: filler.rounded(input.beta),
            half: input.half,
            is_clamped: filler.has_clamped(),
        })
    }

    /// The number of elements in the result.
    pub fn output_len(&self) -> usize {
        self.y_len() * self.width
    }

    pub(crate) fn is_transposed(&self) -> bool {
        transposes(self.op)
    }

    /// The elements in one dense vector of `x`.
    pub(crate) fn x_len(&self) -> usize {
        if self.is_transposed() { self.a.rows() } else { self.a.cols() }
    }

    /// The same for `y`.
    pub(crate) fn y_len(&self) -> usize {
        if self.is_transposed() { self.a.cols() } else { self.a.rows() }
    }

    pub(crate) fn has_vectors(&self) -> bool {
        matches!(self.op, Op::Spmv | Op::SpmvT)
    }

    /// Whether the dense vectors are the rows of `x` and `y`, and not their columns.
    pub(crate) fn has_x_on_the_left(&self) -> bool {
        self.op == Op::Dsmm
    }

    /// The shape of `x` or `y`, whose vectors have `len` elements.
    pub(super) fn dense_shape(&self, len: usize) -> Vec<usize> {
        match (self.has_vectors(), self.has_x_on_the_left()) {
            (true, _) => vec![len],
            (false, true) => vec![self.width, len],
            (false, false) => vec![len, self.width],
        }
    }
}

pub(super) fn transposes(op: Op) -> bool {
    matches!(op, Op::SpmvT | Op::SpmmT)
}
