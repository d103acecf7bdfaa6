//! Runs a WGSL reference in f64, and carries beside every value a bound on how far a right kernel's
//! may be from it. docs/tolerance.md derives the bound.

mod doubt;
mod functions;
mod machine;
mod memory;
mod number;
mod step;
#[cfg(test)]
mod tests;

use naga::{AddressSpace, Scalar, ScalarKind, Span};
pub(crate) use number::Format;

use self::machine::{Machine, Stop};
use self::memory::Memory;
use self::number::Bounded;
use self::step::Step;
use crate::lowering::lower;
use crate::lowering::program::{Program, Variable};
use crate::shader_module::{self, on_a_deep_stack};
use crate::source_map::SourceMap;

/// A reference that is ready to run at any sizes.
pub(crate) struct Interpreter {
    program: Program,
    steps: Vec<Step>,
    /// The type of each number that a run is given, if the reference declares it.
    overrides: Vec<Option<Scalar>>,
}

/// How the words of an input are read.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Float,
    Integer,
    /// A u32, by a reference that was written for f32.
    IntegerAsFloat,
}

#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Input(&'a [u32], Reading),
    /// Of this many elements.
    Output(usize),
}

pub(crate) struct Run<'a> {
    /// The values of the overrides, in the order in which they were named.
    pub numbers: &'a [f64],
    /// By the names of the storage variables.
    pub bindings: &'a [(&'a str, Binding<'a>)],
    /// What a kernel computes in, where the reference says f32.
    pub format: Format,
    /// Of all its loops together.
    pub most_laps: u64,
}

/// A mistake in a reference.
#[derive(Debug)]
pub(crate) struct Fault {
    pub span: Span,
    /// What the reference does, such as "reads `x` at index 3, and its length is 3".
    pub cause: String,
    pub is_out_of_laps: bool,
}

/// What a run left in the outputs.
pub(crate) struct Outcome<'a> {
    machine: Machine<'a>,
}

/// One element of an output.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    number: Bounded,
    format: Format,
}

impl Interpreter {
    /// The error says what the reference has that cannot be interpreted.
    pub fn new(
        shader: &shader_module::Program,
        entry: &str,
        numbers: &[&str],
    ) -> Result<Self, String> {
        let shader_module::Program { module, info, source, .. } = shader;
        let lowered =
            || lower(module, info, entry, numbers, SourceMap::new("", &source.as_str().into()));
        let program = on_a_deep_stack(source, lowered)??;
        if program.has_subgroups {
            return Err("subgroups".into());
        }
        let type_of = |name: &&str| {
            let mut declared = module.overrides.iter().map(|(_, declared)| declared);
            let declared = declared.find(|declared| declared.name.as_deref() == Some(name))?;
            module.types[declared.ty].inner.scalar()
        };
        let overrides = numbers.iter().map(type_of).collect();
        Ok(Self { steps: step::steps(&program.ops), program, overrides })
    }

    pub fn run<'a>(&'a self, run: &Run<'a>) -> Result<Outcome<'a>, Fault> {
        let mut machine = Machine::new(self, run);
        match machine.run(0, self.steps.len()) {
            Ok(()) => Ok(Outcome { machine }),
            Err(Stop::Fault(fault)) => Err(fault),
            Err(Stop::OutOfLaps(at)) => Err(Fault {
                span: self.program.sites[machine.busiest_loop(at) as usize].span,
                cause: format!(
                    "does not end: it was in this loop after {} iterations",
                    run.most_laps
                ),
                is_out_of_laps: true,
            }),
        }
    }

    fn value_of_override(&self, place: usize, run: &Run<'_>) -> Bounded {
        let value = run.numbers[place];
        match self.overrides[place].map(|scalar| scalar.kind) {
            Some(ScalarKind::Float) => run.format.rounded(value, 0.0),
            Some(ScalarKind::Bool) => Bounded::integer((value != 0.0).into(), 0.0),
            _ => Bounded::integer((value as i64 as u32).into(), 0.0),
        }
    }
}

impl<'a> Run<'a> {
    fn binding(&self, variable: &Variable) -> Option<Binding<'a>> {
        let named = self.bindings.iter().find(|(name, _)| *name == variable.name);
        named.filter(|_| variable.space != AddressSpace::WorkGroup).map(|(_, binding)| *binding)
    }

    /// A sum of all the inputs, with room for the zeros that its partial sums start from.
    fn most_terms(&self) -> u32 {
        let lengths = self.bindings.iter().map(|(_, binding)| match binding {
            Binding::Input(words, _) => words.len(),
            Binding::Output(_) => 0,
        });
        (2 * lengths.sum::<usize>() + 16).try_into().unwrap_or(u32::MAX)
    }
}

impl Outcome<'_> {
    /// Where a value was first in doubt, and why.
    pub fn doubt(&self) -> Option<String> {
        self.machine.origin_of_doubt()
    }

    /// `None` if it was never written.
    pub fn elements(&self, output: &str) -> impl Fn(usize) -> Option<Element> {
        let Machine { code, memories, reals, .. } = &self.machine;
        let named = code.program.variables.iter().position(|variable| variable.name == output);
        let memory = named.map(|variable| &memories[variable]);
        move |at| {
            let Some(Memory::Cells(cells)) = memory else { return None };
            let number = match cells.is_lost {
                true => Bounded::DOUBT,
                false => cells.is_written[at].then_some(cells.values[at])?,
            };
            Some(Element { number, format: reals.format })
        }
    }
}

impl Element {
    /// A float's value once it is stored as `stored`, and its bound, which is infinite if it is in doubt.
    pub fn float(self, stored: Format) -> (f64, f64) {
        let number = self.number.settled(&self.format);
        let is_narrowed = stored.unit > self.format.unit;
        let kept = if is_narrowed { stored.rounded(number.value(), number.error) } else { number };
        let is_bounded = (kept.value() + kept.error).is_finite();
        (kept.value(), if is_bounded { kept.error } else { f64::INFINITY })
    }

    /// `None` if it is in doubt.
    pub fn word(self) -> Option<u32> {
        (self.number.error == 0.0).then_some(self.number.bits as u32)
    }
}
