//! Threaded `spmv`, `spmm` and `dsmm`. A `dsmm` is one `spmv` per dense row.

use std::ops::Range;

use rayon::prelude::*;

use super::path::{Cut, Cutter, cuts, even_rows, steps_between};
use super::{in_place, partition_of, threads_for};
use crate::kernel::{Prepared, product_of};
use crate::op::{Problem, Product};
use crate::scalar::Scalar;
use crate::spec::Op;
use crate::split::split_mut;

/// Each thread gets the same number of rows.
pub(in crate::native) fn by_rows<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    multiply(product_of(problem)?, even_rows)
}

/// Each thread gets the same number of rows plus entries, and a row that is cut is summed last.
pub(in crate::native) fn by_merge_path<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    multiply(product_of(problem)?, cuts)
}

fn multiply<T: Scalar>(product: &Product<T>, cut: Cutter) -> Prepared<'_, T> {
    let (a, x) = (&product.a, &product.x[..]);
    let width = if product.op == Op::Dsmm { 1 } else { product.width };
    let threads = threads_for((a.rows() + a.nnz()) * width);
    // A bisection per thread costs too little to be worth keeping from one run to the next.
    let cuts = move || cut(a.rows(), threads, &|row| a.row_ptr()[row] as usize);
    in_place(Some(partition_of(steps_between(&cuts()))), move |y| match product.op == Op::Dsmm {
        _ if y.is_empty() => {}
        true => y.par_chunks_mut(a.rows()).enumerate().for_each(|(line, y)| {
            Operand { product, x: &x[line * a.cols()..][..a.cols()], width }.multiply(&cuts(), y);
        }),
        false => Operand { product, x, width }.multiply(&cuts(), y),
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
    fn multiply(self, cuts: &[Cut], y: &mut [T]) {
        let (a, width) = (&self.product.a, self.width);
        let shares = split_mut(y, cuts.windows(2).map(|ends| (ends[1].row - ends[0].row) * width));
        let carries: Vec<Option<Vec<T>>> = (shares.into_par_iter().zip(cuts.par_windows(2)))
            .map(|(y, ends)| {
                self.finish_rows(ends[0].row, ends[0].item, y);
                let open = ends[0].item.max(a.row_ptr()[ends[1].row] as usize)..ends[1].item;
                let mut carry = (!open.is_empty()).then(|| vec![T::zero(); width])?;
                self.add_entries(open, &mut carry);
                Some(carry)
            })
            .collect();
        for (cut, carry) in cuts[1..].iter().zip(carries) {
            let sums = y[cut.row * width..].iter_mut().zip(carry.into_iter().flatten());
            sums.for_each(|(y, sum)| *y += self.product.alpha * sum);
        }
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
