//! The last part of a case id of an operation that is data: `size=N,...@values=MODE,...`.

use std::fmt;

use super::definition::{Array, Definition, SCALAR_BYTES};
use super::values::Mode;
use crate::error::{Error, JobError, Result, ensure};
use crate::formula::{Formula, NamedNumbers, Number};
use crate::memory::past_memory;
use crate::op::Half;
use crate::spec::{Args, Dtype, Numbers, Value};

/// An index must fit an i32.
const MOST_ELEMENTS: usize = i32::MAX as usize;

#[derive(Clone)]
pub(crate) struct ArrayInput {
    pub definition: &'static Definition,
    /// In the definition's order, as the parameters are.
    pub sizes: Vec<usize>,
    pub parameters: Vec<f64>,
    pub mode: Mode,
    /// For each input, values that are repeated to fill it.
    pub(super) given: Vec<Option<Numbers>>,
    /// That of the arrays whose type the operation leaves open.
    pub dtype: Dtype,
    pub half: Option<Half>,
}

impl ArrayInput {
    /// With each parameter at its first value.
    pub fn new(definition: &'static Definition, sizes: Vec<usize>, mode: Mode) -> Self {
        let parameters = definition.parameters.iter().map(|listed| listed.values[0]).collect();
        let given = vec![None; definition.inputs.len()];
        Self { definition, sizes, parameters, mode, given, dtype: Dtype::F32, half: None }
    }

    pub fn with_parameters(self, parameters: Vec<f64>) -> Self {
        Self { parameters, ..self }
    }

    pub fn read(definition: &'static Definition, text: &str) -> Result<Self> {
        let (op, (numbers, settings)) =
            (definition.op.name(), text.split_once('@').unwrap_or((text, "")));
        let names = definition.sizes.iter().map(|size| size.name);
        let names: Vec<&str> =
            names.chain(definition.parameters.iter().map(|it| it.name)).collect();
        let mut numbers = Args::parse(op, numbers, &names)?;
        let mut sizes = Vec::new();
        for listed in &definition.sizes {
            let (name, first) = (listed.name, listed.values[0]);
            let size =
                if listed.is_fixed { numbers.or(name, first)? } else { numbers.required(name)? };
            ensure!(!listed.is_fixed || size == first, "{op} fixes `{name}` at {first}");
            ensure!(u32::try_from(size).is_ok(), "{op}: `{name}` is at most {}", u32::MAX);
            sizes.push(size);
        }
        let parameters = definition.parameters.iter().map(|it| numbers.or(it.name, it.values[0]));
        let parameters: Vec<f64> = parameters.collect::<Result<_>>()?;
        ensure!(
            parameters.iter().all(|it| (*it as f32).is_finite()),
            "{op}: a parameter must fit f32"
        );

        let given_keys: Vec<&str> =
            definition.inputs.iter().map(|it| it.number("values")).collect();
        let keys = [&["values", "type", "sums", "result"], &given_keys[..]].concat();
        let mut settings = Args::parse(op, settings, &keys)?;
        let mode =
            settings.optional::<String>("values")?.map_or(Ok(Mode::Uniform), |it| it.parse())?;
        let given = given_keys.iter().map(|key| settings.optional(key)).collect::<Result<_>>()?;
        let mut part =
            |key| settings.optional::<String>(key)?.map(|it| Half::parse_part(&it)).transpose();
        let half = match (part("sums")?, part("result")?) {
            (None, None) => None,
            (sums, result) => Some(Half {
                sums: sums.unwrap_or(Dtype::F16),
                result: result.unwrap_or(Dtype::F16),
            }),
        };
        let dtype = settings.optional::<String>("type")?.map_or(Ok(Dtype::F32), |it| it.parse())?;
        let input = Self { definition, sizes, parameters, mode, given, dtype, half: None }
            .typed(dtype, half);
        input.check_domain().map_err(|cause| Error::Invalid(format!("{op}: {cause}")))?;
        Ok(input)
    }

