//! Compressed sparse rows, valid by construction.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::kernels::{CsrSlices, Shape};
use crate::scalar::Scalar;
use crate::spec::Irregularities;
use crate::split::split_mut;

pub(crate) const MAX_ENTRIES: usize = Shape::MAX_ENTRIES;

#[derive(Clone, Copy)]
pub(crate) struct MatrixSize {
    pub rows: usize,
    pub cols: usize,
    /// At most this many.
    pub entries: usize,
}

/// Refuses a size past the stated limits.
pub(crate) fn check_size(rows: usize, cols: usize, entries: usize) -> Result<()> {
    Ok(Shape { rows, cols, nnz: entries }.check()?)
}

/// Where a matrix's entries are: zero-based, with each row's columns sorted and unique. Only a
/// kernel that [accepts](crate::Kernel::accepts) otherwise is given one that is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    cols: usize,
    row_ptr: Vec<u32>,
    col_idx: Vec<u32>,
    disorder: Irregularities,
}

impl Pattern {
    /// Checks the arrays of a `rows` × `cols` matrix.
    ///
    /// # Errors
    /// Names the first pointer or column that breaks the rules.
    pub fn new(rows: usize, cols: usize, row_ptr: Vec<u32>, col_idx: Vec<u32>) -> Result<Self> {
        let values = &vec![(); col_idx.len()];
        CsrSlices { rows, cols, row_ptr: &row_ptr, col_idx: &col_idx, values }.check(0)?;
        Ok(Self { cols, row_ptr, col_idx, disorder: Irregularities::NONE })
    }

    /// For arrays that this crate built in order.
    pub(crate) fn from_sorted(cols: usize, row_ptr: Vec<u32>, col_idx: Vec<u32>) -> Self {
        if cfg!(debug_assertions) {
            return Self::new(row_ptr.len() - 1, cols, row_ptr, col_idx).expect("built in order");
        }
        Self { cols, row_ptr, col_idx, disorder: Irregularities::NONE }
    }

    pub(super) fn from_disordered(
        cols: usize,
        row_ptr: Vec<u32>,
        col_idx: Vec<u32>,
        disorder: Irregularities,
    ) -> Self {
        Self { cols, row_ptr, col_idx, disorder }
    }

    /// Whether its rows may be unsorted, and whether they may repeat a column.
    pub(crate) fn disorder(&self) -> Irregularities {
        self.disorder
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.row_ptr.len() - 1
    }

    /// The number of columns.
    #[inline]
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries, explicit zeros included.
    #[inline]
    pub fn nnz(&self) -> usize {
        self.col_idx.len()
    }

    /// Where each row starts, and where the last one ends.
    #[inline]
    pub fn row_ptr(&self) -> &[u32] {
        &self.row_ptr
    }

    /// Each entry's column.
    #[inline]
    pub fn col_idx(&self) -> &[u32] {
        &self.col_idx
    }

