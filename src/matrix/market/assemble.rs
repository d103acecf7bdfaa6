//! From entries as written to CSR: symmetry expanded, rows sorted, duplicates summed.

use std::collections::HashSet;

use super::LineFault;
use super::entries::Entries;
use super::header::{Header, Layout, Symmetry};
use crate::matrix::csr::offsets_by_key;
use crate::matrix::{Matrix, Pattern};

/// The memory that assembling `entries` takes, with room for vectors that have grown past their need.
pub(super) fn peak_bytes(header: &Header, entries: usize) -> u64 {
    let copies = if header.banner.symmetry == Symmetry::General { 1 } else { 2 };
    let per_entry = if header.keeps_values { 36 } else { 16 };
    4 * header.rows as u64 + copies * per_entry * entries as u64
}

pub(super) fn assemble(header: &Header, mut pieces: Vec<Entries>) -> Result<Matrix, LineFault> {
    let symmetry = header.banner.symmetry;
    if header.banner.layout == Layout::Array {
        place_array(header, &mut pieces);
    }
    if symmetry != Symmetry::General {
        refuse_mirrored_pairs(&pieces)?;
        let sign = if symmetry == Symmetry::Skew { -1.0 } else { 1.0 };
        let mirrors: Vec<Entries> = pieces.iter().map(|piece| mirror(piece, sign)).collect();
        pieces.extend(mirrors);
    }

    let rows = pieces.iter().flat_map(|piece| &piece.positions).map(|[row, _]| *row);
    let mut row_ptr = offsets_by_key(header.rows, rows);
    let total = row_ptr[header.rows] as usize;
    let mut col_idx = vec![0; total];
    let mut values = vec![0.0; if header.keeps_values { total } else { 0 }];
    for piece in pieces {
        for (at, &[row, column]) in piece.positions.iter().enumerate() {
            let slot = &mut row_ptr[row as usize];
            col_idx[*slot as usize] = column;
            if let Some(&value) = piece.values.get(at) {
                values[*slot as usize] = value;
            }
            *slot += 1;
        }
    }
    // Each pointer has moved to its row's end, which is where the next row starts.
    row_ptr.rotate_right(1);
    row_ptr[0] = 0;

    sort_and_sum(&mut row_ptr, &mut col_idx, &mut values);
    let pattern = Pattern::from_sorted(header.cols, row_ptr, col_idx).into();
    Ok(Matrix { pattern, values: header.keeps_values.then_some(values) })
}

/// An array lists its columns in turn, from the diagonal down if it is symmetric. Every cell
/// counts as stored, a skew-symmetric diagonal too.
fn place_array(header: &Header, pieces: &mut Vec<Entries>) {
    let (rows, cols, symmetry) = (header.rows as u32, header.cols as u32, header.banner.symmetry);
    let mut cells = (0..cols).flat_map(|column| {
        let first = match symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => column,
            Symmetry::Skew => column + 1,
        };
        (first..rows).map(move |row| [row, column])
    });
    for piece in pieces.iter_mut() {
        piece.positions.extend(cells.by_ref().take(piece.count));
    }
    if symmetry == Symmetry::Skew {
        let positions = (0..rows).map(|at| [at, at]).collect();
        pieces.push(Entries { positions, ..Entries::default() });
    }
}

/// A symmetric file that gives both (i, j) and (j, i) may mean their sum or either one.
fn refuse_mirrored_pairs(pieces: &[Entries]) -> Result<(), LineFault> {
    let first_line = |side: usize| {
        pieces.iter().find_map(|piece| Some(piece.lines_before + piece.first_in_triangle[side]?))
    };
    let (Some(below), Some(above)) = (first_line(0), first_line(1)) else { return Ok(()) };
    let positions = || pieces.iter().flat_map(|piece| piece.positions.iter().copied());
    let upper: HashSet<[u32; 2]> = positions().filter(|[row, column]| row < column).collect();
    match positions().find(|&[row, column]| upper.contains(&[column, row])) {
        None => Ok(()),
        Some([row, column]) => Err(LineFault {
            line: below.max(above),
            cause: format!(
                "from here the file fills both triangles, and gives both ({0}, {1}) and ({1}, {0}); keep one triangle, or call the matrix `general`",
                row + 1,
                column + 1
            ),
        }),
    }
}

fn mirror(piece: &Entries, sign: f64) -> Entries {
    let mut mirrored = Entries::default();
    for (at, &[row, column]) in piece.positions.iter().enumerate() {
        if row != column {
            mirrored.positions.push([column, row]);
            mirrored.values.extend(piece.values.get(at).map(|value| sign * value));
        }
    }
    mirrored
}

/// Works in place. `values` is empty for a pattern.
fn sort_and_sum(row_ptr: &mut [u32], col_idx: &mut Vec<u32>, values: &mut Vec<f64>) {
    let has_values = !values.is_empty();
    let mut row: Vec<(u32, f64)> = Vec::new();
    let (mut start, mut kept) = (0, 0);
    for pointer in &mut row_ptr[1..] {
        let end = *pointer as usize;
        if kept == start && col_idx[start..end].is_sorted_by(|left, right| left < right) {
            kept = end;
        } else {
            row.clear();
            row.extend((start..end).map(|at| (col_idx[at], values.get(at).map_or(0.0, |v| *v))));
            // Stable, so that duplicates are summed in the file's order.
            row.sort_by_key(|(column, _)| *column);
            for duplicates in row.chunk_by(|left, right| left.0 == right.0) {
                col_idx[kept] = duplicates[0].0;
                if has_values {
                    values[kept] = duplicates.iter().map(|(_, value)| value).sum();
                }
                kept += 1;
            }
        }
        (start, *pointer) = (end, kept as u32);
    }
    col_idx.truncate(kept);
    values.truncate(kept);
}
