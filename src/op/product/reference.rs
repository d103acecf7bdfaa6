//! The reference for a dense result: sprs and nalgebra-sparse in `f64`, a band of rows at a time.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};
use nalgebra_sparse::ops::Op::{NoOp, Transpose};
use nalgebra_sparse::ops::serial::spmm_csr_dense;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::operands::Product;
use crate::op::Reference;
use crate::op::bound::{Arithmetic, Expectation, Magnitudes, magnitude_range, quantum};
use crate::op::dense::{filled, transpose_dense};
use crate::scalar::Scalar;

/// Few enough that a band stays in cache while nalgebra-sparse walks it once per column.
const BAND_ROWS: usize = 256;
/// A band with more entries does not, and threads share its columns.
const HEAVY_BAND: usize = 1 << 15;

pub(super) fn compute<T: Scalar>(product: &Product<T>) -> Result<Reference, String> {
    let rows = product.a.rows();
    let operands = Operands::new(product);
    let mut by_rows = filled(Expectation::UNSET, product.output_len());
    // Heavy bands tend to be neighbours, so no thread is handed a long run of them.
    let bands = by_rows.par_chunks_mut(BAND_ROWS * product.width.max(1)).with_max_len(4);
    bands.enumerate().try_for_each(|(band, out)| {
        operands.band(band * BAND_ROWS..rows.min((band + 1) * BAND_ROWS), out)
    })?;
    let elements =
        if product.has_x_on_the_left() { transpose_dense(&by_rows, rows) } else { by_rows };
    Ok(Reference { half: product.half, ..Reference::dense(elements) })
}

/// A product in `f64`, laid out as for `spmm`.
struct Operands<'a, T> {
    product: &'a Product<T>,
    x: Vec<f64>,
    /// Empty where beta is 0.
    y: Vec<f64>,
    alpha: f64,
    beta: f64,
    arithmetic: Arithmetic,
    /// Factors below this may be flushed, before or after alpha scales them.
    flush_below: f64,
    /// Whether any factor may be flushed, or may overflow if a kernel scales it by alpha first.
    has_extreme_factors: bool,
}

impl<'a, T: Scalar> Operands<'a, T> {
    fn new(product: &'a Product<T>) -> Self {
        let widen = |dense: &[T]| -> Vec<f64> {
            let wide = dense.par_iter().map(|value| value.widen()).collect::<Vec<_>>();
            if product.has_x_on_the_left() { transpose_dense(&wide, product.width) } else { wide }
        };
        let (alpha, beta) = (product.alpha.widen(), product.beta.widen());
        let y: &[T] = if beta == 0.0 { &[] } else { &product.y };
        let product_quantum = quantum(product.a.values()) * quantum(&product.x) * quantum(&[alpha]);
        let quantum = product_quantum.min(quantum(y) * quantum(&[beta]));
        let arithmetic = match product.half {
            Some(half) => Arithmetic::of_half(half, alpha, quantum),
            None => Arithmetic::new::<T>(alpha, quantum),
        };
        let (a_range, x_range) = (magnitude_range(product.a.values()), magnitude_range(&product.x));
        let flush_below = match alpha.abs() {
            flushed if flushed < arithmetic.smallest_operand => f64::INFINITY,
            scale => arithmetic.smallest_operand.max(arithmetic.smallest_normal / scale.min(1.0)),
        };
        let may_overflow = alpha.abs() * a_range.1.max(x_range.1) > arithmetic.largest / 4.0;
        let has_extreme_factors = may_overflow || a_range.0.min(x_range.0) < flush_below;
        Self {
            product,
            x: widen(&product.x),
            y: widen(y),
            alpha,
            beta,
            arithmetic,
            flush_below,
            has_extreme_factors,
        }
    }

    fn band(&self, rows: Range<usize>, out: &mut [Expectation]) -> Result<(), String> {
        let (a, width) = (&self.product.a, self.product.width);
        let band = a.widen_rows(rows.clone());
        let old = |row: usize, column| self.y.get(row * width + column).copied().unwrap_or(0.0);

        let mut by_sprs = Array2::<f64>::zeros((rows.len(), width));
        let x = ArrayView2::from_shape((a.cols(), width), &self.x).map_err(|e| e.to_string())?;
        sprs::prod::csr_mulacc_dense_rowmaj(band.as_sprs(), x, by_sprs.view_mut());

        let mut by_nalgebra =
            DMatrix::from_fn(rows.len(), width, |row, at| old(rows.start + row, at));
        let x_transposed = DMatrixView::from_slice(&self.x, width, a.cols());
        let band = band.to_nalgebra()?;
        let together = if band.nnz() > HEAVY_BAND { 1 } else { width };
        let parts = by_nalgebra.as_mut_slice().par_chunks_mut(rows.len() * together);
        parts.enumerate().for_each(|(part, columns)| {
            let columns = DMatrixViewMut::from_slice(columns, rows.len(), together);
            let x = Transpose(x_transposed.rows(part * together, together));
            spmm_csr_dense(self.beta, columns, self.alpha, NoOp(&band), x);
        });

        let (mut sums, mut extremes) = (vec![0.0; width], vec![Extremes::default(); width]);
        for (local, row) in rows.enumerate() {
            self.sum_magnitudes(row, &mut sums, &mut extremes);
            let growth = self.arithmetic.growth(a.span(row).len());
            for column in 0..width {
                let old = old(row, column);
                let magnitudes = self.scale_magnitudes(sums[column], extremes[column], old);
                let value = self.alpha * by_sprs[(local, column)] + self.beta * old;
                let both = [value, by_nalgebra[(local, column)]];
                out[local * width + column] =
                    self.arithmetic.expect_of_both(both, growth, magnitudes, row)?;
            }
        }
        Ok(())
    }

    /// For each dense vector, the sum of |a·x| over one row, and what its factors put at risk.
    fn sum_magnitudes(&self, row: usize, sums: &mut [f64], extremes: &mut [Extremes]) {
        let (a, width) = (&self.product.a, self.product.width);
        sums.fill(0.0);
        extremes.fill(Extremes::default());
        for (&column, value) in a.row(row).iter().zip(&a.values()[a.span(row)]) {
            let (size, x) = (value.widen().abs(), &self.x[column as usize * width..][..width]);
            sums.iter_mut().zip(x).for_each(|(sum, x)| *sum += size * x.abs());
            if self.has_extreme_factors {
                for (extremes, x) in extremes.iter_mut().zip(x.iter().map(|x| x.abs())) {
                    extremes.flushable +=
                        if size.min(x) < self.flush_below { size * x } else { 0.0 };
                    extremes.largest_factor = extremes.largest_factor.max(size.max(x));
                }
            }
        }
    }

    fn scale_magnitudes(&self, sum: f64, extremes: Extremes, old: f64) -> Magnitudes {
        let (scale, kept) = (self.alpha.abs(), (self.beta * old).abs());
        let may_flush = self.beta.abs().min(old.abs()) < self.arithmetic.smallest_operand;
        Magnitudes {
            total: scale * sum + kept,
            flushable: scale * extremes.flushable + if may_flush { kept } else { 0.0 },
            peak: if scale > 1.0 { sum.max(scale * extremes.largest_factor) } else { sum },
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Extremes {
    /// The sum of the terms with a factor that may be flushed.
    flushable: f64,
    largest_factor: f64,
}
