//! A small file that users write. Every fault in one is reported with its line.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::error::{Error, Result, ensure};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TextFile {
    /// For messages. JSON holds only text, which a path need not be.
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    pub text: String,
}

fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl TextFile {
    /// `kind` says what the file is, for the message if it is too long.
    pub fn read(path: &Path, kind: &str) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(Error::io(path))?;
        let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        let mut bytes = Vec::new();
        decoder.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "{}: {kind} may be at most 1 MiB", path.display());
        Ok(Self { path: path.to_owned(), text: String::from_utf8_lossy(&bytes).into_owned() })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn line_of(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
    }

    /// `file:line`.
    pub fn place_of(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line_of(offset))
    }

    pub fn at(&self, offset: usize, cause: impl ToString) -> Error {
        let (path, line) = (self.path.clone(), self.line_of(offset));
        Error::AtLine { path, line, cause: cause.to_string() }
    }

    /// Reads one of the file's values. A fault that names no line of its own gets the value's.
    pub fn with<R, V>(&self, raw: &Spanned<R>, read: impl FnOnce(&R) -> Result<V>) -> Result<V> {
        read(raw.get_ref()).map_err(|error| match error {
            Error::AtLine { .. } => error,
            _ => self.at(raw.span().start, error),
        })
    }

    /// As [`with`](Self::with), for a key that may be left out.
    pub fn optional<R, V>(
        &self,
        key: &Option<Spanned<R>>,
        read: impl FnOnce(&R) -> Result<V>,
    ) -> Result<Option<V>> {
        key.as_ref().map(|key| self.with(key, read)).transpose()
    }

    pub fn toml<V: serde::de::DeserializeOwned>(&self) -> Result<V> {
        toml::from_str(&self.text).map_err(|error| {
            let cause = error.message().replace("a sequence", "a list in [brackets]");
            self.at(error.span().unwrap_or_default().start, cause.replace("field `", "key `"))
        })
    }
}

/// A table whose keys are the user's own.
pub(crate) type Table = std::collections::BTreeMap<Spanned<String>, toml::Value>;

pub(crate) fn in_written_order(table: &Table) -> Vec<(&Spanned<String>, &toml::Value)> {
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// The items of a list, or a lone value as a list of one.
pub(crate) fn one_or_many(value: &toml::Value) -> &[toml::Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// One string, or a list of them.
pub(crate) fn strings(value: &toml::Value) -> Result<Vec<&str>> {
    let wrong = || Error::Invalid("expected text in quotes, or a list of such texts".into());
    one_or_many(value).iter().map(|item| item.as_str().ok_or_else(wrong)).collect()
}
