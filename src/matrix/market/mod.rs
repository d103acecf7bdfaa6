//! The Matrix Market reader. It streams the file and parses each block in parallel.

mod assemble;
mod container;
mod entries;
mod header;
#[cfg(test)]
mod tests;
mod text;
mod write;

use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

use self::entries::Entries;
use self::header::Header;
use self::text::{Blocks, Lines};
pub(crate) use self::write::write_matrix_market;
use super::{Csr, Matrix};
use crate::error::{Error, Result};
use crate::memory::past_memory;

/// Reads a Matrix Market file, plain or gzipped, or the one matrix in a `.tar` or `.tar.gz` archive.
///
/// Symmetry is expanded, duplicates are summed, explicit zeros are kept, and a pattern's entries
/// are 1.
///
/// # Errors
/// Gives the file, line and cause. Complex files and sizes past the limits are refused.
pub fn read_matrix_market(path: impl AsRef<Path>) -> Result<Csr<f64>> {
    read(path.as_ref(), Values::Keep)?.into_csr()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Values {
    Keep,
    /// Keep the pattern alone, which is all that a complex file can give.
    Discard,
}

/// What is wrong, and on which line.
struct LineFault {
    line: usize,
    cause: String,
}

enum Failure {
    Io(std::io::Error),
    Content(LineFault),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<LineFault> for Failure {
    fn from(fault: LineFault) -> Self {
        Self::Content(fault)
    }
}

pub(super) fn read(path: &Path, values: Values) -> Result<Matrix> {
    container::read(path, |path, bytes| {
        parse(bytes, values).map_err(|failure| match failure {
            Failure::Io(error) => Error::io(path)(error),
            Failure::Content(LineFault { line, cause }) => {
                Error::AtLine { path: path.to_owned(), line, cause }
            }
        })
    })
}

fn parse(bytes: &mut dyn Read, values: Values) -> Result<Matrix, Failure> {
    let mut blocks = Blocks::new(bytes);
    let mut header_parser = header::Parser::new(values);
    let mut header: Option<Header> = None;
    let mut pieces: Vec<Entries> = Vec::new();
    let (mut lines_read, mut entries_read) = (0, 0);
    while let Some(mut block) = blocks.next(lines_read)? {
        if header.is_none() {
            let mut lines = Lines::new(block, lines_read);
            header = header_parser.feed(&mut lines)?;
            (block, lines_read) = (lines.rest(), lines.number());
        }
        let Some(header) = &header else { continue };
        let texts = text::split(block);
        let parsed: Vec<_> =
            texts.par_iter().map(|text| Entries::parse(text, header, 0, usize::MAX)).collect();
        for (text, piece) in texts.iter().zip(parsed) {
            let room = header.entries - entries_read;
            let mut piece = match piece {
                Ok(piece) if piece.count <= room => piece,
                // Only now is it known which line the piece starts on, and how many entries are due.
                _ => Entries::parse(text, header, lines_read, room)?,
            };
            piece.lines_before = lines_read;
            lines_read += piece.lines;
            entries_read += piece.count;
            pieces.push(piece);
        }
        if let Some(shortage) = past_memory(assemble::peak_bytes(header, entries_read)) {
            let cause = format!("the matrix is too large: by this line {shortage}");
            return Err(LineFault { line: lines_read, cause }.into());
        }
    }
    let at_end = |cause: String| LineFault { line: lines_read.max(1), cause };
    let header = header.ok_or_else(|| at_end(header_parser.missing().into()))?;
    if entries_read < header.entries {
        let (declared, line) = (header.entries, header.line);
        let cause = format!(
            "the file ends after {entries_read} of the {declared} entries that line {line} declares"
        );
        return Err(at_end(cause).into());
    }
    Ok(assemble::assemble(&header, pieces)?)
}
