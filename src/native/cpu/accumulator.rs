//! One row of a sparse product, summed in a dense array and read out in order.

use std::ops::Range;

use super::fragments::Fragment;
use crate::op::SparseProduct;
use crate::scalar::Scalar;

/// Up to this many columns are quicker to sort than to pass through the bitmaps.
const FEW_COLUMNS: usize = 16;

pub(super) struct Accumulator<T> {
    sums: Vec<T>,
    is_used: Vec<u8>,
    /// The row's columns as they turn up, with room for one more.
    found: Vec<u32>,
    /// A bit per column, then a bit per word of those, and then a bit per word of those.
    bitmaps: [Vec<u64>; 3],
    /// The words of one bitmap that are not zero, and those of the next.
    words: [Vec<u32>; 2],
}

impl<T: Scalar> Accumulator<T> {
    pub fn new(cols: usize) -> Self {
        Self {
            sums: bytemuck::zeroed_vec(cols),
            is_used: vec![0; cols],
            found: Vec::new(),
            bitmaps: [6, 12, 18].map(|shift| vec![0; cols.div_ceil(1 << shift)]),
            words: Default::default(),
        }
    }

    /// Appends the sums of a row's `products`, or of those that `part` numbers.
    pub fn push_row(
        &mut self,
        product: &SparseProduct<T>,
        row: usize,
        products: usize,
        part: Option<Range<usize>>,
        fragment: &mut Fragment<T>,
    ) {
        let (a, b, first) = (product.a(), product.b(), fragment.col_idx.len());
        let room = products.min(b.cols()) + 1;
        self.found.resize(room.max(self.found.len()), 0);
        let (mut count, mut passed) = (0, 0);
        for (&inner, &scale) in a.row(row).iter().zip(&a.values()[a.span(row)]) {
            let mut run = b.span(inner as usize);
            if let Some(part) = &part {
                let [from, to] = [part.start, part.end]
                    .map(|at| run.start + at.saturating_sub(passed).min(run.len()));
                passed += run.len();
                run = from..to;
            }
            let into = (&mut self.sums[..], &mut self.is_used[..], &mut self.found[count..]);
            count += add_run(into, scale, &b.col_idx()[run.clone()], &b.values()[run]);
        }
        fragment.col_idx.extend_from_slice(&self.found[..count]);
        self.sort(&mut fragment.col_idx, first);
        let (sums, is_used) = (&mut self.sums[..], &mut self.is_used[..]);
        fragment.values.extend(fragment.col_idx[first..].iter().map(|&column| {
            is_used[column as usize] = 0;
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

/// Adds a run of B, times `scale`. Lists the columns that are new in `found`, and counts them.
// Out of line, so that these loops need not share registers with the caller's.
#[inline(never)]
fn add_run<T: Scalar>(
    (sums, is_used, found): (&mut [T], &mut [u8], &mut [u32]),
    scale: T,
    mut columns: &[u32],
    mut values: &[T],
) -> usize {
    let (is_used, mut count) = (&mut is_used[..sums.len()], 0);
    // Whether a column is new is hard to predict, so each is written and only the new ones stay.
    let mut list = |column: u32, is_used: &mut u8| {
        found[count] = column;
        count += usize::from(1 - std::mem::replace(is_used, 1));
    };
    // Bands and blocks have adjacent columns, which can be added four at a time.
    while let Some((four, other_columns)) = columns.split_first_chunk::<4>()
        && let Some((four_values, other_values)) = values.split_first_chunk::<4>()
        && four[3] == four[0] + 3
    {
        let at = four[0] as usize..four[0] as usize + 4;
        let (sums, is_used) = (&mut sums[at.clone()], &mut is_used[at]);
        let added: [T; 4] = std::array::from_fn(|lane| sums[lane] + scale * four_values[lane]);
        sums.copy_from_slice(&added);
        if is_used != [1; 4] {
            four.iter().zip(is_used).for_each(|(&column, is_used)| list(column, is_used));
        }
        (columns, values) = (other_columns, other_values);
    }
    for (&column, &value) in columns.iter().zip(values) {
        sums[column as usize] += scale * value;
        list(column, &mut is_used[column as usize]);
    }
    count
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
