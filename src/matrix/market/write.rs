//! Writes Matrix Market's general coordinate form.

use std::io::{self, Write};

use crate::spec::Value;

/// `entries` gives `count` places from 0, each with a value that will read back exactly.
pub(crate) fn write_matrix_market(
    out: &mut impl Write,
    [rows, cols]: [usize; 2],
    count: usize,
    entries: impl Iterator<Item = ([u32; 2], f64)>,
) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix coordinate real general")?;
    writeln!(out, "{rows} {cols} {count}")?;
    for ([row, column], value) in entries {
        writeln!(out, "{} {} {}", row + 1, column + 1, value.spell())?;
    }
    out.flush()
}
