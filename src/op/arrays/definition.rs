//! An `[[op]]`, checked. All that can be found wrong with one without a case is found here.

use toml::{Spanned, Value};

use super::command::Command;
use super::raw::{RawArray, RawOp, RawReference, ReferenceKeys};
use super::values::Mode;
use super::wgsl::WgslReference;
use crate::error::{Error, Result, ensure};
use crate::formula::{Formula, Kind, Names, check_plain_name};
use crate::shader_text::{Edits, Find, Piece, ShaderText};
use crate::spec::{Dtype, Op, intern, unknown};
use crate::text_file::{Table, TextFile, in_written_order, one_or_many, strings};

/// Of sizes, parameters, inputs and outputs each, and of the dimensions of an array.
const MOST_NAMES: usize = 16;
const MOST_LISTED: usize = 64;
/// In `bytes`, the width of the case's scalar type.
pub(super) const SCALAR_BYTES: &str = "scalar_bytes";

pub(crate) struct Definition {
    pub op: Op,
    pub sizes: Vec<Listed<usize>>,
    pub parameters: Vec<Listed<f64>>,
    pub(super) inputs: Vec<Array>,
    pub(super) outputs: Vec<Array>,
    /// A kernel that names no type has the first.
    pub dtypes: Vec<Dtype>,
    pub modes: Vec<Mode>,
    pub(super) domain: Vec<Formula>,
    pub(super) flops: Option<Formula>,
    pub(super) bytes: Option<Formula>,
    pub(super) oracle: Oracle,
    /// `file:line`.
    pub place: String,
}

/// A size or a parameter, with the values that its cases take.
pub(crate) struct Listed<V> {
    pub name: &'static str,
    pub values: Vec<V>,
    /// It was given as a bare number, so no case has another.
    pub is_fixed: bool,
}

pub(super) struct Array {
    pub name: &'static str,
    pub shape: Vec<Formula>,
    /// `None` if it has the case's type.
    pub integer: Option<Dtype>,
    /// Its least and its greatest value.
    pub range: Option<[Formula; 2]>,
    /// `file:line`.
    pub place: String,
}

/// What knows the right answer.
pub(super) enum Oracle {
    Wgsl(Box<WgslReference>),
    Command(Command),
}

/// The names that an operation's formulas may use.
#[derive(Default)]
struct Scope {
    whole: Vec<&'static str>,
    real: Vec<&'static str>,
    arrays: Vec<&'static str>,
}

impl Names for Scope {
    fn kind_of(&mut self, name: &str) -> Result<Kind> {
        match (self.whole.contains(&name), self.real.contains(&name)) {
            (true, _) => Ok(Kind::Whole),
            (_, true) => Ok(Kind::Real),
            _ => Err(unknown("size", name, self.whole.iter().chain(&self.real).copied())),
        }
    }

    fn check_readable(&mut self, name: &str) -> Result<()> {
        Err(Error::Invalid(format!("an operation's formulas cannot read `{name}`")))
    }
}

impl Scope {
    fn new_name(&self, name: &str, kind: &str) -> Result<&'static str> {
        check_plain_name(name, kind)?;
        let mut taken = self.whole.iter().chain(&self.real).chain(&self.arrays);
        ensure!(taken.all(|other| *other != name), "this operation already has a `{name}`");
        Ok(intern(name))
    }

    fn array(
        &mut self,
        name: &str,
        value: &Value,
        is_input: bool,
    ) -> Result<(Array, Option<Dtype>)> {
        let name = self.new_name(name, "an array")?;
        self.arrays.push(name);
        let RawArray { shape, dtype, range } = match value {
            Value::Table(_) => value.clone().try_into().map_err(|error| {
                Error::Invalid(format!("`{name}`: {}", error.message().replace("field `", "key `")))
            })?,
            _ => RawArray { shape: value.clone(), dtype: None, range: None },
        };
        let extents = one_or_many(&shape);
        ensure!(extents.len() <= MOST_NAMES, "an array has at most {MOST_NAMES} dimensions");
        let shape =
            extents.iter().map(|it| Formula::read_count(it, self)).collect::<Result<_>>()?;
        let range = match range.as_deref() {
            None => None,
            Some([least, most]) if is_input => {
                Some([Formula::read(least, self)?, Formula::read(most, self)?])
            }
            Some(_) => {
                return Err(Error::Invalid("an input's `range` is [least, greatest]".into()));
            }
        };
        let dtype = dtype.map(|name| name.parse()).transpose()?;
        ensure!(dtype != Some(Dtype::F64), "an array is f32, f16, u32 or i32, not f64");
        Ok((
            Array {
                name,
                shape,
                integer: dtype.filter(|it| it.is_integer()),
                range,
                place: String::new(),
            },
            dtype,
        ))
    }
}

