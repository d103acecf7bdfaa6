//! Threaded `csr_transpose`, `spmv_t` and `spmm_t`. Each thread writes one band of A's columns.

use std::ops::Range;

use rayon::prelude::*;

use super::{afresh, in_place, threads_for};
use crate::kernel::{Prepared, product_of, transposition_of};
use crate::op::{Problem, Product, SparseOutput};
use crate::scalar::Scalar;

pub(in crate::native) fn transpose<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let a = transposition_of(problem)?;
    afresh(
        move || Ok(a.transposed()),
        |c| SparseOutput {
            row_ptr: c.row_ptr().into(),
            col_idx: c.col_idx().into(),
            values: c.values().into(),
        },
        |_| None,
    )
}

/// Every thread goes through all the rows, so none needs atomics or a copy of the output.
pub(in crate::native) fn multiply<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let &Product { ref a, ref x, width, alpha, beta, .. } = product_of(problem)?;
    let band_len = a.cols().div_ceil(threads_for(a.nnz() * width));
    in_place(None, move |y: &mut [T]| {
        y.par_chunks_mut((band_len * width).max(1)).enumerate().for_each(|(band, y)| {
            y.iter_mut().for_each(|y| *y = if beta.is_zero() { T::zero() } else { beta * *y });
            let columns = band * band_len..(band + 1) * band_len;
            for (row, x) in x.chunks_exact(width).enumerate() {
                let own = within(a.row(row), &columns);
                let places = a.row(row)[own.clone()].iter().map(|it| *it as usize - columns.start);
                let entries = places.zip(&a.values()[a.span(row)][own]);
                if let [x] = x {
                    let scale = alpha * *x;
                    entries.for_each(|(place, value)| y[place] += *value * scale);
                    continue;
                }
                for (place, value) in entries {
                    let (y, scale) = (&mut y[place * width..][..width], alpha * *value);
                    y.iter_mut().zip(x).for_each(|(y, x)| *y += scale * *x);
                }
            }
        });
    })
}

/// Which of a row's entries lie in a band. Most rows of a local matrix need no search.
fn within(row: &[u32], band: &Range<usize>) -> Range<usize> {
    let before = |bound: usize| match (row.first(), row.last()) {
        (Some(first), _) if *first as usize >= bound => 0,
        (_, Some(last)) if (*last as usize) < bound => row.len(),
        _ => row.partition_point(|column| (*column as usize) < bound),
    };
    before(band.start)..before(band.end)
}
