//! What is asked of each element of a result, and whether that could tell a wrong result from a right one.

use std::borrow::Cow;
use std::ops::Range;

use super::definition::{Array, Oracle};
use super::{Arrays, Expected, number_in, sample};
use crate::matrix::Csr;
use crate::op::bound::{Demand, Expectation};
use crate::op::values::poison_of;
use crate::op::{Explicit, Half, Operation, Output, Reference, Verdict, hash};
use crate::record::{Check, Tolerance};
use crate::scalar::Scalar;

impl Arrays {
    /// Each output, with where it is in the result.
    pub(super) fn outputs(&self) -> impl Iterator<Item = (&'static Array, Range<usize>)> {
        self.input.definition.outputs.iter().scan(0, |start, array| {
            let range = *start..*start + self.input.len_of(array);
            *start = range.end;
            Some((array, range))
        })
    }

    fn reference_of(&self, Expected { outputs, sampled, doubt }: Expected) -> Reference {
        let mut elements = Vec::with_capacity(outputs.iter().map(Vec::len).sum());
        for (array, output) in self.input.definition.outputs.iter().zip(outputs) {
            let row_len =
                self.input.shape_of(array).last().copied().filter(|_| array.shape.len() > 1);
            for row in output.chunks(row_len.unwrap_or(output.len()).max(1)) {
                let bounded = row.iter().filter(|(_, bound)| bound.is_finite());
                let largest = bounded.fold(0.0, |largest, (value, _)| value.abs().max(largest));
                elements.extend(row.iter().map(|&(value, bound)| {
                    let demand = match bound {
                        0.0 => Demand::Equal,
                        f64::INFINITY => Demand::Nothing,
                        _ if bound >= largest => Demand::Vacuous,
                        _ => Demand::WithinBound,
                    };
                    Expectation { value, bound, demand }
                }));
            }
        }
        let integers = self
            .outputs()
            .filter_map(|(array, range)| Some((range, self.input.integers_of(array)?)));
        Reference {
            half: self.input.half,
            integers: integers.collect(),
            sampled,
            exact_because: "no step can round",
            doubt: doubt.filter(|_| elements.iter().any(|it| it.demand == Demand::Nothing)),
            ..Reference::dense(elements)
        }
    }

    /// For a kernel that needs `factor` times the room. A float that was to be exact gets that many
    /// units in the last place.
    pub(crate) fn widened(&self, reference: &Reference, factor: f64) -> Reference {
        let unit = if self.input.half.is_some() { Half::EPSILON } else { f32::EPSILON.into() };
        let output = |(array, range): (&Array, Range<usize>)| {
            let unit = if self.input.integers_of(array).is_some() { 0.0 } else { unit };
            let widen = |it: &Expectation| {
                (it.value, factor * if it.bound == 0.0 { unit * it.value.abs() } else { it.bound })
            };
            reference.elements[range].iter().map(widen).collect()
        };
        let (sampled, doubt) = (reference.sampled, reference.doubt.clone());
        self.reference_of(Expected {
            outputs: self.outputs().map(output).collect(),
            sampled,
            doubt,
        })
    }

    pub(crate) fn tolerance(&self, reference: &Reference, factor: f64) -> Tolerance {
        let given = match &self.input.definition.oracle {
            Oracle::Command(command) => Some(command.tolerance),
            Oracle::Wgsl(_) => None,
        };
        Tolerance { given, factor: (factor != 1.0).then_some(factor), sampled: reference.sampled }
    }

