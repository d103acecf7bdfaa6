//! A starting manifest, from a shader's declarations and the names that it uses.

use std::fmt::Write;
use std::path::Path;

use naga::{ArraySize, Handle, Scalar, ScalarKind, Type, TypeInner};
use toml::Value;

use super::formula::Kind;
use super::reflect::{Source, Variable, is_padding};
use super::vocabulary::{self, Content, Offer};
use crate::error::Result;
use crate::spec::Op;
use crate::text_file::TextFile;

/// Stands where nothing could be guessed. No formula holds it, so it cannot be run by mistake.
pub(super) const BLANK: &str = "?";

pub(crate) fn starting_manifest(shader: &Path, op: Op, entry: Option<&str>) -> Result<String> {
    let source = Source::compile(vec![TextFile::read(shader, "a shader")?])?;
    let entries = match (entry, source.entry_names()) {
        (None, all) if all.len() > 1 => {
            let fitting: Vec<&str> =
                all.iter().copied().filter(|name| name.contains(op.name())).collect();
            if fitting.is_empty() { all } else { fitting }
        }
        _ => vec![source.entry(entry)?],
    };
    let mut guesser =
        Guesser { source: &source, op, scratch: Vec::new(), is_f64: false, adds_atomically: false };
    let mut passes: Vec<String> =
        entries.iter().map(|entry| guesser.pass(shader, entry, entries.len())).collect();
    if op.has_sparse_result() && passes.len() > 1 {
        let counts = guesser
            .scratch
            .iter()
            .find(|name| is_row_counts(name))
            .map_or("c.row_ptr", String::as_str);
        passes.insert(1, format!("\n[[kernel.pass]]  # guess: the first pass counts each row's entries\nscan = {}\ninto = \"c.row_ptr\"\n", quoted(counts)));
    }

    let stem = shader.file_stem().unwrap_or_default().to_string_lossy();
    let name: String =
        stem.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let names = |names: Vec<&str>| names.join(", ");
    let mut text = format!(
        "# Check each line marked `guess`, and replace each \"{BLANK}\".\n# Shader paths are from the folder of this file.\n# Buffers: {}\n# Numbers: {}\n\n[[kernel]]\nname = \"{name}\"\nop = \"{op}\"\n",
        names(vocabulary::buffers(op).iter().map(|offer| offer.name).collect()),
        names(vocabulary::numbers(op).iter().map(|(name, _)| *name).collect()),
    );
    if guesser.adds_atomically {
        text += "zeroed = \"y\"  # guess: it is atomic\n";
    }
    if guesser.is_f64 {
        text += "dtype = \"f64\"\n";
    }
    if let Some(len) = loop_len(op).filter(|_| source.has_loop() && !source.shares_rows()) {
        _ = writeln!(
            text,
            "serial_loop_len = \"{len}\"  # guess: one thread walks a whole row; if not, remove this"
        );
    }
    if !guesser.scratch.is_empty() {
        text += "\n[kernel.scratch]  # elements in each\n";
    }
    for name in &guesser.scratch {
        let len = if op.has_sparse_result() && is_row_counts(name) {
            "\"a.rows\"  # guess".into()
        } else {
            quoted(BLANK)
        };
        _ = writeln!(text, "{} = {len}", key(name));
    }
    Ok(text + &passes.concat())
}

fn loop_len(op: Op) -> Option<&'static str> {
    match op {
        Op::Spmv | Op::Spmm => Some("a.max_row_len + 1"),
        Op::Dsmm => Some("s.max_col_len + 1"),
        Op::Spgeam => Some("a.max_row_len + b.max_row_len + 3"),
        _ => None,
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// WGSL names may hold letters that a bare TOML key may not.
fn key(name: &str) -> String {
    if name.is_ascii() { name.into() } else { quoted(name) }
}

/// `rowPtr` and `row_ptr` both give `row` and `ptr`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in "_".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some('_'));
        spaced.extend(c.to_lowercase());
    }
    spaced.split(['_', '.']).filter(|word| !word.is_empty()).map(String::from).collect()
}

fn is_row_counts(name: &str) -> bool {
    words(name).iter().any(|word| ["nnz", "count", "counts"].contains(&word.as_str()))
}

