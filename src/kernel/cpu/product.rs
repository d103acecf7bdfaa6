//! Threaded `spmv`, `spmm` and `dsmm`. A `dsmm` is one `spmv` per dense row.

use std::ops::Range;

use rayon::prelude::*;

use super::in_place;
use super::path::{cuts, split_mut};
use crate::kernel::Prepared;
use crate::op::Product;
use crate::scalar::Scalar;
use crate::spec::Op;

/// Below this many multiplications, waking another thread costs more than it saves.
const WORK_PER_THREAD: usize = 1 << 15;

/// Each thread gets the same number of rows.
pub(in crate::kernel) fn by_rows<T: Scalar>(product: &Product<T>) -> Prepared<'_, T> {
    for_each_operand(product, |operand, y| {
        let (rows, width) = (product.a.rows(), operand.width);
        let rows_each = rows.div_ceil(operand.threads());
        y.par_chunks_mut(rows_each * width).enumerate().for_each(|(share, y)| {
            operand.finish_rows(share * rows_each, 0, y);
        });
    })
}

/// Each thread gets the same number of rows plus entries, and a row that is cut is summed last.
pub(in crate::kernel) fn by_merge_path<T: Scalar>(product: &Product<T>) -> Prepared<'_, T> {
    for_each_operand(product, |operand, y| {
        let (a, width) = (&product.a, operand.width);
        let cuts = cuts(a.rows(), operand.threads(), |row| a.row_ptr()[row] as usize);
        let shares = split_mut(y, cuts.windows(2).map(|ends| (ends[1].row - ends[0].row) * width));
        let carries: Vec<Vec<T>> = (shares.into_par_iter().zip(cuts.par_windows(2)))
            .map(|(y, ends)| {
                operand.finish_rows(ends[0].row, ends[0].item, y);
                let open = ends[0].item.max(a.row_ptr()[ends[1].row] as usize)..ends[1].item;
                let mut carry = vec![T::zero(); width];
                operand.add_entries(open, &mut carry);
                carry
            })
            .collect();
        for (cut, carry) in cuts[1..].iter().zip(carries) {
            y[cut.row * width..]
                .iter_mut()
                .zip(carry)
                .for_each(|(y, sum)| *y += product.alpha * sum);
        }
    })
}

fn for_each_operand<'a, T: Scalar>(
    product: &'a Product<T>,
    multiply: impl Fn(Operand<'_, T>, &mut [T]) + Sync + 'a,
) -> Prepared<'a, T> {
    let (rows, cols) = (product.a.rows(), product.a.cols());
    in_place(move |y| match product.op {
        _ if y.is_empty() => {}
        Op::Dsmm => y.par_chunks_mut(rows).enumerate().for_each(|(line, y)| {
            multiply(Operand { product, x: &product.x[line * cols..][..cols], width: 1 }, y);
        }),
        _ => multiply(Operand { product, x: &product.x, width: product.width }, y),
    })
}

/// The sparse matrix with a row-major dense one.
#[derive(Clone, Copy)]
struct Operand<'a, T> {
    product: &'a Product<T>,
    x: &'a [T],
    width: usize,
}

impl<T: Scalar> Operand<'_, T> {
    fn threads(self) -> usize {
        let work = (self.product.a.nnz() + self.product.a.rows()) * self.width;
        (work / WORK_PER_THREAD).clamp(1, rayon::current_num_threads())
    }

    /// Writes the rows that `y` holds, from `first_row` on, leaving out entries before `first_entry`.
    fn finish_rows(self, first_row: usize, first_entry: usize, y: &mut [T]) {
        let Product { a, alpha, beta, .. } = self.product;
        let scale =
            |sum: T, old: T| if beta.is_zero() { *alpha * sum } else { *alpha * sum + *beta * old };
        let pointers = a.row_ptr()[first_row..].windows(2);
        let spans = pointers.map(|ends| first_entry.max(ends[0] as usize)..ends[1] as usize);
        if self.width == 1 {
            y.iter_mut().zip(spans).for_each(|(y, span)| *y = scale(self.dot(span), *y));
            return;
        }
        let mut sums = vec![T::zero(); self.width];
        for (y, span) in y.chunks_exact_mut(self.width).zip(spans) {
            sums.fill(T::zero());
            self.add_entries(span, &mut sums);
            y.iter_mut().zip(&sums).for_each(|(y, sum)| *y = scale(*sum, *y));
        }
    }

    #[inline]
    fn dot(self, entries: Range<usize>) -> T {
        let a = &self.product.a;
        let terms = a.col_idx()[entries.clone()].iter().zip(&a.values()[entries]);
        terms.fold(T::zero(), |sum, (&column, &value)| sum + value * self.x[column as usize])
    }

    #[inline]
    fn add_entries(self, entries: Range<usize>, sums: &mut [T]) {
        if let [sum] = sums {
            *sum += self.dot(entries);
            return;
        }
        let a = &self.product.a;
        for (&column, &value) in a.col_idx()[entries.clone()].iter().zip(&a.values()[entries]) {
            let x = &self.x[column as usize * self.width..][..self.width];
            sums.iter_mut().zip(x).for_each(|(sum, &x)| *sum += value * x);
        }
    }
}
