//! Operations that are data: arrays in, arrays out, and a reference that says what is right.

mod command;
mod declare;
mod definition;
mod input;
mod judging;
mod npy;
mod raw;
mod sample;
mod values;
mod wgsl;

pub(crate) use command::{allow_commands, command_timeout};
pub(super) use declare::descriptor_of;
pub(crate) use declare::{Declaration, declare_all};
pub(crate) use definition::Definition;
pub(crate) use input::ArrayInput;
pub(crate) use values::Mode;
pub(super) use values::number_in;

use self::definition::Array;
use super::vocabulary::{Buffers, Quantities, bytes};
use super::{Export, Operands, Reference};
use crate::error::Result;
use crate::formula::Number;
use crate::scalar::Scalar;
use crate::spec::Dtype;

/// What a reference makes of a case.
#[derive(Default)]
struct Expected {
    /// For each output, every element's value and bound. The bound is infinite where there is none.
    outputs: Vec<Vec<(f64, f64)>>,
    /// How many of the elements were computed, if not all.
    sampled: Option<u64>,
    /// Where the reference was first in doubt, and why.
    doubt: Option<String>,
}

/// A listing has at most this many values.
const MOST_LISTED: usize = 32;

/// The operands of `matmul`, `softmax` or any other operation that an `[[op]]` declares.
///
/// A kernel's result is its outputs one after another, each row-major. An integer stands in it as the
/// `f32` with the same bits.
pub struct Arrays {
    pub(crate) input: ArrayInput,
    /// Of each input.
    words: Vec<Vec<u32>>,
}

impl Arrays {
    pub(crate) fn new(input: ArrayInput, seed: u64) -> Self {
        Self {
            words: (0..input.definition.inputs.len()).map(|at| input.fill(at, seed)).collect(),
            input,
        }
    }

    /// A size, a parameter, or an array's `len`, `rows` or `cols`, by the name that a manifest gives it.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.input.numbers().get(name).map(|number| number.real())
    }

    /// An input, row-major. `V` is its own type: `f32`, `u32` or `i32`.
    pub fn input<V: bytemuck::Pod>(&self, name: &str) -> Option<&[V]> {
        let at = self.input.definition.inputs.iter().position(|array| array.name == name)?;
        bytemuck::try_cast_slice(&self.words[at]).ok()
    }

    /// Every input written out, if they are tiny.
    pub(crate) fn listing(&self) -> Option<String> {
        let line = |(array, words): (&Array, &Vec<u32>)| {
            let integers = self.input.integers_of(array);
            let spell = |word: &u32| match integers {
                Some(_) => number_in(*word, integers).to_string(),
                None => format!("{:?}", f32::from_bits(*word)),
            };
            let row_len = self.input.shape_of(array).last().copied().unwrap_or(1).max(1);
            let rows =
                words.chunks(row_len).map(|row| Vec::from_iter(row.iter().map(spell)).join(", "));
            format!("{} = [{}]", array.name, Vec::from_iter(rows).join("; "))
        };
        let is_tiny = self.words.iter().map(Vec::len).sum::<usize>() <= MOST_LISTED;
        is_tiny.then(|| {
            Vec::from_iter(self.input.definition.inputs.iter().zip(&self.words).map(line))
                .join("\n")
        })
    }

    pub(crate) fn export_reference(
        &self,
        reference: &Reference,
        export: &mut Export,
    ) -> Result<()> {
        for (array, range) in self.outputs() {
            let has_others = self.input.definition.outputs.len() > 1;
            let suffix = if has_others { format!(".{}", array.name) } else { String::new() };
            let about = format!("The expected `{}`, in f64", array.name);
            export.expected(
                &suffix,
                &about,
                &self.input.shape_of(array),
                &reference.elements[range],
            )?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Arrays {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Arrays({}/{})", self.input.definition.op, self.input)
    }
}

impl ArrayInput {
    /// Such as `y[3, 0]`.
    fn element_name(&self, array: &Array, mut index: usize) -> String {
        let mut places = Vec::new();
        for side in self.shape_of(array).into_iter().rev() {
            places.insert(0, (index % side).to_string());
            index /= side;
        }
        if places.is_empty() {
            array.name.into()
        } else {
            format!("{}[{}]", array.name, places.join(", "))
        }
    }
}

impl Operands for Arrays {
    fn buffers(&self) -> Buffers<'_> {
        let inputs = self.input.definition.inputs.iter().zip(&self.words);
        inputs.map(|(array, words)| (array.name, bytes(&words[..]))).collect()
    }

    fn numbers(&self) -> Quantities {
        let mut quantities = Quantities::default();
        for (name, number) in self.input.numbers() {
            match number {
                Number::Whole(whole) => quantities.whole.push((name, whole as usize)),
                Number::Real(real) => quantities.real.push((name, (real as f32).as_typed())),
            }
        }
        quantities
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        export.note("description", format!("expected = {}(the inputs)", self.input.definition.op));
        for (array, words) in self.input.definition.inputs.iter().zip(&self.words) {
            let (name, shape, words) =
                (array.name, self.input.shape_of(array), words.iter().copied());
            match self.input.integers_of(array) {
                None => export.array(name, "An input", &shape, words.map(f32::from_bits)),
                Some(Dtype::I32) => {
                    export.array(name, "An input", &shape, words.map(u32::cast_signed))
                }
                Some(_) => export.array(name, "An input", &shape, words),
            }?;
        }
        Ok(())
    }
}