/// Words that shaders use for one of our names, or for its last part.
fn synonyms(op: Op, name: &str) -> &'static str {
    match (op, name) {
        (Op::Dsmm, "x") => "x a dense input lhs left",
        (_, "x") => "x b v vec vector dense input in",
        (_, "y" | "out") => "y c out output result counts samples",
        (Op::Spmv, "a.rows") | (Op::Spgeam, "a.rows") => "m n rows nrows height size",
        (Op::Spmv | Op::Spgeam, "a.cols") => "n k cols ncols columns width",
        (_, "a.rows") => "m rows nrows height",
        (_, "a.cols" | "s.rows") => "k inner",
        (Op::Dsmm, "n") => "m batch rows",
        (_, "n" | "b.cols" | "s.cols") => "n cols ncols columns width",
        (_, "a.nnz" | "s.nnz") => "nonzeros zeros entries",
        (_, "count") => "count numel n len length size total samples",
        (_, "categories") => "categories k",
        (_, "trials") => "trials n",
        (_, "first") => "first offset start",
        (_, "rate") => "rate lambda",
        (_, "lambda") => "lambda lam mean rate",
        (_, "shape") => "shape alpha k",
        (_, "p") => "p prob probability",
        _ if name.ends_with("_ptr") => {
            "ptr ptrs indptr rowptr colptr offsets offset pointers starts"
        }
        _ if name.ends_with("_idx") => "idx indices index ind colidx col cols columns",
        _ if name.ends_with("values") => "values vals val data entries",
        _ => "",
    }
}

/// How much a shader's name suggests one of ours. It is 0 for not at all.
fn likeness(op: Op, theirs: &str, ours: &str) -> usize {
    let (theirs, (owner, last)) = (words(theirs), ours.split_once('.').unwrap_or(("", ours)));
    let has = |word: &str| theirs.iter().any(|theirs| theirs == word);
    if theirs.join("_") == words(ours).join("_") {
        return 100;
    }
    let by_synonym =
        synonyms(op, ours).split(' ').filter(|word| has(word)).map(|word| 2 + word.len().min(2));
    let score = by_synonym.chain(has(last).then_some(3 + last.len().min(2))).max().unwrap_or(0);
    let names_owner = has(owner) || (owner == "c" && (has("out") || has("result")));
    score + 5 * usize::from(score > 0 && names_owner)
}

struct Guesser<'a> {
    source: &'a Source,
    op: Op,
    scratch: Vec<String>,
    is_f64: bool,
    adds_atomically: bool,
}

