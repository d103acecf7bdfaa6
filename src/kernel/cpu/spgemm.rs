//! Threaded SpGEMM by Gustavson's method: a dense accumulator per thread.

use rayon::prelude::*;

use super::accumulator::Accumulator;
use super::fragments::{self, Fragment, merge_columns};
use super::path::{Cut, Cutter, cuts, even_rows};
use super::threads_for;
use crate::kernel::{Prepared, sparse_product_of};
use crate::op::{Problem, SparseProduct};
use crate::scalar::Scalar;

/// Entries, so that a product that compresses well does not ask for memory that is not there.
const MOST_RESERVED: usize = 1 << 26;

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
        // Growing would copy a fragment several times, and room that is never touched costs nothing.
        // The first one becomes the result.
        let room_for = |(share, ends): (usize, &[Cut])| {
            let products =
                if share == 0 { products_before[rows] } else { ends[1].item - ends[0].item };
            Fragment::with_capacity(products.min(MOST_RESERVED))
        };
        let rooms: Vec<_> = cuts.windows(2).enumerate().map(room_for).collect();
        let shares: Vec<_> = (cuts.par_windows(2).zip(rooms))
            .map(|(ends, room)| {
                multiply_between(product, &products_before, [ends[0], ends[1]], room)
            })
            .collect();
        let (mut fragments, mut carried) = (Vec::new(), Fragment::default());
        for [rest_of_row, whole_rows, open_row] in shares {
            if !rest_of_row.row_ends.is_empty() {
                let mut whole = add_parts(std::mem::take(&mut carried), rest_of_row);
                whole.row_ends = vec![whole.col_idx.len()];
                fragments.push(whole);
            }
            fragments.push(whole_rows);
            carried = add_parts(carried, open_row);
        }
        fragments
    })
}

/// The rest of a row that an earlier share began, the rows that this one has whole, and its part of
/// the row after.
fn multiply_between<T: Scalar>(
    product: &SparseProduct<T>,
    products_before: &[usize],
    [start, end]: [Cut; 2],
    whole_rows: Fragment<T>,
) -> [Fragment<T>; 3] {
    let mut accumulator = Accumulator::new(product.b().cols());
    let mut parts = [Fragment::default(), whole_rows, Fragment::default()];
    let rows = start.row..product.a().rows().min(end.row + 1);
    for (row, &first) in rows.clone().zip(&products_before[rows]) {
        let part = if row == end.row { 2 } else { usize::from(first >= start.item) };
        let cut = (part != 1).then(|| start.item.saturating_sub(first)..end.item - first);
        accumulator.push_row(product, row, cut, &mut parts[part]);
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
