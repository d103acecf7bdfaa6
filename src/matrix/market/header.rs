//! The banner and the size line.

use super::text::{Lines, punctuation_hint, quote, whole_number};
use super::{LineFault, Values};
use crate::matrix::check_size;
use crate::spec::unknown;

/// Rows cost memory even when empty, so past this many the file's entries must vouch for them.
const FREE_ROWS: usize = 1 << 24;
const ROWS_PER_ENTRY: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Coordinate,
    Array,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Real,
    Integer,
    Pattern,
    Complex,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
}

#[derive(Clone, Copy)]
pub(super) struct Banner {
    pub layout: Layout,
    pub field: Field,
    pub symmetry: Symmetry,
}

pub(super) struct Header {
    pub banner: Banner,
    pub keeps_values: bool,
    pub rows: usize,
    pub cols: usize,
    /// Entries that the file must hold, before symmetry is expanded.
    pub entries: usize,
    /// Where the size line is.
    pub line: usize,
}

/// Keeps its place between blocks, since comments may run to any length.
pub(super) struct Parser {
    values: Values,
    banner: Option<Banner>,
}

impl Parser {
    pub fn new(values: Values) -> Self {
        Self { values, banner: None }
    }

    /// Reads up to and including the size line, or to the end of `lines`.
    pub fn feed(&mut self, lines: &mut Lines<'_>) -> Result<Option<Header>, LineFault> {
        while lines.advance() {
            if let Some(banner) = self.banner {
                let tokens: Vec<_> = std::iter::from_fn(|| lines.token()).take(4).collect();
                if !tokens.is_empty() {
                    let header = self.size_line(banner, &tokens, lines.number());
                    return header.map(Some).map_err(|cause| lines.fault(cause));
                }
            } else {
                let words: Vec<_> = std::iter::from_fn(|| lines.word()).take(7).collect();
                if !words.is_empty() {
                    self.banner = Some(self.banner(&words).map_err(|cause| lines.fault(cause))?);
                }
            }
        }
        Ok(None)
    }

    /// What a file that ends here lacks.
    pub fn missing(&self) -> &'static str {
        match self.banner {
            None => "the file is empty",
            Some(_) => "the file ends before its size line",
        }
    }

    fn banner(&self, words: &[&[u8]]) -> Result<Banner, String> {
        let line = String::from_utf8_lossy(&words.join(&b' ')).to_lowercase();
        let parts: Vec<&str> = line.trim_start_matches('%').split_whitespace().collect();
        let ["matrixmarket", object, layout, field, symmetry] = parts[..] else {
            return Err(format!(
                "expected a banner such as `%%MatrixMarket matrix coordinate real general`, found {}",
                quote(&words.join(&b' '))
            ));
        };
        choose("object", object, &[("matrix", ())])?;
        let layouts = [("coordinate", Layout::Coordinate), ("array", Layout::Array)];
        let fields = [
            ("real", Field::Real),
            ("double", Field::Real),
            ("integer", Field::Integer),
            ("unsigned-integer", Field::Integer),
            ("pattern", Field::Pattern),
            ("complex", Field::Complex),
        ];
        let symmetries = [
            ("general", Symmetry::General),
            ("symmetric", Symmetry::Symmetric),
            ("hermitian", Symmetry::Symmetric),
            ("skew-symmetric", Symmetry::Skew),
        ];
        let banner = Banner {
            layout: choose("format", layout, &layouts)?,
            field: choose("field", field, &fields)?,
            symmetry: choose("symmetry", symmetry, &symmetries)?,
        };
        match (banner.layout, banner.field, self.values) {
            (Layout::Array, Field::Pattern, _) => Err("an array cannot be a pattern".into()),
            (_, Field::Complex, Values::Keep) => Err("complex values are not supported; \
                `--pattern-only` keeps the pattern and generates real values"
                .into()),
            _ => Ok(banner),
        }
    }

    fn size_line(&self, banner: Banner, tokens: &[&[u8]], line: usize) -> Result<Header, String> {
        let numbers: Option<Vec<usize>> = tokens.iter().map(|token| whole_number(token)).collect();
        let (rows, cols, entries) = match (banner.layout, numbers.as_deref()) {
            (Layout::Coordinate, Some(&[rows, cols, entries])) => (rows, cols, entries),
            (Layout::Array, Some(&[rows, cols])) => {
                let cells = rows.saturating_mul(cols);
                let below_diagonal = cells.saturating_sub(rows) / 2;
                let stored = match banner.symmetry {
                    Symmetry::General => cells,
                    Symmetry::Symmetric => below_diagonal.saturating_add(rows),
                    Symmetry::Skew => below_diagonal,
                };
                (rows, cols, stored)
            }
            (layout, _) => {
                let last = if layout == Layout::Coordinate { " entries" } else { "" };
                let found = tokens.join(&b' ');
                let (found, hint) = (quote(&found), punctuation_hint(&found));
                return Err(format!(
                    "expected the size line `rows columns{last}`, found {found}{hint}"
                ));
            }
        };
        let mirrored = banner.symmetry != Symmetry::General;
        if mirrored && rows != cols {
            return Err(format!("a symmetric matrix must be square, not {rows} x {cols}"));
        }
        let expanded = if mirrored { entries.saturating_mul(2) } else { entries };
        check_size(rows, cols, expanded).map_err(|error| error.to_string())?;
        if rows > FREE_ROWS && rows / ROWS_PER_ENTRY > entries {
            return Err(format!(
                "{rows} rows are too many for {entries} entries: past {FREE_ROWS} rows, the limit is {ROWS_PER_ENTRY} rows per entry"
            ));
        }
        let keeps_values = self.values == Values::Keep && banner.field != Field::Pattern;
        Ok(Header { banner, keeps_values, rows, cols, entries, line })
    }
}

fn choose<V: Copy>(kind: &str, word: &str, choices: &[(&str, V)]) -> Result<V, String> {
    let names = choices.iter().map(|(name, _)| *name);
    let found = choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value);
    found.ok_or_else(|| unknown(kind, &word.escape_debug().to_string(), names).to_string())
}
