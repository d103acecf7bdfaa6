//! A reference in WGSL: whether it fits its operation, and what it makes of one case.

use naga::{AddressSpace, Handle, Module, Scalar, ShaderStage, Span, Type, TypeInner};

use super::definition::Array;
use super::{Arrays, Expected};
use crate::bounded::{Binding, Element, Format, Interpreter, Reading, Run};
use crate::error::{Error, Result, ensure};
use crate::op::Half;
use crate::shader_module::Program;
use crate::shader_text::ShaderText;
use crate::spec::{Dtype, unknown};

/// A reference may take time that is quadratic in its operation's work, within these.
const LAPS: std::ops::RangeInclusive<u64> = 1 << 24..=1 << 29;

pub(super) struct WgslReference {
    text: ShaderText,
    interpreter: Interpreter,
    /// Where each array is declared in the text, if it is.
    declarations: Vec<usize>,
}

fn start_of(span: Span) -> usize {
    span.to_range().map_or(0, |range| range.start)
}

/// `None` unless its scalars are of one type that an array may have, with no gaps between them.
fn dtype_of(module: &Module, ty: Handle<Type>) -> Option<Dtype> {
    let scalar = match &module.types[ty].inner {
        TypeInner::Array { base, .. } => return dtype_of(module, *base),
        TypeInner::Struct { members, .. } if members.len() == 1 => {
            return dtype_of(module, members[0].ty);
        }
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => scalar,
        TypeInner::Vector { scalar, size } if *size != naga::VectorSize::Tri => scalar,
        _ => return None,
    };
    match *scalar {
        Scalar::F32 => Some(Dtype::F32),
        Scalar::F16 => Some(Dtype::F16),
        Scalar::U32 => Some(Dtype::U32),
        Scalar::I32 => Some(Dtype::I32),
        _ => None,
    }
}

impl WgslReference {
    /// `arrays` are the inputs and then the outputs, each with its type if the operation states one.
    /// The others get the reference's.
    pub fn compile(
        text: ShaderText,
        numbers: &[&str],
        arrays: &mut [(Array, Option<Dtype>)],
        input_count: usize,
    ) -> Result<Self> {
        let shader = Program::parse(&text.wgsl).map_err(|it| text.at(it.offset, it.cause))?;
        let module = &shader.module;
        let entry = match &module.entry_points[..] {
            [only] if only.stage == ShaderStage::Compute => &only.name,
            _ => {
                let second = text.wgsl.rfind("@compute").unwrap_or_default();
                return Err(
                    text.at(second, "a reference has one entry point, which is @compute".into())
                );
            }
        };
        let mut declarations = vec![None; arrays.len()];
        for (handle, global) in module.global_variables.iter() {
            let (name, offset) = (
                global.name.as_deref().unwrap_or_default(),
                start_of(module.global_variables.get_span(handle)),
            );
            let mut check = || {
                if matches!(global.space, AddressSpace::Private | AddressSpace::WorkGroup) {
                    return Ok(());
                }
                ensure!(
                    matches!(global.space, AddressSpace::Storage { .. }),
                    "`{name}` is not a storage variable; a reference takes each size as an `override`"
                );
                let at = arrays.iter().position(|(array, _)| array.name == name);
                let at =
                    at.ok_or_else(|| unknown("array", name, arrays.iter().map(|it| it.0.name)))?;
                let wrong =
                    || Error::Invalid(format!("`{name}` must be an array of f32, f16, u32 or i32"));
                let (found, (array, stated)) =
                    (dtype_of(module, global.ty).ok_or_else(wrong)?, &mut arrays[at]);
                let stated = *stated.get_or_insert(found);
                let agree = stated == found || !(stated.is_integer() || found.is_integer());
                ensure!(agree, "`{name}` has {found} here, and the operation gives it {stated}");
                (array.integer, declarations[at]) =
                    (found.is_integer().then_some(found), Some(offset));
                Ok(())
            };
            check().map_err(|error| text.at(offset, error.to_string()))?;
        }
        if let Some(at) = (input_count..arrays.len()).find(|at| declarations[*at].is_none()) {
            let cause = format!(
                "the reference has no storage variable for the output `{}`",
                arrays[at].0.name
            );
            return Err(text.at(0, cause));
        }
        for (handle, declared) in module.overrides.iter().filter(|(_, it)| it.init.is_none()) {
            let name = declared.name.as_deref().unwrap_or_default();
            if !numbers.contains(&name) {
                let cause = unknown("size or parameter", name, numbers.iter().copied());
                return Err(text.at(start_of(module.overrides.get_span(handle)), cause.to_string()));
            }
        }
        let interpreter = Interpreter::new(&shader, entry, numbers)
            .map_err(|what| text.at(0, format!("a reference cannot have {what}")))?;
        Ok(Self {
            text,
            interpreter,
            declarations: declarations.into_iter().map(Option::unwrap_or_default).collect(),
        })
    }

