//! One row of a wide sparse product, sorted in buckets that fit the first-level cache.

use std::ops::RangeInclusive;

use super::fragments::Fragment;
use crate::op::SparseProduct;
use crate::scalar::Scalar;

/// From this many columns on, a dense accumulator outgrows the second-level cache.
const WIDE: usize = 1 << 17;
const PRODUCTS: RangeInclusive<usize> = 16..=1024;
/// Sorting within a bucket is quadratic.
const FULLEST_BUCKET: u16 = 16;

#[derive(Default)]
pub(super) struct Buckets<T> {
    starts: Vec<u16>,
    entries: Vec<(u32, T)>,
}

impl<T: Scalar> Buckets<T> {
    /// Appends a row that has this many `products`, unless their number or their crowding does not
    /// suit buckets. Sums are taken in a dense accumulator's order, and so have the same bits.
    pub fn try_push_row(
        &mut self,
        product: &SparseProduct<T>,
        row: usize,
        products: usize,
        fragment: &mut Fragment<T>,
    ) -> bool {
        let (a, b) = (product.a(), product.b());
        if b.cols() < WIDE || !PRODUCTS.contains(&products) {
            return false;
        }
        let buckets = (2 * products).next_power_of_two();
        let shift = (b.cols().next_power_of_two() / buckets).ilog2();
        // `offsets_by_key` gives the same starts, but calling it per row is a fifth or more slower.
        self.starts.clear();
        self.starts.resize(buckets, 0);
        let starts = &mut self.starts[..];
        for &inner in a.row(row) {
            b.row(inner as usize).iter().for_each(|column| starts[(column >> shift) as usize] += 1);
        }
        if starts.iter().copied().max() > Some(FULLEST_BUCKET) {
            return false;
        }
        starts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));

        self.entries.resize(products, (0, T::zero()));
        let entries = &mut self.entries[..];
        for (&inner, &scale) in a.row(row).iter().zip(&a.values()[a.span(row)]) {
            let run = b.span(inner as usize);
            for (&column, &value) in b.col_idx()[run.clone()].iter().zip(&b.values()[run]) {
                let next = &mut starts[(column >> shift) as usize];
                entries[usize::from(*next)] = (column, T::zero() + scale * value);
                *next += 1;
            }
        }
        let sums = sum_by_column(entries);
        fragment.col_idx.extend(sums.iter().map(|&(column, _)| column));
        fragment.values.extend(sums.iter().map(|&(_, sum)| sum));
        fragment.end_row();
        true
    }
}

/// An insertion sort, for entries that are nearly in order, which adds up those of one column.
fn sum_by_column<T: Scalar>(entries: &mut [(u32, T)]) -> &[(u32, T)] {
    let mut len = 0;
    for next in 0..entries.len() {
        let (column, value) = entries[next];
        let mut place = len;
        while place > 0 && entries[place - 1].0 > column {
            place -= 1;
        }
        if place > 0 && entries[place - 1].0 == column {
            entries[place - 1].1 += value;
        } else {
            (place..len).rev().for_each(|at| entries[at + 1] = entries[at]);
            entries[place] = (column, value);
            len += 1;
        }
    }
    &entries[..len]
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, seq::index::sample};
    use rand_pcg::Pcg64;

    use super::*;
    use crate::matrix::{Csr, Pattern};
    use crate::native::cpu::accumulator::Accumulator;

    fn matrix(cols: usize, rows: &[Vec<u32>], rng: &mut Pcg64) -> Csr<f32> {
        let row_ptr = (0..=rows.len()).map(|row| rows[..row].concat().len() as u32).collect();
        let pattern = Pattern::new(rows.len(), cols, row_ptr, rows.concat()).unwrap();
        let values = (0..pattern.nnz()).map(|_| rng.random_range(-1.0..1.0)).collect();
        Csr::new(pattern, values).unwrap()
    }

    /// Whether buckets took the one row that meets all these `runs` of B.
    fn is_taken(cols: usize, runs: &[Vec<u32>], rng: &mut Pcg64) -> bool {
        let a = matrix(runs.len(), &[(0..runs.len() as u32).collect()], rng);
        let product = SparseProduct::new(a, matrix(cols, runs, rng)).unwrap();
        let (products, [mut got, mut expected]) = (product.b().nnz(), Default::default());
        let is_taken = Buckets::default().try_push_row(&product, 0, products, &mut got);
        if is_taken {
            Accumulator::new(cols).push_row(&product, 0, products, None, &mut expected);
        }
        let parts = |row: Fragment<f32>| (row.row_ends, row.col_idx, row.values);
        assert_eq!(parts(got), parts(expected));
        is_taken
    }

    #[test]
    fn rows_match_a_dense_accumulator_up_to_the_limits() {
        let rng = &mut Pcg64::seed_from_u64(0);
        for cols in [WIDE, WIDE + 1, 3 * WIDE] {
            for (len, fits) in [(3, false), (4, true), (37, true), (256, true), (257, false)] {
                // Runs share most of their columns, and all end at the last.
                let mut run = || {
                    let slots = sample(rng, len + 2, len - 1).into_iter();
                    let mut run: Vec<_> = slots.map(|slot| slot * (cols / (len + 2))).collect();
                    run.sort_unstable();
                    run.into_iter().chain([cols - 1]).map(|column| column as u32).collect()
                };
                let runs = [run(), run(), Vec::new(), run(), run()];
                assert_eq!(is_taken(cols, &runs, rng), fits, "{cols} columns, runs of {len}");
            }
        }
    }

    #[test]
    fn a_bucket_is_sorted_until_it_is_too_full() {
        let rng = &mut Pcg64::seed_from_u64(0);
        for (len, fits) in [(16, true), (17, false)] {
            let descending: Vec<_> = (0..len).rev().map(|column| vec![column]).collect();
            assert_eq!(is_taken(WIDE, &descending, rng), fits);
        }
    }
}
