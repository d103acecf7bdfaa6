//! A dense output that its kernel stores in another way than the operation does.

use super::placement::{Placement, from_halves, to_halves};
use super::recipe::{Action, Argument, Recipe, Step};
use crate::backend::{Bindings, JobError};
use crate::formula::NamedNumbers;
use crate::op::Vocabulary;
use crate::scalar::Scalar;

/// What lies between an output's lines. Every type holds it exactly.
const GAP: f64 = 1234.0;

pub(super) struct LaidOutput<T> {
    name: &'static str,
    placement: Placement,
    is_half: bool,
    gap: T,
    /// Whether the half that fills up the last word is one that the kernel has no cause to write.
    guards_spare_half: bool,
    /// The first write that was found in a gap.
    pub stray_write: Option<String>,
}

impl<T: Scalar> LaidOutput<T> {
    /// Makes their buffers. There are none if a lone output is stored as usual.
    pub fn all(
        recipe: &Recipe,
        numbers: &mut NamedNumbers,
        bindings: &mut Bindings<'_>,
    ) -> Result<Vec<Self>, JobError> {
        let Vocabulary { outputs, dense, .. } = recipe.op.vocabulary();
        let mut all = Vec::new();
        for dense in
            dense.iter().filter(|dense| outputs.iter().any(|(name, _)| *name == dense.name))
        {
            let name = dense.name;
            let (placement, is_half) =
                (Placement::of(recipe, *dense, numbers)?, recipe.storage.halves.contains(name));
            match is_half {
                true => bindings.output::<u16>(name, placement.len().next_multiple_of(2))?,
                false if placement.is_usual() && outputs.len() == 1 => break,
                false => bindings.output::<T>(name, placement.len())?,
            };
            // Zeroing an output takes in its gaps.
            let gap = T::from_f64(if recipe.cleared.contains(name) { 0.0 } else { GAP });
            let guards_spare_half =
                placement.len() % 2 == 1 && is_half && goes_by_halves(recipe, name);
            all.push(Self { name, placement, is_half, gap, guards_spare_half, stray_write: None });
        }
        Ok(all)
    }

    /// Takes its elements from the front of `row_major`.
    pub fn write(&self, bindings: &Bindings<'_>, row_major: &mut &[T]) -> Result<(), JobError> {
        let own = row_major.split_off(..self.placement.shape.iter().product()).unwrap_or(row_major);
        let mut laid = self.placement.lay_out(own, self.gap);
        laid.extend(self.guards_spare_half.then_some(self.gap));
        if self.is_half {
            bindings.write(self.name, &to_halves(&laid))
        } else {
            bindings.write(self.name, &laid)
        }
    }

    pub fn read(&mut self, bindings: &Bindings<'_>) -> Result<Vec<T>, JobError> {
        let Self { name, placement, .. } = *self;
        let laid =
            if self.is_half { from_halves(&bindings.read(name)?) } else { bindings.read(name)? };
        if let Some(index) = placement.changed_gap(&laid, self.gap) {
            self.stray_write.get_or_insert(format!(
                "wrote `{name}[{index}]`, in the gap that a leading dimension of {} leaves",
                placement.ld
            ));
        }
        let len = placement.len();
        if self.guards_spare_half && laid[len] != self.gap {
            self.stray_write
                .get_or_insert(format!("wrote past the end of `{name}`, at index {len}"));
        }
        Ok(placement.row_major(&laid))
    }
}

/// Whether every pass sees a buffer as single f16s, and none takes its length, which counts whole words.
fn goes_by_halves(recipe: &Recipe, buffer: &str) -> bool {
    let passes = recipe.steps.iter().filter_map(|step| match &step.action {
        Action::Pass(pass) => Some(pass),
        Action::Copy { .. } | Action::PrefixSum { .. } => None,
    });
    let is_copied_to =
        |step: &Step| matches!(&step.action, Action::Copy { into, .. } if into == buffer);
    !recipe.steps.iter().any(is_copied_to)
        && passes.flat_map(|pass| &pass.variables).all(|(_, argument)| match argument {
            Argument::Buffer { name, elements, is_length_read, .. } if name == buffer => {
                elements.stride == 2 && !is_length_read
            }
            Argument::Buffer { .. } | Argument::Numbers { .. } => true,
        })
}