    /// The positions of one row's entries.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.row_ptr[row] as usize..self.row_ptr[row + 1] as usize
    }

    /// One row's columns.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.col_idx[self.span(row)]
    }

    /// Each entry's row and column.
    pub(crate) fn places(&self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.rows())
            .flat_map(|row| self.row(row).iter().map(move |column| [row as u32, *column]))
    }

    pub(crate) fn row_of(&self, entry: usize) -> usize {
        self.row_ptr.partition_point(|start| *start as usize <= entry) - 1
    }

    /// The rows that a stretch of entries falls in, each with its part of the stretch.
    pub(crate) fn rows_within(
        &self,
        entries: Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let spans = (self.row_of(entries.start)..self.rows()).map(|row| (row, self.span(row)));
        (spans.take_while(move |(_, span)| span.start < entries.end))
            .map(move |(row, span)| (row, span.start.max(entries.start)..span.end.min(entries.end)))
            .filter(|(_, part)| !part.is_empty())
    }

    /// Its rows, columns and entries.
    pub fn shape(&self) -> Shape {
        Shape { rows: self.rows(), cols: self.cols(), nnz: self.nnz() }
    }

    pub(crate) fn size(&self) -> MatrixSize {
        MatrixSize { rows: self.rows(), cols: self.cols(), entries: self.nnz() }
    }

    pub(crate) fn row_lens(&self) -> impl Iterator<Item = usize> + '_ {
        self.row_ptr.windows(2).map(|pair| (pair[1] - pair[0]) as usize)
    }

    pub(crate) fn max_row_len(&self) -> usize {
        self.row_lens().max().unwrap_or(0)
    }

    pub(crate) fn max_col_len(&self) -> usize {
        let starts = offsets_by_key(self.cols, self.col_idx.iter().copied());
        starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0)
    }

    /// The transpose, and for each of its entries the position of that entry here.
    pub(crate) fn transpose(&self) -> (Self, Vec<u32>) {
        self.transpose_with(|entry| entry as u32)
    }

    /// The transpose, and for each of its entries what `cargo` gives for that entry's position here.
    fn transpose_with<V: Clone + Default + Send>(
        &self,
        cargo: impl Fn(usize) -> V + Sync,
    ) -> (Self, Vec<V>) {
        let row_ptr = offsets_by_key(self.cols, self.col_idx.iter().copied());
        let (mut col_idx, mut moved) = (vec![0; self.nnz()], vec![V::default(); self.nnz()]);
        // Placing entries misses the cache and reading them does not, so each thread reads them all
        // and places one band of columns.
        let band_len = self.cols.div_ceil(rayon::current_num_threads()).max(1 << 12);
        let bands: Vec<Range<usize>> = (0..self.cols)
            .step_by(band_len)
            .map(|first| first..self.cols.min(first + band_len))
            .collect();
        let lens = || bands.iter().map(|band| (row_ptr[band.end] - row_ptr[band.start]) as usize);
        let parts = (&bands, split_mut(&mut col_idx, lens()), split_mut(&mut moved, lens()));
        parts.into_par_iter().for_each(|(band, col_idx, moved)| {
            let mut next: Vec<u32> =
                row_ptr[band.clone()].iter().map(|at| at - row_ptr[band.start]).collect();
            for row in 0..self.rows() {
                for entry in self.span(row) {
                    if let Some(slot) =
                        next.get_mut((self.col_idx[entry] as usize).wrapping_sub(band.start))
                    {
                        col_idx[*slot as usize] = row as u32;
                        moved[*slot as usize] = cargo(entry);
                        *slot += 1;
                    }
                }
            }
        });
        (Self::from_disordered(self.rows(), row_ptr, col_idx, self.disorder), moved)
    }

    /// As `transpose`, for the pattern with each entry one column to the right, wrapping round.
    pub(crate) fn shift(&self) -> (Self, Vec<u32>) {
        let mut origin: Vec<u32> = (0..self.nnz() as u32).collect();
        let wraps =
            |row: &usize| self.row(*row).last().is_some_and(|last| *last as usize + 1 == self.cols);
        (0..self.rows()).filter(wraps).for_each(|row| origin[self.span(row)].rotate_right(1));
        let col_idx =
            origin.iter().map(|&at| (self.col_idx[at as usize] + 1) % self.cols as u32).collect();
        (Self::from_sorted(self.cols, self.row_ptr.clone(), col_idx), origin)
    }
}

/// The first step of a counting sort: where each of `buckets` keys starts, and where all end.
pub(crate) fn offsets_by_key(buckets: usize, keys: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut offsets = vec![0; buckets + 1];
    keys.for_each(|key| offsets[key as usize + 1] += 1);
    for bucket in 0..buckets {
        offsets[bucket + 1] += offsets[bucket];
    }
    offsets
}

/// A sparse matrix in CSR. The same arrays hold its transpose in CSC.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr<T> {
    pattern: Arc<Pattern>,
    values: Vec<T>,
}