    pub fn evaluate(&self, arrays: &Arrays) -> Result<Expected> {
        let laps = arrays.input.work().saturating_pow(2).saturating_mul(16);
        self.evaluate_within(arrays, laps.clamp(*LAPS.start(), *LAPS.end()))?
    }

    /// The inner error is that it needs more than `most_laps`.
    pub fn evaluate_within(&self, arrays: &Arrays, most_laps: u64) -> Result<Result<Expected>> {
        let (input, definition) = (&arrays.input, arrays.input.definition);
        let reading = |array: &Array| match (array.integer, input.integers_of(array)) {
            (Some(_), _) => Reading::Integer,
            (None, Some(_)) => Reading::IntegerAsFloat,
            (None, None) => Reading::Float,
        };
        let inputs = definition.inputs.iter().zip(&arrays.words);
        let inputs =
            inputs.map(|(array, words)| (array.name, Binding::Input(words, reading(array))));
        let outputs =
            definition.outputs.iter().map(|it| (it.name, Binding::Output(input.len_of(it))));
        let bindings: Vec<_> = inputs.chain(outputs).collect();
        let parameters = input.parameters.iter().map(|value| f64::from(*value as f32));
        let numbers: Vec<f64> =
            input.sizes.iter().map(|size| *size as f64).chain(parameters).collect();
        let format = match input.half {
            Some(Half { sums: Dtype::F16, .. }) => Format::F16,
            // It holds every u32, and their sums.
            _ if input.dtype.is_integer() => Format::F64,
            _ => Format::F32,
        };
        let run = Run { numbers: &numbers, bindings: &bindings, format, most_laps };
        let blame = |offset, cause: &str| {
            self.text.at(
                offset,
                format!("the reference of {} {cause}, with {}", definition.op, input.spell_sizes()),
            )
        };
        let outcome = match self.interpreter.run(&run) {
            Ok(outcome) => outcome,
            Err(fault) if fault.is_out_of_laps => {
                return Ok(Err(blame(start_of(fault.span), &fault.cause)));
            }
            Err(fault) => {
                let free =
                    definition.inputs.iter().find(|it| it.integer.is_some() && it.range.is_none());
                let hint = free.filter(|_| fault.cause.contains("index"));
                let hint =
                    hint.map(|it| format!(" (if `{}` holds indices, give it a `range`)", it.name));
                return Err(blame(
                    start_of(fault.span),
                    &(fault.cause + &hint.unwrap_or_default()),
                ));
            }
        };
        let stored = if input.half.is_some_and(Half::stores_f16) { Format::F16 } else { format };
        let declarations = &self.declarations[definition.inputs.len()..];
        let of_output = |(array, offset): (&Array, &usize)| {
            let (elements, reading) = (outcome.elements(array.name), reading(array));
            let element = |at| {
                let unwritten = || {
                    blame(*offset, &format!("leaves `{}` unwritten", input.element_name(array, at)))
                };
                Ok(expectation(elements(at).ok_or_else(unwritten)?, reading, array.integer, stored))
            };
            (0..input.len_of(array)).map(element).collect()
        };
        let outputs =
            definition.outputs.iter().zip(declarations).map(of_output).collect::<Result<_>>()?;
        Ok(Ok(Expected { outputs, sampled: None, doubt: outcome.doubt() }))
    }
}

fn expectation(
    element: Element,
    reading: Reading,
    integers: Option<Dtype>,
    stored: Format,
) -> (f64, f64) {
    match reading {
        Reading::Float => element.float(stored),
        Reading::Integer => element
            .word()
            .map_or((0.0, f64::INFINITY), |word| (super::number_in(word, integers), 0.0)),
        Reading::IntegerAsFloat => match element.float(stored) {
            (value, 0.0) if value.fract() == 0.0 => (value.rem_euclid(2_f64.powi(32)), 0.0),
            (value, _) => (value, f64::INFINITY),
        },
    }
}
