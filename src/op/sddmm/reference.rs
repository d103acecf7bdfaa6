//! The reference for `sddmm`. Neither library has the operation, so each gives its dot product in `f64`.

use nalgebra::DVectorView;
use rayon::prelude::*;

use super::SampledProduct;
use crate::op::Reference;
use crate::op::bound::{Arithmetic, Expectation, Magnitudes, quantum};
use crate::op::dense::filled;
use crate::scalar::Scalar;

const BLOCK: usize = 1 << 12;

pub(super) fn compute<T: Scalar>(product: &SampledProduct<T>) -> Result<Reference, String> {
    let (a, width) = (&product.a, product.width);
    let widen = |dense: &Vec<T>| dense.par_iter().map(|value| value.widen()).collect::<Vec<_>>();
    let [u, v] = [&product.u, &product.v].map(widen);
    let quantum = quantum(a.values()) * quantum(&u) * quantum(&v);
    let (growth, every_column) =
        (Arithmetic::new::<T>(1.0, quantum).growth(width), Vec::from_iter(0..width));
    let mut elements = filled(Expectation::UNSET, a.nnz());
    elements.par_chunks_mut(BLOCK).enumerate().try_for_each(|(block, elements)| {
        for (row, entries) in a.rows_within(block * BLOCK..block * BLOCK + elements.len()) {
            let left = &u[row * width..][..width];
            let in_sprs = sprs::CsVecView::new(width, &every_column[..], left);
            for entry in entries {
                let right = &v[a.col_idx()[entry] as usize * width..][..width];
                let [in_nalgebra, other] =
                    [left, right].map(|it| DVectorView::from_slice(it, width));
                let (scale, dots) = (
                    a.values()[entry].widen(),
                    [in_sprs.dot_dense(right), in_nalgebra.dot(&other)],
                );
                let arithmetic = Arithmetic::new::<T>(scale, quantum);
                let magnitudes = magnitudes(scale.abs(), [left, right], arithmetic.smallest_normal);
                elements[entry % BLOCK] = arithmetic.expect_of_both(
                    dots.map(|dot| scale * dot),
                    growth,
                    magnitudes,
                    row,
                )?;
            }
        }
        Ok::<_, String>(())
    })?;
    Ok(Reference::dense(elements))
}

/// A kernel may scale the sum, each term, or either factor of each term.
fn magnitudes(scale: f64, [left, right]: [&[f64]; 2], smallest_normal: f64) -> Magnitudes {
    let flush_below =
        if scale < smallest_normal { f64::INFINITY } else { smallest_normal / scale.min(1.0) };
    let (mut sum, mut flushable, mut largest_factor) = (0.0, 0.0, 0.0);
    for (left, right) in left.iter().zip(right).map(|(left, right)| (left.abs(), right.abs())) {
        let [least, most] = if left < right { [left, right] } else { [right, left] };
        sum += left * right;
        flushable += if least < flush_below { left * right } else { 0.0 };
        largest_factor = if most > largest_factor { most } else { largest_factor };
    }
    let peak = if scale > 1.0 { f64::max(sum, scale * largest_factor) } else { sum };
    Magnitudes { total: scale * sum, flushable: scale * flushable, peak }
}
