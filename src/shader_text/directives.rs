//! Carries out the lines that begin with `#`, and writes the others with their places.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::macros::{Budget, Comments, Macros, is_word_part, tokens};
use super::piece::{Line, Piece};
use super::{Edits, Find, condition};
use crate::error::{Error, Result, ensure};
use crate::spec::unknown;

const DIRECTIVES: [&str; 12] = [
    "include", "import", "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif",
    "error", "pragma",
];
const MAX_INCLUDE_DEPTH: usize = 50;
/// What opening a file counts as, so that many small ones cannot take long.
const BYTES_PER_FILE: usize = 1 << 10;

/// An `#if` that has not met its `#endif`.
struct Branch {
    line: usize,
    is_active: bool,
    /// No later arm can be taken.
    is_settled: bool,
    has_else: bool,
}

fn is_active(branches: &[Branch]) -> bool {
    branches.last().is_none_or(|branch| branch.is_active)
}

pub(super) struct Preprocessor<'a> {
    edits: &'a Edits,
    find: Find<'a>,
    macros: Macros,
    budget: Budget,
    /// The edits that have met nothing yet.
    idle_replacements: BTreeSet<&'a str>,
    idle_defines: BTreeSet<&'a str>,
    /// By name: the files that have been brought in, and those of them that say `#pragma once`.
    included: HashSet<String>,
    once: HashSet<String>,
    depth: usize,
    wgsl: String,
    /// The file and line that the next line of `wgsl` is taken to be.
    expected: (PathBuf, usize),
}

impl<'a> Preprocessor<'a> {
    pub fn new(edits: &'a Edits, find: Find<'a>) -> Self {
        let defines = edits.defines.iter();
        let defined = defines.filter_map(|(name, text)| Some((name.clone(), text.clone()?)));
        Self {
            edits,
            find,
            macros: Macros(defined.collect()),
            budget: Budget::default(),
            idle_replacements: edits.replacements.keys().map(String::as_str).collect(),
            idle_defines: edits.defines.keys().map(String::as_str).collect(),
            included: HashSet::new(),
            once: HashSet::new(),
            depth: 0,
            wgsl: String::new(),
            expected: Default::default(),
        }
    }

    /// What has been written so far. Its macros stay defined.
    pub fn take_text(&mut self) -> String {
        self.expected = Default::default();
        std::mem::take(&mut self.wgsl)
    }

    pub fn finish(self) -> Result<String> {
        let idle = |kind, texts: &BTreeSet<&str>| {
            texts.first().map(|text| format!("`{kind}` has `{text}`, and the shader does not"))
        };
        let idle = idle("replace", &self.idle_replacements).or(idle("defines", &self.idle_defines));
        idle.map_or(Ok(self.wgsl), |cause| Err(Error::Invalid(cause)))
    }

    pub fn add(&mut self, piece: &Piece) -> Result<()> {
        self.budget.spend(piece.text.len() + BYTES_PER_FILE)?;
        self.included.insert(tidy(Path::new(&piece.name)));
        let lines = piece.lines(&self.edits.replacements, |old, new| {
            self.idle_replacements.remove(old);
            self.budget.spend(new.len())
        })?;
        if !self.idle_defines.is_empty() {
            let words = lines.iter().flat_map(|(_, line)| tokens(line));
            words.for_each(|word| _ = self.idle_defines.remove(word));
        }
        let (mut comments, mut branches) = (Comments::default(), Vec::<Branch>::new());
        let mut lines = lines.into_iter();
        while let Some((number, line)) = lines.next() {
            let outcome = if comments.depth == 0 && line.trim_start().starts_with('#') {
                let whole = continued(line, &mut lines);
                let stretches = comments.split(&whole).into_iter();
                let code: String =
                    stretches.map(|(it, code)| if code { it } else { " " }).collect();
                // The rest of a comment that opens on this line is still to be written.
                let opening = "/*".repeat(comments.depth);
                self.directive(piece, (number, code.trim()), &mut branches).and_then(|()| {
                    self.write(
                        piece,
                        number,
                        &[(if is_active(&branches) { &opening } else { "" }, false)],
                    )
                })
            } else {
                let stretches = comments.split(&line);
                self.write(piece, number, if is_active(&branches) { &stretches } else { &[] })
            };
            outcome.map_err(|error| piece.at(number, error))?;
        }
        let unclosed = || Error::Invalid("this has no `#endif`".into());
        branches.pop().map_or(Ok(()), |branch| Err(piece.at(branch.line, unclosed())))
    }

    fn write(&mut self, piece: &Piece, number: usize, stretches: &[(&str, bool)]) -> Result<()> {
        if self.expected.1 != number || self.expected.0 != piece.path {
            let path = piece.path.display().to_string().replace(char::is_whitespace, " ");
            self.budget.spend(path.len())?;
            _ = writeln!(self.wgsl, "// #line {number} \"{path}\"");
            self.expected.0.clone_from(&piece.path);
        }
        self.expected.1 = number + 1;
        for &(text, is_code) in stretches {
            match is_code {
                true => self.macros.expand(text, &mut self.wgsl, &mut self.budget)?,
                false => self.wgsl += text,
            }
        }
        self.wgsl.push('\n');
        Ok(())
    }