    /// The same input for a kernel of that type and arithmetic.
    pub fn typed(&self, dtype: Dtype, half: Option<Half>) -> Self {
        let is_open = self.definition.arrays().any(|array| array.integer.is_none());
        let dtype = if is_open && dtype == Dtype::U32 { dtype } else { Dtype::F32 };
        Self { dtype: half.map_or(dtype, |_| Dtype::F16), half, ..self.clone() }
    }

    /// Its sizes and parameters.
    pub(super) fn own_numbers(&self) -> NamedNumbers {
        let Definition { sizes, parameters, .. } = self.definition;
        let sizes =
            sizes.iter().zip(&self.sizes).map(|(listed, size)| (listed.name, (*size).into()));
        let parameters = parameters.iter().zip(&self.parameters);
        sizes.chain(parameters.map(|(listed, value)| (listed.name, Number::Real(*value)))).collect()
    }

    /// All that a manifest can name.
    pub fn numbers(&self) -> NamedNumbers {
        let mut numbers = self.own_numbers();
        for array in self.definition.arrays() {
            let shape = self.shape_of(array).into_iter().map(Number::from);
            numbers.extend(array.extent_names().into_iter().zip(shape));
            numbers.insert(array.number("len"), self.len_of(array).into());
        }
        numbers
    }

    /// Why its `domain` rules this case out, if it does.
    pub fn check_domain(&self) -> Result<(), JobError> {
        let numbers = &mut self.own_numbers();
        for condition in &self.definition.domain {
            if !condition.holds(numbers)? {
                return Err(JobError::Unsupported(format!(
                    "outside its domain: {}",
                    condition.text
                )));
            }
        }
        Ok(())
    }

    /// Why one of its arrays has no shape or no values at these sizes, if one has none.
    fn flaw(&self) -> Option<String> {
        let numbers = &mut self.own_numbers();
        self.definition.arrays().find_map(|array| {
            let of_shape = array.shape.iter().find_map(|extent| extent.count(numbers).err());
            let of_range =
                || array.range.iter().flatten().find_map(|end| end.evaluate(numbers).err());
            let is_empty = self.range_of(array).is_some_and(|[least, most]| least > most)
                && self.len_of(array) > 0;
            let cause = of_shape.or_else(of_range).map(|cause| cause.to_string());
            let cause = cause.or(is_empty.then(|| "its range is empty".into()))?;
            Some(format!(
                "{}: `{}` cannot be made: {cause}; if that is meant, give {} a `domain`",
                array.place, array.name, self.definition.op
            ))
        })
    }

    /// Whether the operation has such a case, and its arrays can be made.
    pub fn is_sound(&self) -> bool {
        self.check_domain().is_ok() && self.flaw().is_none()
    }

    /// At 4 bytes an element, or at 2 in f16.
    pub fn largest_array_bytes(&self) -> u64 {
        let longest = self.definition.arrays().map(|array| self.len_of(array)).max().unwrap_or(0);
        (longest as u64).saturating_mul(if self.half.is_some() { 2 } else { 4 })
    }

    fn value_of(&self, formula: &Formula) -> f64 {
        let mut numbers = self.own_numbers();
        numbers.insert(SCALAR_BYTES, Number::Whole(if self.half.is_some() { 2 } else { 4 }));
        formula.evaluate(&mut numbers).map_or(0.0, Number::real)
    }

    pub(super) fn shape_of(&self, array: &Array) -> Vec<usize> {
        array.shape.iter().map(|extent| self.value_of(extent) as usize).collect()
    }

    pub(super) fn len_of(&self, array: &Array) -> usize {
        self.shape_of(array).into_iter().fold(1, usize::saturating_mul)
    }

