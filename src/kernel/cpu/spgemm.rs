//! Threaded SpGEMM by Gustavson's method: a dense accumulator per thread.

use std::ops::Range;

use rayon::prelude::*;

use super::fragments::{self, Fragment, merge_columns};
use super::path::{Cut, Cutter, cuts, even_rows};
use super::threads_for;
use crate::kernel::{Prepared, sparse_product_of};
use crate::op::{Problem, SparseProduct};
use crate::scalar::Scalar;

/// Each thread gets the same number of rows.
pub(in crate::kernel) fn by_rows<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    multiply(sparse_product_of(problem)?, even_rows)
}

/// Each thread gets the same number of rows plus products, and a row that is cut is merged last.
pub(in crate::kernel) fn by_merge_path<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    multiply(sparse_product_of(problem)?, cuts)
}

fn multiply<T: Scalar>(product: &SparseProduct<T>, cut: Cutter) -> Prepared<'_, T> {
    let rows = product.a().rows();
    let cuts = move || {
        let mut products_before = product.products_by_row();
        let total = products_before
            .iter_mut()
            .fold(0, |sum, products| sum + std::mem::replace(products, sum));
        products_before.push(total);
        (cut(rows, threads_for(rows + total), &|row| products_before[row]), products_before)
    };
    fragments::job(0, cuts, move |cuts, products_before: Vec<usize>| {
        let shares: Vec<_> = cuts
            .par_windows(2)
            .map(|ends| multiply_between(product, &products_before, ends[0], ends[1]))
            .collect();
        let (mut fragments, mut carried) = (Vec::new(), Fragment::default());
        for [first_row, other_rows, open_row] in shares {
            if !first_row.row_ends.is_empty() {
                let mut whole = add_parts(std::mem::take(&mut carried), first_row);
                whole.row_ends = vec![whole.col_idx.len()];
                fragments.extend([whole, other_rows]);
            }
            carried = add_parts(carried, open_row);
        }
        fragments
    })
}

/// The first row that a share finishes, its other finished rows, and its part of the row after.
fn multiply_between<T: Scalar>(
    product: &SparseProduct<T>,
    products_before: &[usize],
    start: Cut,
    end: Cut,
) -> [Fragment<T>; 3] {
    let mut accumulator = Accumulator::new(product.b().cols());
    let mut parts: [Fragment<T>; 3] = Default::default();
    for row in start.row..product.a().rows().min(end.row + 1) {
        let first = products_before[row];
        accumulator.add_row(product, row, start.item.saturating_sub(first)..end.item - first);
        let part = &mut parts[if row == end.row { 2 } else { usize::from(row > start.row) }];
        accumulator.drain_into(part);
        part.end_row();
    }
    parts
}

/// The sum of two parts of one row.
fn add_parts<T: Scalar>(left: Fragment<T>, right: Fragment<T>) -> Fragment<T> {
    if left.col_idx.is_empty() {
        return right;
    }
    let mut sum = Fragment::default();
    merge_columns([&left.col_idx, &right.col_idx], [0, 0], |column, in_left, in_right| {
        sum.push(
            column,
            in_left.map_or(T::zero(), |at| left.values[at])
                + in_right.map_or(T::zero(), |at| right.values[at]),
        );
    });
    sum
}

struct Accumulator<T> {
    sums: Vec<T>,
    /// A bit per column.
    is_used: Vec<u64>,
    /// The words of `is_used` that are not zero.
    used_words: Vec<u32>,
}

impl<T: Scalar> Accumulator<T> {
    fn new(cols: usize) -> Self {
        Self {
            sums: bytemuck::zeroed_vec(cols),
            is_used: vec![0; cols.div_ceil(64)],
            used_words: Vec::new(),
        }
    }

    /// Adds those of a row's products that `wanted` numbers.
    fn add_row(&mut self, product: &SparseProduct<T>, row: usize, wanted: Range<usize>) {
        let (a, b, mut passed) = (product.a(), product.b(), 0);
        for (&inner, &scale) in a.row(row).iter().zip(&a.values()[a.span(row)]) {
            let run = b.span(inner as usize);
            let [from, to] = [wanted.start, wanted.end]
                .map(|at| run.start + at.saturating_sub(passed).min(run.len()));
            passed += run.len();
            for (&column, &value) in b.col_idx()[from..to].iter().zip(&b.values()[from..to]) {
                let word = &mut self.is_used[column as usize / 64];
                if *word == 0 {
                    self.used_words.push(column / 64);
                }
                *word |= 1 << (column % 64);
                self.sums[column as usize] += scale * value;
            }
        }
    }

    /// Sorting words and not columns is what makes clustered rows cheap.
    fn drain_into(&mut self, fragment: &mut Fragment<T>) {
        self.used_words.sort_unstable();
        for word in self.used_words.drain(..) {
            let mut bits = std::mem::take(&mut self.is_used[word as usize]);
            while bits != 0 {
                let column = 64 * word + bits.trailing_zeros();
                fragment.push(column, std::mem::take(&mut self.sums[column as usize]));
                bits &= bits - 1;
            }
        }
    }
}
