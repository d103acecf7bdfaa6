//! `spmv`, `spmm` and `dsmm`: a sparse matrix times dense vectors.

use std::borrow::Cow;

use rayon::prelude::*;

use super::input::{Dense, Input, check_dense_size};
use super::values::{Filler, poison};
use super::{Operation, Output, Reference, Verdict, csr_bytes, hash, product_reference};
use crate::error::Result;
use crate::matrix::{Csr, Loader};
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
}

impl<T: Scalar> Product<T> {
    pub(super) fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        let matrix = loader.load(&input.a)?;
        let (pattern, width) = (&matrix.pattern, input.width);
        let (x_len, y_len) = (pattern.cols() * width, pattern.rows() * width);
        check_dense_size(pattern.rows().max(pattern.cols()), width)?;

        let filler = Filler::new(input.values, loader.seed, pattern.max_row_len());
        let fill = |name, fixed: &Option<Dense>, len| match fixed {
            Some(fixed) => fixed.values(len),
            None => Ok(filler.other_operand(name, len)),
        };
        let has_y = input.beta != 0.0 || input.y.is_some();
        Ok(Self {
            op: input.op,
            a: filler.leading_matrix("a", &matrix),
            x: fill("x", &input.x, x_len)?,
            y: fill("y", &input.y, if has_y { y_len } else { 0 })?,
            width,
            alpha: T::from_f64(input.alpha),
            beta: T::from_f64(input.beta),
        })
    }

    /// The number of elements in the result.
    pub fn output_len(&self) -> usize {
        self.a.rows() * self.width
    }

    pub(super) fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        if !self.beta.is_zero() || (run == 0 && !self.y.is_empty()) {
            return Cow::Borrowed(&self.y);
        }
        Cow::Owned(filled(poison(run), self.output_len()))
    }

    fn describe_element(&self, index: usize) -> String {
        let (rows, width) = (self.a.rows(), self.width);
        let (place, row) = match self.op {
            Op::Spmm => (format!("Y[{}, {}]", index / width, index % width), index / width),
            Op::Dsmm => (format!("Y[{}, {}]", index / rows, index % rows), index % rows),
            _ => (format!("y[{index}]"), index),
        };
        format!("{place}, a sum of {} products", self.a.span(row).len())
    }
}

impl<T: Scalar> Operation<T> for Product<T> {
    fn matrix(&self) -> Option<&Csr<T>> {
        Some(&self.a)
    }

    fn longest_row(&self) -> usize {
        self.a.max_row_len()
    }

    fn reference(&self) -> Result<Reference, String> {
        product_reference::compute(self)
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, _: bool) -> Verdict {
        reference.judge_dense(output, |index| self.describe_element(index))
    }

    fn flops_and_bytes(&self, _: &Reference) -> (u64, u64) {
        let output_passes = if self.beta.is_zero() { 1 } else { 2 };
        let dense_bytes = (self.x.len() + output_passes * self.output_len()) * size_of::<T>();
        let flops = 2 * self.a.nnz() as u64 * self.width as u64;
        (flops, csr_bytes::<T>(self.a.rows(), self.a.nnz()) + dense_bytes as u64)
    }

    fn hash(&self) -> String {
        hash(&[&[self.width as u32]], &[&self.x, &self.y, &[self.alpha, self.beta]], &[&self.a])
    }
}

/// Faulting a large vector's pages in takes longer than filling it, and threads can share that.
pub(super) fn filled<V: Copy + Send>(value: V, len: usize) -> Vec<V> {
    rayon::iter::repeat_n(value, len).with_min_len(1 << 16).collect()
}

/// The transpose of a row-major matrix of `rows` rows.
pub(crate) fn transpose_dense<V: Copy + Send + Sync>(matrix: &[V], rows: usize) -> Vec<V> {
    let Some(&first) = matrix.first() else { return Vec::new() };
    let cols = matrix.len() / rows;
    // Sixteen columns at a time use each cache line of the source whole, and a tall matrix has too
    // few such bands to share out unless they are cut across too.
    const BAND: usize = 16;
    const TILE_ROWS: usize = 1 << 12;
    let mut transposed = filled(first, matrix.len());
    transposed.par_chunks_mut(BAND * rows).enumerate().for_each(|(band, lines)| {
        let mut tiles: Vec<Vec<&mut [V]>> =
            (0..rows.div_ceil(TILE_ROWS)).map(|_| Vec::new()).collect();
        for line in lines.chunks_mut(rows) {
            tiles
                .iter_mut()
                .zip(line.chunks_mut(TILE_ROWS))
                .for_each(|(tile, part)| tile.push(part));
        }
        tiles.into_par_iter().enumerate().for_each(|(tile, mut parts)| {
            for row in 0..parts[0].len() {
                let source = &matrix[(tile * TILE_ROWS + row) * cols + band * BAND..];
                parts.iter_mut().zip(source).for_each(|(part, value)| part[row] = *value);
            }
        });
    });
    transposed
}
