//! What each element of a result should be.

use std::ops::Range;

use nalgebra_sparse::CsrMatrix;
use rayon::prelude::*;

use super::Half;
use super::bound::{Arithmetic, Expectation, Growth, Magnitudes};
use super::dense::filled;
use super::export::Export;
use crate::error::Result;
use crate::matrix::Pattern;
use crate::spec::Dtype;
use crate::split::split_mut;

pub(crate) struct Reference {
    pub(super) elements: Vec<Expectation>,
    /// Where the elements are, if the result is sparse.
    pub(super) pattern: Option<Pattern>,
    pub(super) half: Option<Half>,
    /// The stretches of the result that hold the bits of integers.
    pub(super) integers: Vec<(Range<usize>, Dtype)>,
    /// How many of the elements were computed, if not all.
    pub(super) sampled: Option<u64>,
    /// Where and why its source left elements open, if it did.
    pub doubt: Option<String>,
    /// Why an element that must be equal must be.
    pub(super) exact_because: &'static str,
}

impl Reference {
    pub(super) fn dense(elements: Vec<Expectation>) -> Self {
        Self {
            elements,
            pattern: None,
            half: None,
            integers: Vec::new(),
            sampled: None,
            doubt: None,
            exact_because: "every partial sum is exact",
        }
    }

    pub(super) fn sparse(cols: usize, bands: Vec<Rows>) -> Self {
        let (mut row_ptr, mut nnz) = (vec![0], 0);
        for band in &bands {
            row_ptr.extend(band.ends.iter().map(|end| (nnz + end) as u32));
            nnz += band.columns.len();
        }
        let (mut col_idx, mut elements) = (vec![0; nnz], filled(Expectation::UNSET, nnz));
        let lens = || bands.iter().map(|band| band.columns.len());
        let (columns, values) = (split_mut(&mut col_idx, lens()), split_mut(&mut elements, lens()));
        (bands, columns, values).into_par_iter().for_each(|(band, columns, values)| {
            columns.copy_from_slice(&band.columns);
            values.copy_from_slice(&band.elements);
        });
        Self {
            pattern: Some(Pattern::from_sorted(cols, row_ptr, col_idx)),
            ..Self::dense(elements)
        }
    }

    pub(super) fn len(&self) -> usize {
        self.elements.len()
    }

    /// `shape` is the result's, whether it is dense or sparse.
    pub fn export(&self, shape: &[usize], export: &mut Export) -> Result<()> {
        let values = || self.elements.iter().map(|element| element.value);
        let (about, shape) = match &self.pattern {
            None => ("The expected result, in f64", shape),
            Some(pattern) => {
                let about = "The expected result, with the zeros that its pattern keeps";
                let size = ([pattern.rows(), pattern.cols()], pattern.nnz());
                export.entries("expected", about, size, pattern.places().zip(values()))?;
                ("The values of expected.mtx, row by row", &[self.len()][..])
            }
        };
        export.expected("", about, shape, &self.elements)
    }
}

/// Consecutive rows of a sparse reference.
#[derive(Default)]
pub(super) struct Rows {
    ends: Vec<usize>,
    columns: Vec<u32>,
    elements: Vec<Expectation>,
}

/// Builds [`Rows`] from sprs's result, for as long as nalgebra-sparse's agrees with it.
pub(super) struct Band<'a> {
    first_row: usize,
    arithmetic: &'a Arithmetic,
    by_nalgebra: &'a CsrMatrix<f64>,
    /// By number of terms.
    growths: Vec<Growth>,
    rows: Rows,
}

impl<'a> Band<'a> {
    pub fn new(
        first_row: usize,
        arithmetic: &'a Arithmetic,
        by_nalgebra: &'a CsrMatrix<f64>,
    ) -> Self {
        let growths = (0..32).map(|terms| arithmetic.growth(terms)).collect();
        Self { first_row, arithmetic, by_nalgebra, growths, rows: Rows::default() }
    }

    /// Each entry is a column, sprs's value there, and the number and magnitudes of its terms.
    pub fn push_row(
        &mut self,
        entries: impl Iterator<Item = (usize, f64, usize, Magnitudes)>,
    ) -> Result<(), String> {
        let (row, other) =
            (self.first_row + self.rows.ends.len(), self.by_nalgebra.row(self.rows.ends.len()));
        let mut others = other.col_indices().iter().zip(other.values());
        let patterns_differ = || format!("the references disagree on the pattern of row {row}");
        for (column, value, terms, magnitudes) in entries {
            let (_, &other) =
                others.next().filter(|(other, _)| **other == column).ok_or_else(patterns_differ)?;
            let growth =
                self.growths.get(terms).copied().unwrap_or_else(|| self.arithmetic.growth(terms));
            self.rows.elements.push(self.arithmetic.expect_of_both(
                [value, other],
                growth,
                magnitudes,
                row,
            )?);
            self.rows.columns.push(column as u32);
        }
        self.rows.ends.push(self.rows.columns.len());
        others.next().map_or(Ok(()), |_| Err(patterns_differ()))
    }

    pub fn finish(self) -> Rows {
        self.rows
    }
}
