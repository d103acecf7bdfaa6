//! Row statistics and thumbnails.

use rayon::prelude::*;

use super::Pattern;
use crate::record::{MatrixInfo, RowStats};

const THUMBNAIL_SIDE: usize = 24;

impl Pattern {
    pub(crate) fn row_stats(&self) -> RowStats {
        let mean = self.nnz() as f64 / self.rows().max(1) as f64;
        let mut histogram = vec![0; 33];
        let (mut squares, mut min, mut max) = (0.0, self.nnz(), 0);
        for len in self.row_lens() {
            histogram[bit_length(len)] += 1;
            squares += (len as f64 - mean).powi(2);
            (min, max) = (min.min(len), max.max(len));
        }
        histogram.truncate(bit_length(max) + 1);
        RowStats {
            rows: self.rows(),
            cols: self.cols(),
            nnz: self.nnz(),
            empty_rows: histogram[0],
            min_row_len: min,
            max_row_len: max,
            mean_row_len: mean,
            row_len_cv: if max == 0 { 0.0 } else { (squares / self.rows() as f64).sqrt() / mean },
            row_len_histogram: histogram,
        }
    }

    pub(crate) fn describe(&self) -> MatrixInfo {
        MatrixInfo { stats: self.row_stats(), thumbnail: self.thumbnail() }
    }

    /// Shades on a log scale, so that a lone entry still shows beside a dense block.
    fn thumbnail(&self) -> Vec<String> {
        let (height, width) = (self.rows().min(THUMBNAIL_SIDE), self.cols().min(THUMBNAIL_SIDE));
        let band_per_column = width as f64 / self.cols() as f64;
        let start_of = |line: usize| self.row_ptr()[(line * self.rows()).div_ceil(height)] as usize;
        let count_line = |line: usize| {
            let mut counts = vec![0_u32; width];
            for &column in &self.col_idx()[start_of(line)..start_of(line + 1)] {
                counts[((f64::from(column) + 0.5) * band_per_column) as usize] += 1;
            }
            counts
        };
        let counts: Vec<_> = (0..height).into_par_iter().map(count_line).collect();
        let densest = f64::from(counts.iter().flatten().copied().max().unwrap_or(0).max(1));
        let shade = |&count: &u32| {
            let level = (9.0 * (f64::from(count).ln_1p() / densest.ln_1p())).ceil();
            char::from(b'0' + level as u8)
        };
        counts.iter().map(|line| line.iter().map(shade).collect()).collect()
    }
}

fn bit_length(len: usize) -> usize {
    (usize::BITS - len.leading_zeros()) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_four_zero_and_two_entries_are_described() {
        let info = Pattern::new(3, 4, vec![0, 4, 4, 6], vec![0, 1, 2, 3, 0, 3]).unwrap().describe();
        let stats = info.stats;
        assert_eq!((stats.min_row_len, stats.max_row_len, stats.empty_rows), (0, 4, 1));
        assert_eq!(stats.row_len_histogram, [1, 0, 1, 1]);
        assert!((stats.row_len_cv - (8.0_f64 / 3.0).sqrt() / 2.0).abs() < 1e-15);
        assert_eq!(info.thumbnail, ["9999", "0000", "9009"]);
    }
}
