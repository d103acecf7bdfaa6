//! Lists of values for a pass's settings, and the kernel that each combination makes.

use std::collections::{BTreeMap, BTreeSet};

use toml::{Spanned, Value};

use super::assembly::text_of;
use super::raw::{RawKernel, RawManifest, RawPass};
use super::scope::Scope;
use crate::error::{Error, Result, ensure};
use crate::formula::{Kind, Number};
use crate::spec::Dtype;
use crate::text_file::{TextFile, one_or_many};

/// Each is compiled, and runs every case.
const MAX_CANDIDATES: usize = 256;
/// Of a setting or a value, as it stands in a kernel's name.
const LONGEST_LABEL: usize = 32;

/// A kernel with one value for each setting.
pub(super) struct Candidate {
    pub kernel: Spanned<RawKernel>,
    /// The name in the manifest, if that stands for a list of kernels.
    pub family: Option<String>,
}

impl Candidate {
    /// Says which of a family's kernels a fault is in.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::AtLine { path, line, cause } if self.family.is_some() => {
                let cause = format!("{cause} (in `{}`)", self.kernel.get_ref().name);
                Error::AtLine { path, line, cause }
            }
            _ => error,
        }
    }
}

/// Every kernel that a manifest stands for.
pub(super) fn candidates(file: &TextFile) -> Result<Vec<Candidate>> {
    let mut all = Vec::new();
    for kernel in file.toml::<RawManifest>()?.kernel {
        let axes = axes_of(file, kernel.get_ref())?;
        let family = (!axes.is_empty()).then(|| kernel.get_ref().name.get_ref().clone());
        let mut kernels = vec![kernel];
        for axis in &axes {
            let each = |kernel| (0..axis.values.len()).map(move |at| axis.settle(kernel, at));
            kernels = kernels.iter().flat_map(each).collect();
        }
        if family.is_some() {
            let span = kernels[0].span();
            kernels.retain(|kernel| !is_ruled_out(kernel.get_ref()));
            if kernels.is_empty() {
                return Err(file.at(
                    span.start,
                    "`domain` rules out every combination of this kernel's lists",
                ));
            }
        }
        all.extend(kernels.into_iter().map(|kernel| Candidate { kernel, family: family.clone() }));
    }
    Ok(all)
}

/// Whether a condition of its domain is false whatever the case. A fault in one is reported later.
fn is_ruled_out(kernel: &RawKernel) -> bool {
    let (Ok(op), Some(domain)) = (kernel.op.get_ref().parse(), &kernel.domain) else {
        return false;
    };
    let mut scope = Scope::new(op, Dtype::F32);
    scope.fixed = fixed_numbers(kernel.pass.iter().map(Spanned::get_ref));
    let conditions = one_or_many(domain.get_ref()).iter().filter_map(|it| scope.formula(it).ok());
    (conditions.filter(|condition| condition.kind == Kind::Truth))
        .any(|condition| condition.constant() == Some(0.0))
}

/// A setting with a list. Those of one name take their values together, in every pass.
struct Axis {
    name: String,
    values: Vec<Value>,
    labels: Vec<String>,
}

fn axes_of(file: &TextFile, kernel: &RawKernel) -> Result<Vec<Axis>> {
    let settings = kernel.pass.iter().flat_map(|pass| pass.get_ref().settings());
    let mut lists: Vec<_> = settings.filter_map(|(key, it)| Some((key, it.as_array()?))).collect();
    lists.sort_by_key(|(key, _)| key.span().start);
    let (mut axes, mut count) = (Vec::<Axis>::new(), 1);
    for (key, values) in lists {
        file.with(key, |key| {
            let name = name_of(key);
            if let Some(earlier) = axes.iter().find(|axis| axis.name == name) {
                ensure!(
                    earlier.values == *values,
                    "`{name}` has another list above; a name takes one value at a time, so its lists must be equal"
                );
                return Ok(());
            }
            count *= values.len();
            ensure!(count > 0, "the list for `{key}` is empty");
            ensure!(
                count <= MAX_CANDIDATES,
                "with `{key}`, this kernel's lists make {count} kernels, and the limit is {MAX_CANDIDATES}"
            );
            axes.push(Axis { name, values: values.clone(), labels: labels_of(values)? });
            Ok(())
        })?;
    }
    Ok(axes)
}

impl Axis {
    fn settle(&self, kernel: &Spanned<RawKernel>, at: usize) -> Spanned<RawKernel> {
        let mut settled = kernel.clone();
        let RawKernel { name, pass, .. } = settled.get_mut();
        *name.get_mut() += &format!(".{:.LONGEST_LABEL$}-{}", self.name, self.labels[at]);
        for (key, value) in pass.iter_mut().flat_map(|pass| pass.get_mut().settings_mut()) {
            if value.is_array() && name_of(key.get_ref()) == self.name {
                value.clone_from(&self.values[at]);
            }
        }
        settled
    }
}

/// The stretches of `text` that hold only letters, digits and `others`, joined by `_`.
fn words(text: &str, others: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !others.contains(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// What a setting is called in formulas and in kernels' names: `{{tile}}` is `tile`.
fn name_of(key: &str) -> String {
    Some(words(key, "_")).filter(|name| !name.is_empty()).unwrap_or_else(|| "text".into())
}

/// The values themselves where they make short and distinct names, and otherwise their positions.
fn labels_of(values: &[Value]) -> Result<Vec<String>> {
    let texts = values.iter().map(text_of).collect::<Result<Vec<_>>>()?;
    let mut seen = BTreeSet::new();
    if let Some(twice) = texts.iter().find(|text| !seen.insert(*text)) {
        return Err(Error::Invalid(format!("this list has `{twice}` twice")));
    }
    let labels: Vec<String> = texts.iter().map(|text| words(text, "_-.")).collect();
    let fitting = labels.iter().filter(|label| (1..=LONGEST_LABEL).contains(&label.len()));
    if BTreeSet::from_iter(fitting).len() == labels.len() {
        return Ok(labels);
    }
    Ok((1..=labels.len()).map(|position| position.to_string()).collect())
}

/// The settings of these passes that are plain numbers, by name. A name with two values is left out.
pub(super) fn fixed_numbers<'a>(
    passes: impl IntoIterator<Item = &'a RawPass>,
) -> BTreeMap<String, Number> {
    let mut numbers = BTreeMap::new();
    for (key, value) in passes.into_iter().flat_map(RawPass::settings) {
        let number = match value {
            Value::Boolean(truth) => Some(Number::Whole((*truth).into())),
            _ => text_of(value).ok().and_then(|text| Number::parse(text.trim())),
        };
        let known = numbers.entry(name_of(key.get_ref())).or_insert(number);
        *known = number.filter(|_| *known == number);
    }
    numbers.into_iter().filter_map(|(name, number)| Some((name, number?))).collect()
}
