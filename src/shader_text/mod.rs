//! From a shader as its author keeps it to one text of WGSL, in which each line can be traced to its
//! file. docs/shaders.md gives the rules.
//!
//! No crate does this job. naga_oil and wesl have languages of their own and print the shader anew,
//! which loses its lines, and the C-like preprocessors lack either `#include` or `#if`.

mod condition;
mod directives;
mod macros;
mod piece;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) use piece::{Piece, with_lf};

use self::directives::Preprocessor;
use self::macros::{Comments, tokens};
use crate::error::{Error, Result};
use crate::source_map::{Place, SourceMap};
use crate::text_file::TextFile;

/// Gets a file by the name that a manifest or an `#include` gives it.
pub(crate) type Find<'a> = &'a mut dyn FnMut(&str) -> Result<TextFile>;

/// What a host program does to a shader's text before it compiles it.
#[derive(Default)]
pub(crate) struct Edits {
    /// Text, and what takes its place.
    pub replacements: BTreeMap<String, String>,
    /// `None` leaves a name undefined.
    pub defines: BTreeMap<String, Option<String>>,
}

#[derive(Clone)]
pub(crate) struct ShaderText {
    /// Those that were named, without any that they include. There is at least one.
    pub files: Vec<String>,
    /// A `// #line` comment stands wherever a line does not follow the one before it in its file.
    pub wgsl: Arc<str>,
}

impl ShaderText {
    /// Joins `prelude` and `pieces` in order.
    ///
    /// # Errors
    /// Besides a fault in a directive, an edit that changes nothing, since it is likely misspelt.
    pub fn assemble(
        prelude: Option<Piece>,
        pieces: Vec<Piece>,
        edits: &Edits,
        find: Find<'_>,
    ) -> Result<Self> {
        let files = pieces.iter().map(|piece| piece.path.display().to_string()).collect();
        let mut preprocessor = Preprocessor::new(edits, find);
        prelude.iter().try_for_each(|piece| preprocessor.add(piece))?;
        let prelude = preprocessor.take_text();
        pieces.iter().try_for_each(|piece| preprocessor.add(piece))?;
        let mut parts = [prelude, preprocessor.finish()?];
        // WGSL wants these before any declaration, and takes declarations in any order.
        if !begins_with_a_directive(&parts[0]) && begins_with_a_directive(&parts[1]) {
            parts.reverse();
        }
        Ok(Self { files, wgsl: parts.concat().into() })
    }

    /// One file, with whatever it includes from beside it.
    pub fn of(file: TextFile) -> Result<Self> {
        let folder = file.folder().to_owned();
        let mut find = |name: &str| TextFile::read(&folder.join(name), "a shader");
        let name = file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self::assemble(None, vec![Piece::whole(&name, file)], &Edits::default(), &mut find)
    }

    pub fn place(&self, offset: usize) -> Place {
        // An error with no place of its own is given the first line of the first file.
        let offset = offset.max(self.wgsl.find('\n').map_or(0, |end| end + 1));
        // One at the very end belongs to the last line.
        let offset = offset.min(self.wgsl.len() - 1);
        SourceMap::new("shader", &self.wgsl).place((offset..offset).into())
    }

    pub fn at(&self, offset: usize, cause: String) -> Error {
        let Place { file, line, .. } = self.place(offset);
        Error::AtLine { path: Path::new(&*file).into(), line: line as usize, cause }
    }
}

fn begins_with_a_directive(wgsl: &str) -> bool {
    let mut comments = Comments::default();
    let stretches = wgsl.lines().flat_map(|line| comments.split(line));
    let mut words = stretches.filter(|(_, is_code)| *is_code).flat_map(|(code, _)| tokens(code));
    matches!(words.find(|word| !word.trim().is_empty()), Some("enable" | "requires" | "diagnostic"))
}