impl<T> Csr<T> {
    /// Gives each entry of `pattern` a value.
    ///
    /// # Errors
    /// If there is not exactly one value per entry.
    pub fn new(pattern: impl Into<Arc<Pattern>>, values: Vec<T>) -> Result<Self> {
        let pattern = pattern.into();
        let (nnz, given) = (pattern.nnz(), values.len());
        ensure!(nnz == given, "{nnz} entries need as many values, not {given}");
        Ok(Self { pattern, values })
    }

    /// Each entry's value.
    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Its arrays, as the [library's kernels](crate::kernels) upload them.
    pub fn slices(&self) -> CsrSlices<'_, T> {
        let Pattern { cols, row_ptr, col_idx, .. } = &*self.pattern;
        CsrSlices { rows: self.rows(), cols: *cols, row_ptr, col_idx, values: &self.values }
    }
}

impl<T: Scalar> Csr<T> {
    pub(crate) fn get(&self, row: usize, column: u32) -> Option<T> {
        let offset = self.row(row).binary_search(&column).ok()?;
        Some(self.values[self.span(row).start + offset])
    }

    pub(crate) fn transposed(&self) -> Self {
        let (pattern, values) = self.pattern.transpose_with(|entry| self.values[entry]);
        Self { pattern: pattern.into(), values }
    }

    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// Some consecutive rows, in `f64` and tidied, as the reference libraries need them.
    pub(crate) fn widen_rows(&self, rows: Range<usize>) -> Csr<f64> {
        let pointers = &self.row_ptr[rows.start..=rows.end];
        let entries = pointers[0] as usize..pointers[rows.len()] as usize;
        let row_ptr = pointers.iter().map(|pointer| pointer - pointers[0]).collect();
        let pattern =
            Pattern { row_ptr, col_idx: self.col_idx[entries.clone()].to_vec(), ..*self.pattern };
        let values = self.values[entries].iter().map(|value| value.widen()).collect();
        let band = Csr { pattern: pattern.into(), values };
        if self.disorder == Irregularities::NONE { band } else { band.tidied().into_owned() }
    }
}

impl<T> std::ops::Deref for Csr<T> {
    type Target = Pattern;

    #[inline]
    fn deref(&self) -> &Pattern {
        &self.pattern
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_broken_rule_is_named() {
        let broken: [(&[u32], &[u32], &str); 7] = [
            (&[0, 1], &[0], "need 3 pointers"),
            (&[1, 1, 2], &[0, 1], "start at 1"),
            (&[0, 9, 2], &[0, 1], "row 1 runs backwards"),
            (&[0, 1, 3], &[0, 1], "end at 3"),
            (&[0, 2, 2], &[1, 0], "unsorted"),
            (&[0, 2, 2], &[1, 1], "repeated"),
            (&[0, 0, 1], &[3], "column 3"),
        ];
        for (row_ptr, col_idx, cause) in broken {
            let error = Pattern::new(2, 3, row_ptr.to_vec(), col_idx.to_vec()).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn a_transpose_is_whole_across_its_bands_of_columns() {
        let columns = [0, 4095, 4096, 8191, 8192, 9000];
        let pattern = Pattern::new(2, 9001, vec![0, 6, 12], [columns; 2].concat()).unwrap();
        let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let (transpose, origin) = threads.install(|| pattern.transpose());
        assert_eq!(origin, [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11]);
        assert!(columns.iter().all(|&column| transpose.row(column as usize) == [0, 1]));
    }

    #[test]
    fn the_transpose_says_where_each_entry_came_from() {
        let pattern = Pattern::new(2, 3, vec![0, 2, 3], vec![0, 2, 0]).unwrap();
        let expected = Pattern::new(3, 2, vec![0, 2, 2, 3], vec![0, 1, 0]).unwrap();
        assert_eq!(pattern.transpose(), (expected, vec![0, 2, 1]));
    }
}
