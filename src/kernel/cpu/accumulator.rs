//! One row of a sparse product, summed in a dense array and read out in order.

use std::ops::Range;

use super::fragments::Fragment;
use crate::op::SparseProduct;
use crate::scalar::Scalar;

/// Up to this many columns are quicker to sort than to pass through the bitmaps.
const FEW_COLUMNS: usize = 16;
/// A row of A that spans this many rows of B will not find them in the cache.
const SCATTERED: u32 = 1 << 13;

pub(super) struct Accumulator<T> {
    sums: Vec<T>,
    is_used: Vec<bool>,
    /// A bit per column, then a bit per word of those, and then a bit per word of those.
    bitmaps: [Vec<u64>; 3],
    /// The words of one bitmap that are not zero, and those of the next.
    words: [Vec<u32>; 2],
}

impl<T: Scalar> Accumulator<T> {
    pub fn new(cols: usize) -> Self {
        Self {
            sums: bytemuck::zeroed_vec(cols),
            is_used: vec![false; cols],
            bitmaps: [6, 12, 18].map(|shift| vec![0; cols.div_ceil(1 << shift)]),
            words: Default::default(),
        }
    }

    /// Appends the sums of a row's products, or of those that `part` numbers.
    pub fn push_row(
        &mut self,
        product: &SparseProduct<T>,
        row: usize,
        part: Option<Range<usize>>,
        fragment: &mut Fragment<T>,
    ) {
        let (a, b, first) = (product.a(), product.b(), fragment.col_idx.len());
        if let [first, .., last] = a.row(row)
            && last - first > SCATTERED
        {
            prefetch(product, row);
        }
        let (sums, mut passed) = (&mut self.sums[..], 0);
        let (is_used, b_columns, b_values) =
            (&mut self.is_used[..sums.len()], b.col_idx(), b.values());
        for (&inner, &scale) in a.row(row).iter().zip(&a.values()[a.span(row)]) {
            let mut run = b.span(inner as usize);
            if let Some(part) = &part {
                let [from, to] = [part.start, part.end]
                    .map(|at| run.start + at.saturating_sub(passed).min(run.len()));
                passed += run.len();
                run = from..to;
            }
            for (&column, &value) in b_columns[run.clone()].iter().zip(&b_values[run]) {
                sums[column as usize] += scale * value;
                if !is_used[column as usize] {
                    is_used[column as usize] = true;
                    fragment.col_idx.push(column);
                }
            }
        }
        self.sort(&mut fragment.col_idx, first);
        let (sums, is_used) = (&mut self.sums[..], &mut self.is_used[..]);
        fragment.values.extend(fragment.col_idx[first..].iter().map(|&column| {
            is_used[column as usize] = false;
            std::mem::take(&mut sums[column as usize])
        }));
        fragment.end_row();
    }

    /// Sorts the columns from `first` on. Each bitmap's bits name the next one's words in order.
    fn sort(&mut self, columns: &mut Vec<u32>, first: usize) {
        if columns.len() - first <= FEW_COLUMNS || columns[first..].is_sorted() {
            return columns[first..].sort_unstable();
        }
        let [bottom, middle, top] = self.bitmaps.each_mut().map(|bitmap| &mut bitmap[..]);
        for column in columns.drain(first..).map(|column| column as usize) {
            bottom[column >> 6] |= 1 << (column % 64);
            middle[column >> 12] |= 1 << ((column >> 6) % 64);
            top[column >> 18] |= 1 << ((column >> 12) % 64);
        }
        let ([upper, lower], all) = (&mut self.words, 0..top.len() as u32);
        take_bits(top, all, upper);
        take_bits(middle, upper.drain(..), lower);
        take_bits(bottom, lower.drain(..), columns);
    }
}

/// Reads both ends of each row of B that a row meets, so that their cache misses overlap.
fn prefetch<T: Scalar>(product: &SparseProduct<T>, row: usize) {
    let b = product.b();
    let runs = product.a().row(row).iter().map(|&inner| b.span(inner as usize));
    for run in runs.filter(|run| !run.is_empty()) {
        std::hint::black_box([run.start, run.end - 1].map(|at| (b.col_idx()[at], b.values()[at])));
    }
}

/// Clears the `listed` words, and appends the numbers of the bits that they had.
#[inline]
fn take_bits(words: &mut [u64], listed: impl Iterator<Item = u32>, numbers: &mut Vec<u32>) {
    for word in listed {
        let mut bits = std::mem::take(&mut words[word as usize]);
        while bits != 0 {
            numbers.push(64 * word + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
}
