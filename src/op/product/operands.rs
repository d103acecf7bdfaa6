//! The operands of a product, and how they are laid out.

use crate::error::Result;
use crate::matrix::{Csr, Loader};
use crate::op::Half;
use crate::op::input::{Dense, Input, check_dense_size};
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
///
/// Dense matrices are row-major. For `dsmm`, S is Aᵀ: the arrays of `a` are those of S in CSC.
/// Where β is 0, the old output must not reach the result.
#[derive(Debug)]
#[non_exhaustive]
pub struct Product<T> {
    /// Which of the three products this is.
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
}

impl<T: Scalar> Product<T> {
    pub(super) fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        let matrix = loader.load(&input.a)?;
        let (pattern, width) = (&matrix.pattern, input.width);
        let (x_len, y_len) = (pattern.cols() * width, pattern.rows() * width);
        check_dense_size(pattern.rows().max(pattern.cols()), width)?;

        let filler = Filler::new(input, loader.seed, pattern.max_row_len());
        let fill = |name, fixed: &Option<Dense>, len| match fixed {
            Some(fixed) => fixed
                .values::<f64>(len)
                .map(|all| all.into_iter().map(|one| filler.rounded(one)).collect()),
            None => Ok(filler.other_operand(name, len)),
        };
        let has_y = input.beta != 0.0 || input.y.is_some();
        Ok(Self {
            op: input.op,
            a: filler.leading_matrix("a", &matrix).disordered(input.with)?,
            x: fill("x", &input.x, x_len)?,
            y: fill("y", &input.y, if has_y { y_len } else { 0 })?,
            width,
            alpha: filler.rounded(input.alpha),
            beta: filler.rounded(input.beta),
            half: input.half,
        })
    }

    /// The number of elements in the result.
    pub fn output_len(&self) -> usize {
        self.a.rows() * self.width
    }

    pub(super) fn has_vectors(&self) -> bool {
        self.op == Op::Spmv
    }

    /// Whether the dense vectors are the rows of `x` and `y`, and not their columns.
    pub(super) fn has_x_on_the_left(&self) -> bool {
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