    /// Why a result within `reference` proves nothing, if a plainly wrong one would be within it too.
    pub(crate) fn blind_spot(&self, reference: &Reference) -> Option<String> {
        if reference.sampled == Some(0) {
            return Some(
                "it is too large for its reference, and no sample of it can be computed alone"
                    .into(),
            );
        }
        self.outputs().filter(|(_, range)| !range.is_empty()).find_map(|(array, range)| {
            let (expected, name) = (&reference.elements[range], array.name);
            if expected.iter().all(|it| it.demand == Demand::Nothing) {
                let cause =
                    reference.doubt.as_deref().unwrap_or("each may overflow, or is not a number");
                return Some(format!("no element of `{name}` could be checked: {cause}"));
            }
            let passes = |answer: &dyn Fn(usize) -> f64| {
                let mut is_wrong = false;
                let checked =
                    expected.iter().enumerate().filter(|(_, it)| it.demand != Demand::Nothing);
                let mut errors = checked.map(|(at, it)| ((answer(at) - it.value).abs(), it.bound));
                errors.all(|(error, bound)| {
                    is_wrong |= error > 0.0;
                    error <= bound
                }) && is_wrong
            };
            let inputs = self.input.definition.inputs.iter().zip(&self.words);
            let mut inputs = inputs.filter(|(_, words)| words.len() == expected.len());
            let is_vacuous =
                expected.iter().all(|it| matches!(it.demand, Demand::Nothing | Demand::Vacuous));
            let wrong = if is_vacuous || passes(&|_| 0.0) {
                "zeros".into()
            } else if passes(&|at| expected[(at + 1) % expected.len()].value) {
                "the result shifted by one".into()
            } else {
                let (input, _) = inputs.find(|(input, words)| {
                    let integers = self.input.integers_of(input);
                    passes(&|at| number_in(words[at], integers))
                })?;
                format!("a copy of `{}`", input.name)
            };
            Some(format!("unchecked: its bound on `{name}` would also pass {wrong}"))
        })
    }

    fn name_of(&self, index: usize) -> String {
        let (array, range) =
            self.outputs().find(|(_, range)| range.contains(&index)).expect("it is in the result");
        self.input.element_name(array, index - range.start)
    }
}

impl<T: Scalar> Operation<T> for Arrays {
    fn matrix(&self) -> Option<&Csr<T>> {
        None
    }

    fn longest_row(&self) -> usize {
        0
    }

    fn output_shape(&self) -> Vec<usize> {
        vec![self.outputs().map(|(_, range)| range.len()).sum()]
    }

    /// As an integer, a NaN's bits would not be told from a result.
    fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        let of_output = |(array, range): (&Array, Range<usize>)| {
            let run = self.input.integers_of(array).map_or(run, |_| 1);
            std::iter::repeat_n(poison_of::<T>(run, self.input.half), range.len())
        };
        self.outputs().flat_map(of_output).collect()
    }

    fn reference(&self) -> Result<Reference, String> {
        let expected = match &self.input.definition.oracle {
            Oracle::Command(command) => command.evaluate(self),
            Oracle::Wgsl(wgsl) => {
                sample::whole_or_part(wgsl, self).map_err(|error| error.to_string())
            }
        };
        expected.map(|expected| self.reference_of(expected))
    }

    /// An element that is not checked must still be written.
    fn judge(&self, reference: &Reference, output: &Output<T>, _: bool) -> Verdict {
        let mut verdict = reference.judge_dense(output, |index| self.name_of(index));
        if let (Some(fault), Some(count)) = (&mut verdict.fault, reference.sampled) {
            *fault += &format!(
                ", in a sample of {count} for which the reference was given only slices of the inputs"
            );
        }
        let (Output::Dense(values), None) = (output, &verdict.fault) else { return verdict };
        let poison: T = poison_of(1, self.input.half);
        let floats = self.outputs().filter(|(array, _)| self.input.integers_of(array).is_none());
        let is_unwritten =
            |at: &usize| values[*at] == poison && reference.elements[*at].demand == Demand::Nothing;
        match floats.flat_map(|(_, range)| range).find(is_unwritten) {
            Some(index) => {
                let fault = format!(
                    "{} still holds the output's poison: it was never written",
                    self.name_of(index)
                );
                Verdict { fault: Some(fault), check: Check::Poison, ..verdict }
            }
            None => verdict,
        }
    }

    fn flops_and_bytes(&self, _: &Reference) -> (u64, u64) {
        self.input.flops_and_bytes()
    }

    fn hash(&self) -> String {
        let sizes: Vec<u32> = self.input.sizes.iter().map(|size| *size as u32).collect();
        let parameters: Vec<f32> =
            self.input.parameters.iter().map(|value| *value as f32).collect();
        let words: Vec<&[u32]> = self.words.iter().chain([&sizes]).map(Vec::as_slice).collect();
        hash(&words, &[&parameters], &[])
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        None
    }
}