fn listed<V>(
    name: &'static str,
    value: &Value,
    read: fn(&Value) -> Result<V>,
) -> Result<Listed<V>> {
    let values = one_or_many(value);
    ensure!((1..=MOST_LISTED).contains(&values.len()), "`{name}` needs 1 to {MOST_LISTED} values");
    let values = values.iter().map(read).collect::<Result<_>>()?;
    Ok(Listed { name, values, is_fixed: !value.is_array() })
}

fn size(value: &Value) -> Result<usize> {
    let whole =
        Formula::read(value, &mut Scope::default())?.constant().filter(|it| it.fract() == 0.0);
    let size = whole.filter(|size| (0.0..=u32::MAX.into()).contains(size));
    let hint = if value.is_float() { "; other numbers are `parameters`" } else { "" };
    let wrong = || format!("a size is a whole number from 0 to {}, not {value}{hint}", u32::MAX);
    size.map(|size| size as usize).ok_or_else(|| Error::Invalid(wrong()))
}

fn parameter(value: &Value) -> Result<f64> {
    let real = match value {
        Value::Float(real) => Some(*real),
        _ => Formula::read(value, &mut Scope::default())?.constant(),
    };
    let real = real.filter(|real| (*real as f32).is_finite());
    real.ok_or_else(|| {
        Error::Invalid(format!("a parameter is a number that f32 holds, not {value}"))
    })
}

/// Reads each entry of a table, in the order in which they are written.
fn entries<V>(
    file: &TextFile,
    table: &Table,
    mut read: impl FnMut(&str, &Value) -> Result<V>,
) -> Result<Vec<V>> {
    let each = |(at, (key, value)): (usize, (&Spanned<String>, &Value))| {
        file.with(key, |name| {
            ensure!(at < MOST_NAMES, "this table may have at most {MOST_NAMES} names");
            read(name, value)
        })
    };
    in_written_order(table).into_iter().enumerate().map(each).collect()
}

fn names_of<V: std::str::FromStr<Err = Error>>(value: &Value) -> Result<Vec<V>> {
    let names = strings(value)?;
    ensure!(!names.is_empty(), "this list is empty; fill it or leave its key out");
    names.into_iter().map(str::parse).collect()
}

