//! A starting manifest, from a shader's declarations and the names that it uses.

mod format;
mod likeness;
mod operation;
mod usage;

use std::fmt::Write;
use std::path::Path;

use naga::valid::GlobalUse;
use naga::{ArraySize, BuiltIn, Handle, Scalar, ScalarKind, Type, TypeInner};
use toml::Value;

use self::format::Format;
use self::likeness::{crosses_axes, is_coordinates, is_row_counts, likeness};
use self::usage::Usage;
use super::formats::{self, ROW_IDX};
use super::reflect::{Source, Variable, is_padding};
use crate::error::{Error, Result};
use crate::formula::BLANK;
use crate::op::{Content, Offer, ResultKind};
use crate::shader_text::ShaderText;
use crate::spec::{Dtype, Op};
use crate::text_file::TextFile;

/// An `op` that is not built in is declared in it. With none, the shader's names say which it is.
pub(crate) fn starting_manifest(
    shader: &Path,
    op: Option<&str>,
    entry: Option<&str>,
) -> Result<String> {
    let source = ShaderText::of(TextFile::read(shader, "a shader")?).and_then(Source::compile).map_err(|error| {
        Error::Invalid(format!("{error}\nIf this is a template, give `init` a filled-in copy. The manifest can then name the original, with `defines`, `replace` or `prelude`."))
    })?;
    let stem = shader.file_stem().unwrap_or_default().to_string_lossy();
    let mut entries = match (entry, source.entry_names()) {
        (None, all) if all.len() > 1 => all,
        _ => vec![source.entry(entry)?],
    };
    let (doubt, op_doubt) = (
        if entries.len() > 1 {
            "  # guess: which entry points are passes, and their order"
        } else {
            ""
        },
        if op.is_none() {
            "  # guess: by the shader's names; --op gives another, or a new one"
        } else {
            ""
        },
    );
    let built_in = match op {
        Some(name) => name.parse().ok(),
        None => operation::recognise([&entries, &[&stem]])?,
    };
    let op_name = op.map_or_else(
        || operation::plain(entry.filter(|it| *it != "main").unwrap_or(&stem)),
        |name| name.trim().into(),
    );
    let is_its = |name: &&str| match built_in {
        Some(op) => name.contains(op.name()) || operation::mention(op, name) > 0,
        None => name.contains(&op_name),
    };
    if entries.iter().any(is_its) {
        entries.retain(is_its);
    }
    let (op, declaration) = match built_in {
        Some(op) => (op, String::new()),
        None => operation::declare(&op_name, &source, &entries)?,
    };
    let globals = source.program.module.global_variables.iter();
    let declared = globals.filter_map(|(_, global)| global.name.as_deref());
    let format = Format::named_in(declared.chain(entries.iter().copied()).chain([&*stem]))
        .filter(|_| formats::are_offered(op));
    let mut guesser = Guesser {
        format,
        source: &source,
        op,
        scratch: Vec::new(),
        dtype: op.usual_dtype(),
        atomic_output: None,
        bound: Vec::new(),
        reads_output: false,
    };
    let usages: Vec<_> = entries.iter().map(|entry| Usage::of(&source.program, entry)).collect();
    // With `/`, a manifest that was made on Windows works elsewhere too.
    let path = quoted(&shader.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    let pass = |(entry, usage): (&&str, &Usage<'_>)| {
        let rest = guesser.pass(entry, usage);
        format!("\n[[kernel.pass]]\nshader = {path}\nentry = {}{doubt}\n{rest}", quoted(entry))
    };
    let mut passes: Vec<String> = entries.iter().zip(&usages).map(pass).collect();
    if op.has_sparse_result() && passes.len() > 1 {
        let counts = guesser
            .scratch
            .iter()
            .find(|name| is_row_counts(name))
            .map_or("c.row_ptr", String::as_str);
        passes.insert(1, format!("\n[[kernel.pass]]  # guess: the first pass counts each row's entries\nscan = {}  # guess\ninto = \"c.row_ptr\"  # guess\n", quoted(counts)));
    }

    let name: String =
        stem.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let names = |names: Vec<&str>| names.join(", ");
    let mut text = format!(
        "# Check each line marked `guess`, and replace each \"{BLANK}\".\n# Shader paths are from the folder of this file.\n# Buffers: {}\n# Numbers: {}\n{declaration}\n[[kernel]]\nname = \"{name}\"\nop = \"{op}\"{op_doubt}\n",
        names(
            op.vocabulary().buffers().chain(formats::offers(op)).map(|offer| offer.name).collect()
        ),
        names(op.vocabulary().numbers().chain(formats::number_names(op)).collect()),
    );
    match format {
        Some(Format::Ell) => {
            text += "padding = -1  # guess: the index in an empty slot; remove this if any column will do\n"
        }
        Some(Format::Bsr) => _ = writeln!(text, "block_size = \"{BLANK}\"  # guess: it takes BSR"),
        None => {}
    }
    if let Some(output) = guesser.atomic_output {
        _ = writeln!(text, "zeroed = \"{output}\"  # guess: it is atomic");
    }
    if let ([(input, _)], [(output, _)]) =
        (&op.vocabulary().inputs[..], &op.vocabulary().outputs[..])
        && op.is_declared()
        && guesser.reads_output
        && !guesser.bound.contains(input)
    {
        _ = writeln!(text, "starts_as = {{ {output} = \"{input}\" }}  # guess: it works in place");
    }
    if guesser.dtype != op.usual_dtype() {
        _ = writeln!(text, "dtype = \"{0}\"  # guess: it binds an array of {0}", guesser.dtype);
    }
    if guesser.dtype == Dtype::F16 {
        _ = writeln!(
            text,
            "sums_in = \"{BLANK}\"  # f16 or f32: the type of its products and sums"
        );
    }
    if let Some(len) =
        op.hints().serial_loop_len.filter(|_| usages.iter().any(|usage| usage.has_loop))
    {
        text += &match usages.iter().any(Usage::shares_rows) {
            true => "# guess: threads share each row, so none reaches a driver's loop cap\n".into(),
            false => format!(
                "serial_loop_len = \"{len}\"  # guess: one thread walks a whole row; if not, remove this\n"
            ),
        };
    }
    if !guesser.scratch.is_empty() {
        text += "\n[kernel.scratch]  # elements in each\n";
    }
    for name in &guesser.scratch {
        let len = match op.descriptor().result {
            ResultKind::Sparse { rows, .. } if is_row_counts(name) => rows,
            ResultKind::Sparse { .. } | ResultKind::Dense | ResultKind::Draws => BLANK,
        };
        _ = writeln!(text, "{} = {}  # guess", key(name), quoted(len));
    }
    Ok(text + &passes.concat())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// WGSL names may hold letters that a bare TOML key may not.
fn key(name: &str) -> String {
    if name.is_ascii() { name.into() } else { quoted(name) }
}

struct Guesser<'a> {
    source: &'a Source,
    op: Op,
    format: Option<Format>,
    scratch: Vec<String>,
    dtype: Dtype,
    atomic_output: Option<&'static str>,
    /// The operation's buffers that some pass gets.
    bound: Vec<&'static str>,
    reads_output: bool,
}

impl Guesser<'_> {
    /// What follows a pass's `entry`.
    fn pass(&mut self, entry: &str, usage: &Usage<'_>) -> String {
        let mut variables = self.source.variables(entry);
        variables.retain(|variable| !variable.uses.is_empty());
        let buffers = self.buffers(&variables, usage);
        let hints = self.op.hints();
        let is_by_workgroup = (self.op.is_sparse() || hints.may_count_workgroups)
            && usage.reads(BuiltIn::WorkGroupId)
            && !usage.reads(BuiltIn::GlobalInvocationId);
        let unit = if is_by_workgroup { "workgroups" } else { "threads" };
        let is_by_entry = self.atomic_output.is_some() || buffers.contains(&Some(ROW_IDX.into()));
        let if_atomic = hints.threads_if_atomic.filter(|_| is_by_entry && !is_by_workgroup);
        let threads = match hints.threads_in_plane {
            Some([x, y]) if self.source.workgroup_size(entry)[1] > 1 => {
                format!("[{}, {}]", quoted(x), quoted(y))
            }
            Some(_) | None => quoted(if_atomic.unwrap_or(hints.threads)),
        };
        let order =
            if threads.starts_with('[') { ": x runs along a row; if not, swap these" } else { "" };
        let mut text = format!("{unit} = {threads}  # guess{order}\n");
        if !threads.starts_with('[') && usage.reads(BuiltIn::NumWorkGroups) {
            text += "fold = true  # guess: the shader reads num_workgroups\n";
        }
        let required = self.source.required_overrides(entry);
        for (_, one) in self.source.program.module.overrides.iter() {
            let Some(name) = one.name.as_ref().filter(|name| required.contains(name)) else {
                continue;
            };
            let (value, ty) =
                (self.numbers(name, one.ty, &mut Vec::new()), self.source.type_name(one.ty));
            _ = writeln!(text, "constants.{} = {value}  # guess; {ty}", key(name));
        }
        text += "\n[kernel.pass.bind]\n";
        let mut taken = Vec::new();
        for (variable, buffer) in variables.iter().zip(buffers) {
            let note =
                match buffer.as_deref() == Some(BLANK) && self.is_coordinates(variable, usage) {
                    true => ". It looks like a COO index, and only compressed pointers are offered",
                    false => "",
                };
            let value = buffer.map_or_else(
                || self.numbers(variable.name, variable.ty, &mut taken),
                |name| quoted(&name),
            );
            _ = writeln!(
                text,
                "{} = {value}  # guess; {}{note}",
                key(variable.name),
                self.source.type_name(variable.ty)
            );
        }
        text
    }

    fn is_coordinates(&self, variable: &Variable<'_>, usage: &Usage<'_>) -> bool {
        !variable.is_written()
            && is_coordinates(self.op, variable.name, usage.times_indexed(variable.name))
    }

    /// The best matches by name go first, and the rest go by order and type.
    fn buffers(&mut self, variables: &[Variable<'_>], usage: &Usage<'_>) -> Vec<Option<String>> {
        let fits = |variable: &Variable<'_>, offer: &Offer| {
            let elements = self.source.elements(variable.ty);
            let is_float = elements.scalar.is_some_and(|scalar| scalar.kind == ScalarKind::Float);
            let holds_it = match offer.content {
                Content::Indices => {
                    !is_float
                        && !crosses_axes(variable.name, offer.name)
                        && !self.is_coordinates(variable, usage)
                }
                Content::Scalars => {
                    is_float
                        || (elements.is_atomic && offer.name == "y")
                        || self.op.check_dtype(Dtype::U32).is_ok()
                }
                Content::Counts => true,
            };
            // A later pass reads the pointers that a scan wrote.
            let is_as_used = variable.is_written() == offer.is_output || offer.name == "c.row_ptr";
            let is_array = elements.has_open_length || (self.op.is_declared() && offer.is_output);
            is_array && holds_it && is_as_used
        };
        let mut pairs = Vec::new();
        for (at, variable) in variables.iter().enumerate() {
            for offer in self.op.vocabulary().buffers().filter(|offer| fits(variable, offer)) {
                let score = likeness(self.op, variable.name, offer.name);
                let name = self.format.map_or(Some(offer.name), |format| format.buffer(offer.name));
                if let Some(name) = name.filter(|_| score > 0 || !self.op.has_sparse_result()) {
                    pairs.push((std::cmp::Reverse(score), at, Offer { name, ..offer }));
                }
            }
        }
        pairs.sort_by_key(|(score, ..)| *score);
        let mut chosen: Vec<Option<String>> = vec![None; variables.len()];
        for (_, at, Offer { name, content, is_output }) in pairs {
            if chosen[at].is_none() && !chosen.contains(&Some(name.into())) {
                let elements = self.source.elements(variables[at].ty);
                self.dtype = match elements.scalar {
                    Some(Scalar::F64) => Dtype::F64,
                    Some(Scalar::F16) => Dtype::F16,
                    Some(Scalar::U32) if content == Content::Scalars && !elements.is_atomic => {
                        Dtype::U32
                    }
                    _ => self.dtype,
                };
                if elements.is_atomic && is_output && (name == "y" || self.op.is_declared()) {
                    self.atomic_output = Some(name);
                }
                self.reads_output |= is_output && variables[at].uses.contains(GlobalUse::READ);
                self.bound.push(name);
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
                let is_coo = formats::are_offered(self.op) && self.is_coordinates(variable, usage);
                *choice = Some(if is_coo { ROW_IDX } else { BLANK }.into());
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
        if let Some(ours) = self.format.and_then(|format| format.number(name)) {
            return ours;
        }
        let vocabulary = self.op.vocabulary();
        let offered =
            if scalar == ScalarKind::Float { &vocabulary.real } else { &vocabulary.whole };
        let is_misleading = |ours: &str| ours == name && self.op.hints().false_friend == Some(ours);
        let score =
            |ours: &str| if is_misleading(ours) { 0 } else { likeness(self.op, name, ours) };
        let best = (offered.iter().copied())
            .filter(|ours| !taken.contains(ours) && score(ours) > 0)
            .min_by_key(|ours| std::cmp::Reverse(score(ours)));
        taken.extend(best);
        best.unwrap_or(BLANK)
    }
}
