//! Threaded SpGEMM by Gustavson's method. Each thread sums its rows in a dense array or in buckets.

use rayon::prelude::*;

use super::accumulator::Accumulator;
use super::buckets::Buckets;
use super::fragments::{self, Fragment, merge_columns};
use super::path::{Cut, Cutter, cuts, even_rows};
use super::threads_for;
use crate::kernel::{Prepared, sparse_product_of};
use crate::op::{Problem, SparseProduct};
use crate::scalar::Scalar;

/// Entries, so that a product that compresses well does not ask for memory that is not there.
const MOST_RESERVED: usize = 1 << 26;
/// A row of A that spans this many rows of B will not find them in the cache.
const SCATTERED: u32 = 1 << 13;

/// Each thread gets the same number of rows.
pub(in crate::native) fn by_rows<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    multiply(sparse_product_of(problem)?, even_rows)
}

/// Each thread gets the same number of rows plus products, and a row that is cut is merged last.
pub(in crate::native) fn by_merge_path<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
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
    let (mut buckets, mut were_distinct) = (Buckets::default(), false);
    let mut parts = [Fragment::default(), whole_rows, Fragment::default()];
    for row in start.row..product.a().rows().min(end.row + 1) {
        let first = products_before[row];
        let products = products_before[row + 1] - first;
        let part = if row == end.row { 2 } else { usize::from(first >= start.item) };
        let cut = (part != 1).then(|| start.item.saturating_sub(first)..end.item - first);
        let fragment = &mut parts[part];
        let entries_before = fragment.col_idx.len();
        prefetch(product, row);
        // Buckets pay when few products share a column, and the last row is a good guess at that.
        let try_buckets = were_distinct && cut.is_none();
        if !(try_buckets && buckets.try_push_row(product, row, products, fragment)) {
            accumulator.push_row(product, row, products, cut, fragment);
        }
        were_distinct = fragment.col_idx.len() - entries_before >= products - products / 8;
    }
    parts
}

/// Reads both ends of each row of B that a scattered row meets, so that their cache misses overlap.
fn prefetch<T: Scalar>(product: &SparseProduct<T>, row: usize) {
    let (inners, b) = (product.a().row(row), product.b());
    if matches!(inners, [first, .., last] if last - first > SCATTERED) {
        let runs = inners.iter().map(|&inner| b.span(inner as usize));
        for run in runs.filter(|run| !run.is_empty()) {
            let ends = [run.start, run.end - 1];
            std::hint::black_box(ends.map(|at| (b.col_idx()[at], b.values()[at])));
        }
    }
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
