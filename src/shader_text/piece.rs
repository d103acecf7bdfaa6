//! A stretch of a file that holds WGSL, and its lines once text has been replaced.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::error::{Error, Result, ensure};
use crate::text_file::TextFile;

pub(crate) struct Piece {
    /// As a manifest or an `#include` names its file.
    pub(super) name: String,
    pub(super) path: PathBuf,
    /// With LF line ends.
    pub(super) text: String,
    first_line: usize,
    /// Its line ends are escapes in one line of its file.
    is_one_line: bool,
}

/// A line of text, and the number of the line in its file where it begins.
pub(super) type Line = (usize, String);

pub(crate) fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Piece {
    pub fn whole(name: &str, TextFile { path, text }: TextFile) -> Self {
        Self { name: name.into(), path, text: with_lf(&text), first_line: 1, is_one_line: false }
    }

    /// What follows `from`, which must stand only once, up to the next `to`.
    pub fn between(self, from: &str, to: &str) -> Result<Self> {
        ensure!(!from.is_empty() && !to.is_empty(), "`from` and `to` may not be empty");
        let (from, to, path) = (with_lf(from), with_lf(to), self.path.display());
        let line_of = |offset| self.first_line + self.text[..offset].matches('\n').count();
        let mut starts = self.text.match_indices(&from).map(|(start, _)| start);
        let start =
            starts.next().ok_or_else(|| Error::Invalid(format!("{path} has no `{from}`")))?;
        if let Some(second) = starts.next() {
            let (first, second) = (line_of(start), line_of(second));
            return Err(Error::Invalid(format!(
                "`{from}` stands at lines {first} and {second} of {path}; lengthen it until it stands once"
            )));
        }
        let first_line = line_of(start + from.len());
        let (text, _) = self.text[start + from.len()..].split_once(&to).ok_or_else(|| {
            Error::Invalid(format!("{path} has no `{to}` from line {first_line} on"))
        })?;
        Ok(Self { text: text.into(), first_line, ..self })
    }

    /// A string of a TOML file.
    pub fn quoted(file: &TextFile, string: &toml::Spanned<String>) -> Self {
        let written = with_lf(&file.text[string.span()]);
        // TOML drops a line end that follows the opening quotes.
        let starts_below = written.trim_start_matches(['"', '\'']).starts_with('\n');
        Self {
            name: String::new(),
            path: file.path.clone(),
            text: with_lf(string.get_ref()),
            first_line: file.line_of(string.span().start) + usize::from(starts_below),
            is_one_line: !written.contains('\n'),
        }
    }

    pub(super) fn at(&self, line: usize, error: Error) -> Error {
        match error {
            Error::AtLine { .. } => error,
            _ => Error::AtLine { path: self.path.clone(), line, cause: error.to_string() },
        }
    }

    /// Replaces in one sweep, so that what is put in is not searched again. Where two texts start
    /// together, the longer is taken. `on_match` is given each text that is found and its replacement.
    pub(super) fn lines(
        &self,
        replacements: &BTreeMap<String, String>,
        mut on_match: impl FnMut(&str, &str) -> Result<()>,
    ) -> Result<Vec<Line>> {
        let (mut number, mut rest) = (self.first_line, &*self.text);
        let mut lines = vec![(number, String::new())];
        while let Some(next) = rest.chars().next() {
            // A text sorts after any that it begins with.
            let found = replacements.iter().rfind(|(old, _)| rest.starts_with(old.as_str()));
            let (old, new) = match found {
                Some((old, new)) => {
                    on_match(old, new).map_err(|error| self.at(number, error))?;
                    (old.as_str(), new.as_str())
                }
                None => (&rest[..next.len_utf8()], &rest[..next.len_utf8()]),
            };
            let last = number + if self.is_one_line { 0 } else { old.matches('\n').count() };
            for c in new.chars() {
                match c {
                    '\n' => {
                        number = last.min(number + 1);
                        lines.push((number, String::new()));
                    }
                    _ => lines.last_mut().expect("there is always a line").1.push(c),
                }
            }
            (number, rest) = (last, &rest[old.len()..]);
        }
        Ok(lines)
    }
}
