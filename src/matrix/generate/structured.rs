//! Patterns with no randomness in them.

use std::ops::Range;

use super::{Recipe, build_rows, shape};
use crate::error::{Error, Result, ensure};
use crate::matrix::Matrix;
use crate::spec::{Args, Value};

/// A matrix whose every row is one run of columns.
fn runs(
    shape: (usize, usize),
    max_entries: usize,
    run: impl Fn(usize) -> Range<usize> + Send + Sync + 'static,
) -> Result<Recipe> {
    Ok(Recipe::by_rows(shape, max_entries, move |row, _, columns| {
        let run = run(row);
        columns.extend((run.start..run.end.min(shape.1)).map(|column| column as u32));
    }))
}

pub(super) fn identity(args: &mut Args<'_>) -> Result<Recipe> {
    let n = args.required("n")?;
    runs((n, n), n, |row| row..row + 1)
}

pub(super) fn diagonal(args: &mut Args<'_>) -> Result<Recipe> {
    let n = args.required("n")?;
    let offset = args.quietly_or("offset", 0)?.min(n);
    runs((n, n), n, move |row| row + offset..row + offset + 1)
}

pub(super) fn banded(args: &mut Args<'_>) -> Result<Recipe> {
    let n: usize = args.required("n")?;
    let half_width = args.required::<usize>("half_width")?.min(n);
    let max_entries = n.saturating_mul(half_width.saturating_mul(2).saturating_add(1).min(n));
    runs((n, n), max_entries, move |row| row.saturating_sub(half_width)..row + half_width + 1)
}

pub(super) fn dense(args: &mut Args<'_>) -> Result<Recipe> {
    let (rows, cols) = shape(args)?;
    runs((rows, cols), rows.saturating_mul(cols), move |_| 0..cols)
}

pub(super) fn empty(args: &mut Args<'_>) -> Result<Recipe> {
    runs(shape(args)?, 0, |_| 0..0)
}

/// Row `i` has `i` entries, so every length up to `rows` occurs once.
pub(super) fn ramp(args: &mut Args<'_>) -> Result<Recipe> {
    let rows: usize = args.required("rows")?;
    runs((rows, rows), rows.saturating_mul(rows) / 2, |row| 0..row)
}

/// Each row has the next `len` columns to itself.
pub(super) fn staircase(args: &mut Args<'_>) -> Result<Recipe> {
    let (rows, len): (usize, usize) = (args.required("rows")?, args.required("len")?);
    let cols = rows.saturating_mul(len);
    runs((rows, cols), cols, move |row| row * len..(row + 1) * len)
}

/// A full first row, a full first column and the diagonal.
pub(super) fn arrow(args: &mut Args<'_>) -> Result<Recipe> {
    let n: usize = args.required("n")?;
    Ok(Recipe::by_rows((n, n), n.saturating_mul(3), move |row, _, columns| match row {
        0 => columns.extend(0..n as u32),
        _ => columns.extend([0, row as u32]),
    }))
}

pub(super) fn stencil(args: &mut Args<'_>) -> Result<Recipe> {
    let (points, side): (usize, usize) = (args.required("points")?, args.required("side")?);
    ensure!(
        [5, 9, 7, 27].contains(&points),
        "stencil: points is 5 or 9 in two dimensions and 7 or 27 in three, not {points}"
    );
    let depth = if matches!(points, 5 | 9) { 1 } else { side };
    let has_corners = matches!(points, 9 | 27);
    let n = side.saturating_mul(side).saturating_mul(depth);
    let near = |at: usize, extent: usize| at.saturating_sub(1)..(at + 2).min(extent);
    Ok(Recipe::by_rows((n, n), n.saturating_mul(points), move |row, _, columns| {
        let (x, y, z) = (row % side, row / side % side, row / side / side);
        for k in near(z, depth) {
            for j in near(y, side) {
                let reached =
                    |&i: &usize| has_corners || i.abs_diff(x) + j.abs_diff(y) + k.abs_diff(z) <= 1;
                let line = near(x, side).filter(reached);
                columns.extend(line.map(|i| ((k * side + j) * side + i) as u32));
            }
        }
    }))
}

/// Row-major cells joined by `_`, with `.` where nothing is stored.
struct Cells(Vec<Option<f64>>);

impl Value for Cells {
    fn parse(text: &str) -> Result<Self, String> {
        let cell = |cell: &str| if cell == "." { Ok(None) } else { cell.parse().map(Some) };
        text.split('_')
            .map(cell)
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(|_: std::num::ParseFloatError| "expected numbers or `.`, joined by `_`".into())
    }

    fn spell(&self) -> String {
        let cell = |cell: &Option<f64>| cell.map_or(".".into(), |value| value.spell());
        self.0.iter().map(cell).collect::<Vec<_>>().join("_")
    }
}

pub(super) fn literal(args: &mut Args<'_>) -> Result<Recipe> {
    let (cols, Cells(cells)): (usize, _) = (args.required("cols")?, args.required("cells")?);
    if cols == 0 || cells.len() % cols != 0 {
        let message = format!("literal: {} cells do not fill rows of {cols}", cells.len());
        return Err(Error::Invalid(message));
    }
    let shape = (cells.len() / cols, cols);
    Ok(Recipe::new(shape, cells.len(), move |stream| {
        let pattern = build_rows(shape, stream, &|row, _, columns| {
            columns
                .extend((0..cols as u32).filter(|&at| cells[row * cols + at as usize].is_some()));
        });
        Matrix { pattern: pattern.into(), values: Some(cells.iter().flatten().copied().collect()) }
    }))
}
