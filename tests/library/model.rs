//! Matrices of small whole numbers, whose products are exact in any order.

use std::collections::BTreeMap;

use kernel_assay::kernels::{Context, CsrSlices, DeviceCsr, Error, Shape};

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub cols: usize,
    pub row_ptr: Vec<u32>,
    pub col_idx: Vec<u32>,
    pub values: Vec<f32>,
}

fn scrambled(number: usize) -> usize {
    ((number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

/// From -3 to 3, and different for each `seed`.
pub fn numbers(len: usize, seed: usize) -> Vec<f32> {
    (0..len).map(|at| (scrambled(at * 31 + seed) % 7) as f32 - 3.0).collect()
}

impl Matrix {
    fn from_rows(cols: usize, rows: impl Iterator<Item = BTreeMap<u32, f32>>) -> Self {
        let mut matrix = Self { cols, row_ptr: vec![0], col_idx: Vec::new(), values: Vec::new() };
        for row in rows {
            matrix.col_idx.extend(row.keys());
            matrix.values.extend(row.values());
            matrix.row_ptr.push(matrix.values.len() as u32);
        }
        matrix
    }

    /// Each row has at most `len(row)` entries, in unrelated columns.
    pub fn scattered(rows: usize, cols: usize, len: impl Fn(usize) -> usize) -> Self {
        let column = |row, at| scrambled(scrambled(row * 4099 + at)) % cols;
        Self::with_columns(rows, cols, |row| (0..len(row)).map(move |at| column(row, at)))
    }

    pub fn banded(n: usize, half_width: usize) -> Self {
        Self::with_columns(n, n, |row| row.saturating_sub(half_width)..n.min(row + half_width + 1))
    }

    /// Each row has these columns.
    pub fn with_columns<C: Iterator<Item = usize>>(
        rows: usize,
        cols: usize,
        columns: impl Fn(usize) -> C,
    ) -> Self {
        let row = |row| columns(row).map(|column| (column as u32, 0.0)).collect();
        Self::from_rows(cols, (0..rows).map(row)).with_values(0)
    }

    pub fn longest_row(&self) -> usize {
        (0..self.rows()).map(|row| self.row(row).count()).max().unwrap_or(0)
    }

    pub fn with_values(&self, seed: usize) -> Self {
        Self { values: numbers(self.values.len(), seed), ..self.clone() }
    }

    pub fn rows(&self) -> usize {
        self.row_ptr.len() - 1
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (u32, f32)> {
        let span = self.row_ptr[row] as usize..self.row_ptr[row + 1] as usize;
        span.map(|at| (self.col_idx[at], self.values[at]))
    }

    pub fn slices(&self) -> CsrSlices<'_, f32> {
        let Self { cols, row_ptr, col_idx, values } = self;
        CsrSlices { rows: self.rows(), cols: *cols, row_ptr, col_idx, values }
    }

    pub async fn read(context: &Context, matrix: &DeviceCsr<f32>) -> Result<Self, Error> {
        let Shape { rows, cols, nnz } = matrix.shape();
        Ok(Self {
            cols,
            row_ptr: context.read(matrix.row_ptr(), rows + 1).await?,
            col_idx: context.read(matrix.col_idx(), nnz).await?,
            values: context.read(matrix.values(), nnz).await?,
        })
    }

    pub fn row_times(&self, row: usize, x: impl Fn(usize) -> f32) -> f32 {
        self.row(row).map(|(column, value)| value * x(column as usize)).sum()
    }

    pub fn transposed(&self) -> Self {
        let mut rows = vec![BTreeMap::new(); self.cols];
        for row in 0..self.rows() {
            self.row(row)
                .for_each(|(column, value)| _ = rows[column as usize].insert(row as u32, value));
        }
        Self::from_rows(self.rows(), rows.into_iter())
    }

    pub fn times(&self, b: &Self) -> Self {
        let scaled = |(inner, scale): (u32, f32)| b.row(inner as usize).map(by(scale));
        let row = |row| summed(self.row(row).flat_map(scaled));
        Self::from_rows(b.cols, (0..self.rows()).map(row))
    }

    pub fn plus(&self, b: &Self, alpha: f32, beta: f32) -> Self {
        let row = |row| summed(self.row(row).map(by(alpha)).chain(b.row(row).map(by(beta))));
        Self::from_rows(b.cols, (0..self.rows()).map(row))
    }
}

fn by(scale: f32) -> impl Fn((u32, f32)) -> (u32, f32) {
    move |(column, value)| (column, scale * value)
}

fn summed(terms: impl Iterator<Item = (u32, f32)>) -> BTreeMap<u32, f32> {
    let mut row = BTreeMap::new();
    terms.for_each(|(column, term)| *row.entry(column).or_default() += term);
    row
}