impl Definition {
    pub(super) fn read(op: Op, file: &TextFile, raw: &RawOp, find: Find<'_>) -> Result<Self> {
        let mut scope = Scope::default();
        let sizes = entries(file, &raw.sizes, |name, value| {
            scope.whole.push(scope.new_name(name, "a size")?);
            listed(intern(name), value, size)
        })?;
        let parameters = entries(file, &raw.parameters, |name, value| {
            scope.real.push(scope.new_name(name, "a parameter")?);
            listed(intern(name), value, parameter)
        })?;
        let inputs = entries(file, &raw.inputs, |name, value| scope.array(name, value, true))?;
        let outputs = file.with(&raw.outputs, |outputs| {
            ensure!(!outputs.is_empty(), "an operation needs an output");
            entries(file, outputs, |name, value| scope.array(name, value, false))
        })?;
        let input_count = inputs.len();
        let mut arrays: Vec<_> = inputs.into_iter().chain(outputs).collect();
        let keys = [&raw.inputs, raw.outputs.get_ref()].into_iter().flat_map(in_written_order);
        for ((array, _), (key, _)) in arrays.iter_mut().zip(keys) {
            array.place = file.place_of(key.span().start);
        }
        let oracle = match read_reference(file, raw, find)? {
            Ok(text) => {
                let numbers: Vec<&str> = scope.whole.iter().chain(&scope.real).copied().collect();
                let compile =
                    |_: &_| WgslReference::compile(text, &numbers, &mut arrays, input_count);
                Oracle::Wgsl(file.with(&raw.reference, compile)?.into())
            }
            Err(command) => Oracle::Command(command),
        };
        let types: Vec<Dtype> =
            arrays.iter().map(|(_, dtype)| dtype.unwrap_or(Dtype::F32)).collect();
        let dtypes = file.optional(&raw.dtypes, |names| {
            let dtypes: Vec<Dtype> = names_of(names)?;
            let has_floats = types.iter().any(|dtype| !dtype.is_integer());
            ensure!(has_floats, "an operation on integers alone has no `dtypes`");
            let is_known = |dtype: &Dtype| matches!(dtype, Dtype::F32 | Dtype::F16 | Dtype::U32);
            ensure!(dtypes.iter().all(is_known), "`dtypes` may have f32, f16 and u32");
            Ok(dtypes)
        })?;
        let usual_dtypes = match types.iter().find(|dtype| !dtype.is_integer()) {
            None => vec![types[input_count]],
            Some(_) if types.contains(&Dtype::F16) => vec![Dtype::F16, Dtype::F32],
            Some(_) => vec![Dtype::F32, Dtype::F16],
        };
        let domain = file.optional(&raw.domain, |conditions| {
            one_or_many(conditions)
                .iter()
                .map(|it| Formula::read_condition(it, &mut scope))
                .collect()
        })?;
        let flops = file.optional(&raw.flops, |value| Formula::read(value, &mut scope))?;
        scope.whole.push(SCALAR_BYTES);
        let mut inputs: Vec<Array> = arrays.into_iter().map(|(array, _)| array).collect();
        Ok(Self {
            op,
            sizes,
            parameters,
            outputs: inputs.split_off(input_count),
            inputs,
            dtypes: dtypes.unwrap_or(usual_dtypes),
            modes: file.optional(&raw.values, names_of)?.unwrap_or_else(|| Mode::ALL.into()),
            domain: domain.unwrap_or_default(),
            flops,
            bytes: file.optional(&raw.bytes, |value| Formula::read(value, &mut scope))?,
            oracle,
            place: file.place_of(raw.reference.span().start),
        })
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// Whether the work of its reference is known at sizes that nobody has listed.
    pub fn states_its_work(&self) -> bool {
        self.flops.is_some()
    }

    pub fn is_command(&self) -> bool {
        matches!(self.oracle, Oracle::Command(_))
    }
}

/// A shader's text, or else a program.
fn read_reference(
    file: &TextFile,
    raw: &RawOp,
    find: Find<'_>,
) -> Result<Result<ShaderText, Command>> {
    file.with(&raw.reference, |RawReference(keys)| {
        let piece = match keys {
            ReferenceKeys { path: Some(path), .. } => Piece::whole(path, find(path)?),
            ReferenceKeys { wgsl: Some(text), command: None, .. } => Piece::quoted(file, text),
            ReferenceKeys { wgsl: None, command: Some(words), .. } => {
                let tolerance = file.optional(&raw.tolerance, |given| given.checked())?;
                return Command::new(words, file.folder(), tolerance).map(Err);
            }
            _ => return Err(Error::Invalid(format!("a reference is {}", RawReference::FORMS))),
        };
        if let Some(tolerance) = &raw.tolerance {
            let cause = "a WGSL reference derives its own bound; a kernel that needs more room declares a `bound_factor`";
            return Err(file.at(tolerance.span().start, cause));
        }
        ShaderText::assemble(None, vec![piece], &Edits::default(), find).map(Ok)
    })
}
