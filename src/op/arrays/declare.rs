//! The table of the operations that are data: those in ops/, and those that manifests have declared.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Mutex, MutexGuard, PoisonError};

use toml::Spanned;

use super::definition::{Array, Definition};
use super::input::ArrayInput;
use super::raw::{RawHints, RawOp, RawOps};
use crate::error::{Error, Result, ensure};
use crate::formula::check_plain_name;
use crate::op::descriptor::{Descriptor, Inputs, ResultKind};
use crate::op::hints::{Hints, OUTPUT};
use crate::op::vocabulary::{Content, DenseNames, Vocabulary};
use crate::scalar::Scalar;
use crate::shader_text::Find;
use crate::spec::{Op, built_in_definition, intern};
use crate::text_file::TextFile;

/// An operation's definition, with the inputs that it names one by one.
pub(crate) struct Declaration {
    pub definition: &'static Definition,
    pub cases: Vec<ArrayInput>,
    pub timed: Vec<ArrayInput>,
    pub large_timed: Vec<ArrayInput>,
    /// What tells it from another of the same name.
    texts: Vec<String>,
}

/// Entries last as long as the process, as the descriptors of the other operations do.
fn table() -> MutexGuard<'static, BTreeMap<Op, &'static Descriptor>> {
    static TABLE: Mutex<BTreeMap<Op, &Descriptor>> = Mutex::new(BTreeMap::new());
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` for a name that is known only from stored results.
pub(in crate::op) fn descriptor_of(op: Op) -> Option<&'static Descriptor> {
    let text = built_in_definition(op.name());
    let read = |text: &str| {
        let file = TextFile { path: format!("ops/{op}.toml").into(), text: text.into() };
        let mut find = |name: &str| Err(Error::Invalid(format!("`{name}` is not built in")));
        let read = file.toml().and_then(|raw: RawOps| describe(op, &file, &raw.op[0], &mut find));
        read.unwrap_or_else(|error| panic!("{error}"))
    };
    match table().entry(op) {
        Entry::Occupied(known) => Some(known.get()),
        Entry::Vacant(slot) => Some(slot.insert(read(text?))),
    }
}

/// Makes each `[[op]]` of a manifest known to this process. `find` gets their references.
pub(crate) fn declare_all(file: &TextFile, find: Find<'_>) -> Result<()> {
    for raw in &file.toml::<RawOps>()?.op {
        let name = &raw.get_ref().name;
        let op = file.with(name, |name| {
            check_plain_name(name, "an operation")?;
            ensure!(
                !Op::is_built_in(name),
                "`{name}` is built in: remove this [[op]] to use that one, or rename it"
            );
            Ok(Op::named(name))
        })?;
        let descriptor = describe(op, file, raw, find)?;
        let [first, this] = [*table().entry(op).or_insert(descriptor), descriptor]
            .map(|descriptor| descriptor.declaration().expect("this table has no others"));
        if first.texts != this.texts {
            let cause =
                format!("another operation is called `{op}`, at {}", first.definition.place);
            return Err(file.at(name.span().start, cause));
        }
        op.make_known();
    }
    Ok(())
}

fn describe(
    op: Op,
    file: &TextFile,
    raw: &Spanned<RawOp>,
    find: Find<'_>,
) -> Result<&'static Descriptor> {
    let (start, raw) = (raw.span().start, raw.get_ref());
    // A table's span is only that of its header.
    let own = &file.text[start..];
    let end = ["[[op]]", "[[kernel]]"].iter().filter_map(|next| own[1..].find(next)).min();
    let mut texts = vec![own[..end.unwrap_or(own.len())].split_whitespace().collect()];
    let mut noting = |name: &str| find(name).inspect(|found| texts.push(found.text.clone()));
    let definition: &Definition = Box::leak(Definition::read(op, file, raw, &mut noting)?.into());
    let inputs = |specs: &[Spanned<String>]| -> Result<Vec<_>> {
        specs
            .iter()
            .map(|spec| file.with(spec, |spec| ArrayInput::read(definition, spec)))
            .collect()
    };
    let (cases, timed, large_timed) =
        (inputs(&raw.cases)?, inputs(&raw.timed)?, inputs(&raw.large_timed)?);
    Ok(Box::leak(Box::new(Descriptor {
        op,
        inputs: Inputs::Arrays(Declaration { definition, cases, timed, large_timed, texts }),
        result: ResultKind::Dense,
        vocabulary: vocabulary(definition),
        hints: hints(definition, &raw.hints),
    })))
}

impl Array {
    /// The name of one of its numbers, such as `x.len`.
    pub(super) fn number(&self, part: &str) -> &'static str {
        intern(&format!("{}.{part}", self.name))
    }

    /// One of more than two dimensions is bound as a vector.
    pub(super) fn extent_names(&self) -> Vec<&'static str> {
        let parts: &[&str] = if self.shape.len() == 2 { &["rows", "cols"] } else { &["len"] };
        parts.iter().map(|part| self.number(part)).collect()
    }
}

fn vocabulary(definition: &Definition) -> Vocabulary {
    let buffer =
        |array: &Array| (array.name, array.integer.map_or(Content::Scalars, |_| Content::Indices));
    let dense = |array: &Array| DenseNames {
        name: array.name,
        extents: array.extent_names().leak(),
        ld: array.number("ld"),
    };
    let of_arrays = definition.arrays().flat_map(|array| {
        let mut names = [vec![array.number("len")], array.extent_names()].concat();
        names.dedup();
        names
    });
    Vocabulary {
        inputs: definition.inputs.iter().map(buffer).collect(),
        outputs: definition.outputs.iter().map(buffer).collect(),
        dense: definition.arrays().map(dense).collect(),
        whole: definition.sizes.iter().map(|size| size.name).chain(of_arrays).collect(),
        real: definition.parameters.iter().map(|parameter| parameter.name).collect(),
        assumptions: definition
            .parameters
            .iter()
            .map(|it| (it.name, (it.values[0] as f32).as_typed()))
            .collect(),
        essentials: Vec::new(),
    }
}

fn hints(definition: &Definition, raw: &RawHints) -> Hints {
    let given = raw.synonyms.iter().map(|(name, words)| (intern(name), intern(words)));
    let output = &definition.outputs[0];
    let input = definition.inputs.first().map(|input| (input.name, "x a in input src source data"));
    let is_output_smaller = definition.inputs.iter().any(|it| it.shape.len() > output.shape.len());
    Hints {
        aliases: intern(&raw.aliases),
        may_count_workgroups: raw.threads.as_ref().map_or(is_output_smaller, |it| it == "rows"),
        synonyms: given.chain([(output.name, OUTPUT)]).chain(input).collect(),
        threads: raw.threads.as_deref().map_or_else(|| output.number("len"), intern),
        threads_in_plane: match &raw.threads_in_plane {
            Some(given) => Some(given.each_ref().map(|formula| intern(formula))),
            None => (output.shape.len() == 2).then(|| ["cols", "rows"].map(|it| output.number(it))),
        },
        ..Hints::default()
    }
}