impl Guesser<'_> {
    fn pass(&mut self, shader: &Path, entry: &str, passes: usize) -> String {
        let mut variables = self.source.variables(entry);
        variables.retain(|variable| !variable.uses.is_empty());
        let buffers = self.buffers(&variables);
        let is_by_workgroup = self.op.is_sparse()
            && self.source.has_word("workgroup_id")
            && !self.source.has_word("global_invocation_id");
        let unit = if is_by_workgroup { "workgroups" } else { "threads" };
        let threads = match self.op {
            Op::Spmv if self.adds_atomically && !is_by_workgroup => "\"a.nnz\"",
            Op::Spmm | Op::Dsmm if self.source.workgroup_size(entry)[1] > 1 => {
                "[\"y.cols\", \"y.rows\"]"
            }
            Op::Spmm | Op::Dsmm => "\"y.rows * y.cols\"",
            op if op.is_sparse() => "\"a.rows\"",
            _ => "\"count\"",
        };
        let order =
            if threads.starts_with('[') { ": x runs along a row; if not, swap these" } else { "" };
        let doubt =
            if passes > 1 { "  # guess: every entry point is a pass, in this order" } else { "" };
        let mut text = format!(
            "\n[[kernel.pass]]\nshader = {}\nentry = {}{doubt}\n{unit} = {threads}  # guess{order}\n",
            quoted(&shader.to_string_lossy()),
            quoted(entry)
        );
        if !threads.starts_with('[') && self.source.has_word("num_workgroups") {
            text += "fold = true  # guess: the shader reads num_workgroups\n";
        }
        for name in self.source.required_overrides(entry) {
            _ = writeln!(
                text,
                "constants.{} = {}",
                key(&name),
                quoted(self.number(&name, ScalarKind::Uint, &mut Vec::new()))
            );
        }
        text += "\n[kernel.pass.bind]\n";
        let mut taken = Vec::new();
        for (variable, buffer) in variables.iter().zip(buffers) {
            let value = buffer.map_or_else(
                || self.numbers(variable.name, variable.ty, &mut taken),
                |name| quoted(&name),
            );
            _ = writeln!(
                text,
                "{} = {value}  # guess; {}",
                key(variable.name),
                self.source.type_name(variable.ty)
            );
        }
        text
    }

    /// The best matches by name go first, and the rest go by order and type.
    fn buffers(&mut self, variables: &[Variable<'_>]) -> Vec<Option<String>> {
        let fits = |variable: &Variable<'_>, offer: &Offer| {
            let elements = self.source.elements(variable.ty);
            let is_float = elements.scalar.is_some_and(|scalar| scalar.kind == ScalarKind::Float);
            let holds_it = match offer.content {
                Content::Indices => !is_float,
                Content::Scalars => is_float || (elements.is_atomic && offer.name == "y"),
                Content::Counts => true,
            };
            // A later pass reads the pointers that a scan wrote.
            let is_as_used = variable.is_written() == offer.is_output || offer.name == "c.row_ptr";
            elements.has_open_length && holds_it && is_as_used
        };
        let mut pairs = Vec::new();
        for (at, variable) in variables.iter().enumerate() {
            for offer in vocabulary::buffers(self.op).iter().filter(|offer| fits(variable, offer)) {
                let score = likeness(self.op, variable.name, offer.name);
                if score > 0 || !self.op.has_sparse_result() {
                    pairs.push((std::cmp::Reverse(score), at, offer.name));
                }
            }
        }
        pairs.sort_by_key(|(score, ..)| *score);
        let mut chosen: Vec<Option<String>> = vec![None; variables.len()];
        for (_, at, name) in pairs {
            if chosen[at].is_none() && !chosen.contains(&Some(name.into())) {
                self.is_f64 |= self.source.elements(variables[at].ty).scalar == Some(Scalar::F64);
                self.adds_atomically |=
                    name == "y" && self.source.elements(variables[at].ty).is_atomic;
                chosen[at] = Some(name.into());
            }
        }
        for (variable, choice) in
            variables.iter().zip(&mut chosen).filter(|(_, choice)| choice.is_none())
        {
            if variable.is_written() && !self.scratch.iter().any(|name| name == variable.name) {
                self.scratch.push(variable.name.into());
            }
            if self.scratch.iter().any(|name| name == variable.name) {
                *choice = Some(variable.name.into());
            } else if self.source.elements(variable.ty).has_open_length {
                *choice = Some(BLANK.into());
            }
        }
        chosen
    }

    fn numbers(&self, name: &str, ty: Handle<Type>, taken: &mut Vec<&'static str>) -> String {
        let blanks = |len: usize| format!("[{}]", vec![quoted(BLANK); len.min(16)].join(", "));
        match self.source.inner(ty) {
            TypeInner::Scalar(scalar) => quoted(self.number(name, scalar.kind, taken)),
            TypeInner::Vector { size, .. } => blanks(*size as usize),
            TypeInner::Array { size: ArraySize::Constant(len), .. } => blanks(len.get() as usize),
            TypeInner::Struct { members, .. } => {
                let named =
                    members.iter().filter_map(|member| Some((member.name.as_deref()?, member.ty)));
                let pairs: Vec<String> = (named.filter(|(name, _)| !is_padding(name)))
                    .map(|(name, ty)| format!("{} = {}", key(name), self.numbers(name, ty, taken)))
                    .collect();
                format!("{{ {} }}", pairs.join(", "))
            }
            _ => quoted(BLANK),
        }
    }

    fn number(
        &self,
        name: &str,
        scalar: ScalarKind,
        taken: &mut Vec<&'static str>,
    ) -> &'static str {
        let kind = if scalar == ScalarKind::Float { Kind::Real } else { Kind::Whole };
        let offered = vocabulary::numbers(self.op)
            .into_iter()
            .filter(|(ours, of)| *of == kind && !taken.contains(ours));
        // In BLAS's letters, which shaders follow, `n` is not the number of dense rows.
        let score = |ours: &str| match (self.op, name, ours) {
            (Op::Dsmm, "n", "n") => 0,
            _ => likeness(self.op, name, ours),
        };
        let best = offered
            .map(|(ours, _)| ours)
            .filter(|ours| score(ours) > 0)
            .min_by_key(|ours| std::cmp::Reverse(score(ours)));
        taken.extend(best);
        best.unwrap_or(BLANK)
    }
}