    /// The type of an array's integers, if it has integers.
    pub(super) fn integers_of(&self, array: &Array) -> Option<Dtype> {
        array.integer.or(Some(self.dtype).filter(|dtype| dtype.is_integer()))
    }

    /// As far as the array's type reaches.
    pub(super) fn range_of(&self, array: &Array) -> Option<[f64; 2]> {
        let [least, most] = array.range.as_ref()?.each_ref().map(|end| self.value_of(end));
        Some(match self.integers_of(array) {
            Some(Dtype::I32) => {
                [least.ceil().max(i32::MIN.into()), most.floor().min(i32::MAX.into())]
            }
            Some(_) => [least.ceil().max(0.0), most.floor().min(u32::MAX.into())],
            None => [least.max(f32::MIN.into()), most.min(f32::MAX.into())],
        })
    }

    fn total_len<'a>(&self, arrays: impl IntoIterator<Item = &'a Array>) -> u64 {
        arrays.into_iter().map(|array| self.len_of(array) as u64).fold(0, u64::saturating_add)
    }

    /// In its inputs and outputs together.
    pub fn elements(&self) -> u64 {
        self.total_len(self.definition.arrays())
    }

    /// Roughly how many operations its reference takes.
    pub fn work(&self) -> u64 {
        let product =
            || self.sizes.iter().fold(1_u64, |product, size| product.saturating_mul(*size as u64));
        let stated = self.definition.flops.as_ref().map(|flops| self.value_of(flops) as u64);
        stated.unwrap_or_else(product).max(self.elements())
    }

    /// As the sanitizer's budget counts. An operation takes it far fewer steps than an element does.
    pub fn bulk(&self) -> u64 {
        self.elements().saturating_add(self.work() / 16)
    }

    pub(super) fn flops_and_bytes(&self) -> (u64, u64) {
        let Definition { inputs, outputs, flops, bytes, .. } = self.definition;
        let of = |arrays: &[Array], is_half: bool| -> u64 {
            let width = |array: &Array| if is_half && array.integer.is_none() { 2 } else { 4 };
            arrays.iter().map(|array| width(array) * self.len_of(array) as u64).sum()
        };
        let once_each =
            of(inputs, self.half.is_some()) + of(outputs, self.half.is_some_and(Half::stores_f16));
        let [flops, bytes] =
            [flops, bytes].map(|it| it.as_ref().map(|it| self.value_of(it) as u64));
        (flops.unwrap_or(0), bytes.unwrap_or(once_each))
    }

    pub fn refusal(&self) -> Option<String> {
        if let Some(array) = self.definition.arrays().find(|it| self.len_of(it) > MOST_ELEMENTS) {
            return Some(format!("`{}` has more than {MOST_ELEMENTS} elements", array.name));
        }
        self.flaw().or_else(|| {
            past_memory(
                24 * self.total_len(&self.definition.inputs)
                    + 96 * self.total_len(&self.definition.outputs),
            )
        })
    }

    /// What comes before the `@`.
    pub fn spell_sizes(&self) -> String {
        let Definition { sizes, parameters, .. } = self.definition;
        let sizes = sizes.iter().zip(&self.sizes).map(|(it, size)| format!("{}={size}", it.name));
        let parameters = parameters.iter().zip(&self.parameters);
        let parameters = parameters.map(|(it, value)| format!("{}={}", it.name, value.spell()));
        sizes.chain(parameters).collect::<Vec<_>>().join(",")
    }
}

impl fmt::Display for ArrayInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@values={}", self.spell_sizes(), self.mode)?;
        for (array, given) in self.definition.inputs.iter().zip(&self.given) {
            given.iter().try_for_each(|it| write!(f, ",{}.values={}", array.name, it.spell()))?;
        }
        match self.half {
            Some(Half { sums, result }) => write!(f, ",sums={sums},result={result}"),
            None if self.dtype.is_integer() => write!(f, ",type={}", self.dtype),
            None => Ok(()),
        }
    }
}