    fn directive(
        &mut self,
        piece: &Piece,
        (line, code): (usize, &str),
        branches: &mut Vec<Branch>,
    ) -> Result<()> {
        let is_active = is_active(branches);
        let (keyword, rest) = first_word(code[1..].trim_start());
        let (rest, stray) = (rest.trim(), || Error::Invalid(format!("`#{keyword}` has no `#if`")));
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let holds = is_active && self.holds(keyword, rest)?;
                let is_settled = holds || !is_active;
                branches.push(Branch { line, is_active: holds, is_settled, has_else: false });
            }
            "elif" | "else" => {
                let branch = branches.last_mut().ok_or_else(stray)?;
                ensure!(!branch.has_else, "`#{keyword}` follows an `#else`");
                let (test, subject) = match (keyword, first_word(rest)) {
                    ("elif", _) => ("if", rest),
                    (_, (test @ ("if" | "ifdef" | "ifndef"), subject)) => (test, subject.trim()),
                    _ => {
                        ensure!(rest.is_empty(), "`#else` is followed by `{rest}`");
                        branch.has_else = true;
                        ("if", "1")
                    }
                };
                branch.is_active = !branch.is_settled && self.holds(test, subject)?;
                branch.is_settled |= branch.is_active;
            }
            "endif" => _ = branches.pop().ok_or_else(stray)?,
            _ if !is_active => {}
            "include" | "import" => self.include(piece, rest, keyword == "import")?,
            "define" => self.define(rest)?,
            "undef" => _ = self.macros.0.remove(lone_name(rest)?),
            "pragma" => self.once.extend((rest == "once").then(|| tidy(Path::new(&piece.name)))),
            "error" => return Err(Error::Invalid(format!("the shader says `#error {rest}`"))),
            _ => return Err(unknown("directive", keyword, DIRECTIVES)),
        }
        Ok(())
    }

    fn holds(&mut self, test: &str, subject: &str) -> Result<bool> {
        match test {
            "if" => condition::holds(subject, &self.macros, &mut self.budget),
            _ => Ok(self.macros.0.contains_key(lone_name(subject)?) == (test == "ifdef")),
        }
    }

    /// The manifest's value wins, so that a `#define` in the shader is a default to tune from.
    fn define(&mut self, rest: &str) -> Result<()> {
        let (name, body) = first_word(rest);
        lone_name(name)?;
        ensure!(
            !body.starts_with('('),
            "`{name}` takes arguments, and only plain macros are expanded; make it a `fn`"
        );
        if !self.edits.defines.contains_key(name) {
            self.macros.0.insert(name.into(), body.trim().into());
        }
        Ok(())
    }

    fn include(&mut self, from: &Piece, written: &str, is_once: bool) -> Result<()> {
        let wanted = written.trim_end_matches(';').trim_matches(['"', '\'', '<', '>']);
        ensure!(!wanted.is_empty(), "expected the name of a file");
        ensure!(
            self.depth < MAX_INCLUDE_DEPTH,
            "includes go more than {MAX_INCLUDE_DEPTH} deep; does `{wanted}` include itself?"
        );
        let has_extension = Path::new(wanted).extension().is_some();
        let file = if has_extension { wanted.into() } else { format!("{wanted}.wgsl") };
        let beside = Path::new(&from.name).parent().unwrap_or(Path::new("")).join(&file);
        for name in [tidy(&beside), tidy(Path::new(&file))] {
            if self.once.contains(&name) || (is_once && self.included.contains(&name)) {
                return Ok(());
            }
            match (self.find)(&name) {
                Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => {}
                found => {
                    self.depth += 1;
                    self.add(&Piece::whole(&name, found?))?;
                    self.depth -= 1;
                    return Ok(());
                }
            }
        }
        Err(Error::Invalid(format!(
            "there is no `{file}` beside this file or in the shaders' folder"
        )))
    }
}

/// With each next line that a `\` at the end asks for.
fn continued(mut line: String, lines: &mut impl Iterator<Item = Line>) -> String {
    while let Some(len) = line.trim_end().strip_suffix('\\').map(str::len) {
        line.truncate(len);
        line.extend(lines.next().map(|(_, next)| next));
    }
    line
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word_part(c)).unwrap_or(text.len()))
}

fn lone_name(text: &str) -> Result<&str> {
    let is_name = text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_word_part);
    ensure!(is_name, "expected one name, and found `{text}`");
    Ok(text)
}

/// Without `.` and `..` where they can go, so that a file has one name.
fn tidy(path: &Path) -> String {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match (part, tidy.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
