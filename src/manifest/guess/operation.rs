//! Which operation a shader seems to compute, and a starting `[[op]]` where it is a new one.

use std::fmt::Write;

use naga::{Handle, Scalar, ScalarKind, Type, TypeInner};

use super::likeness::words;
use super::quoted;
use crate::error::{Error, Result, ensure};
use crate::formula::{BLANK, check_plain_name, is_name_part};
use crate::manifest::reflect::{Source, Variable, is_padding};
use crate::op::declare_all;
use crate::spec::Op;
use crate::text_file::TextFile;

/// Beside an operation's name, these make it another operation.
const QUALIFIERS: [&str; 7] = ["log", "inclusive", "batched", "masked", "backward", "bwd", "grad"];

/// How long a name of `op` is among the words of `theirs`, or 0 if there is none.
pub(super) fn mention(op: Op, theirs: &str) -> usize {
    let words = words(theirs);
    let runs = (1..=words.len()).flat_map(|len| words.windows(len)).map(<[String]>::concat);
    let ours = [op.name()].into_iter().chain(op.hints().aliases.split(' '));
    let ours: Vec<String> = ours.map(|name| name.replace('_', "")).collect();
    runs.filter(|run| ours.contains(run)).map(|run| run.len()).max().unwrap_or(0)
}

/// By the first of these lists of names that speaks of a built-in operation.
pub(super) fn recognise(clues: [&[&str]; 2]) -> Result<Option<Op>> {
    let best = |name: &&str| {
        let is_plain = words(name).iter().all(|word| !QUALIFIERS.contains(&word.as_str()));
        Op::built_in()
            .filter(|op| is_plain && mention(*op, name) > 0)
            .max_by_key(|op| mention(*op, name))
    };
    let mut each = clues.into_iter().map(|names| Vec::from_iter(names.iter().filter_map(best)));
    let mut ops = each.find(|ops| !ops.is_empty()).unwrap_or_default();
    ops.sort();
    ops.dedup();
    let names = Vec::from_iter(ops.iter().map(|op| op.name())).join(", ");
    ensure!(ops.len() < 2, "this shader seems to compute {names}: choose one with --op");
    Ok(ops.pop())
}

/// As near to `name` as the names in a manifest can be.
pub(super) fn plain(name: &str) -> String {
    let name = name.replace(|c| !is_name_part(c) || c == '.', "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("my_{name}") }
}

#[derive(Default)]
struct Draft {
    sizes: Vec<String>,
    parameters: Vec<String>,
    /// Each with the type of its elements in the reference.
    inputs: Vec<(String, &'static str)>,
    outputs: Vec<(String, &'static str)>,
}

/// Makes the operation known, and returns it with its text.
pub(super) fn declare(name: &str, source: &Source, entries: &[&str]) -> Result<(Op, String)> {
    check_plain_name(name, "an operation")?;
    let mut draft = Draft::default();
    let mut variables: Vec<_> = entries.iter().flat_map(|entry| source.variables(entry)).collect();
    variables.retain(|variable| !variable.uses.is_empty());
    variables.sort_by_key(|variable| !variable.is_written());
    let is_array = |it: &&Variable<'_>| it.is_written() || source.elements(it.ty).has_open_length;
    let (arrays, numbers): (Vec<_>, Vec<_>) = variables.iter().partition(is_array);
    arrays.into_iter().for_each(|variable| draft.add_array(source, variable));
    numbers.into_iter().for_each(|it| draft.add_numbers(source, it.name, it.ty));
    let required: Vec<_> = entries.iter().flat_map(|it| source.required_overrides(it)).collect();
    for (_, one) in source.program.module.overrides.iter() {
        let name = one.name.iter().filter(|name| required.contains(name));
        name.for_each(|name| draft.add_numbers(source, name, one.ty));
    }
    ensure!(!draft.outputs.is_empty(), "this shader writes no buffer, so it has no output");
    if draft.sizes.is_empty() {
        draft.sizes.extend(draft.unused("count"));
    }
    let text = draft.text(name);
    let file = TextFile { path: "the new [[op]]".into(), text: text.replace(BLANK, "1") };
    declare_all(&file, &mut |name| Err(Error::Invalid(format!("there is no `{name}`"))))?;
    Ok((name.parse()?, text))
}

impl Draft {
    fn unused(&self, name: &str) -> Option<String> {
        let arrays = self.inputs.iter().chain(&self.outputs).map(|(name, _)| name);
        let mut taken = arrays.chain(&self.sizes).chain(&self.parameters);
        Some(plain(name)).filter(|name| taken.all(|other| other != name))
    }

    fn add_array(&mut self, source: &Source, variable: &Variable<'_>) {
        let element = match source.elements(variable.ty).scalar {
            Some(Scalar::U32) => "u32",
            Some(Scalar::I32) => "i32",
            _ => "f32",
        };
        let array = self.unused(variable.name).map(|name| (name, element));
        if variable.is_written() { &mut self.outputs } else { &mut self.inputs }.extend(array);
    }

    fn add_numbers(&mut self, source: &Source, name: &str, ty: Handle<Type>) {
        match source.inner(ty) {
            TypeInner::Scalar(scalar) if !is_padding(name) => {
                let (name, is_real) = (self.unused(name), scalar.kind == ScalarKind::Float);
                if is_real { &mut self.parameters } else { &mut self.sizes }.extend(name);
            }
            TypeInner::Struct { members, .. } => {
                for member in members {
                    self.add_numbers(source, member.name.as_deref().unwrap_or("_"), member.ty);
                }
            }
            _ => {}
        }
    }

    fn text(&self, name: &str) -> String {
        let Self { sizes, parameters, inputs, outputs } = self;
        let table = |names: Vec<&String>, value: &str| {
            let pairs = names.into_iter().map(|name| format!("{name} = {value}"));
            format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
        };
        let shape = match sizes.len() {
            1 | 2 => Vec::from_iter(sizes.iter().map(|size| quoted(size))).join(", "),
            _ => quoted(BLANK),
        };
        let shapes = |arrays: &[(String, &str)]| {
            table(arrays.iter().map(|(name, _)| name).collect(), &format!("[{shape}]"))
        };
        let listed = match sizes.len() {
            1 => "[1, 3, 100, 5000]",
            2 => "[1, 3, 70, 300]",
            _ => "[1, 3, 20]",
        };
        let mut text = format!("\n[[op]]\nname = \"{name}\"\n");
        _ = writeln!(text, "sizes = {}  # guess", table(sizes.iter().collect(), listed));
        if !parameters.is_empty() {
            let parameters = table(parameters.iter().collect(), "[0.5, 2.0]");
            _ = writeln!(text, "parameters = {parameters}  # guess");
        }
        _ = writeln!(text, "inputs = {}  # guess: each array's shape", shapes(inputs));
        _ = writeln!(text, "outputs = {}  # guess", shapes(outputs));
        text += "\n[op.reference]\nwgsl = \"\"\"\n";
        for (names, ty) in [(sizes, "u32"), (parameters, "f32")] {
            names.iter().for_each(|name| _ = writeln!(text, "override {name}: {ty};"));
        }
        for (at, (name, element)) in inputs.iter().chain(outputs).enumerate() {
            let space = if at < inputs.len() { "storage" } else { "storage, read_write" };
            _ = writeln!(text, "@group(0) @binding({at}) var<{space}> {name}: array<{element}>;");
        }
        text + "\n@compute @workgroup_size(1)\nfn main() {\n    // Fill this in: plain loops that write every element of each output.\n}\n\"\"\"\n"
    }
}
