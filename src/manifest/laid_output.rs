//! A dense output that its kernel stores in another way than the operation does.

use super::operands::Numbers;
use super::placement::{Placement, from_halves, to_halves};
use super::recipe::Recipe;
use crate::backend::{Bindings, JobError};
use crate::scalar::Scalar;

/// What lies between an output's lines. Every type holds it exactly.
const GAP: f64 = 1234.0;

pub(super) struct LaidOutput<T> {
    name: &'static str,
    placement: Placement,
    is_half: bool,
    gap: T,
    /// The first write that was found in a gap.
    pub stray_write: Option<String>,
}

impl<T: Scalar> LaidOutput<T> {
    /// Makes its buffer. `None` if the output is stored as usual.
    pub fn new(
        recipe: &Recipe,
        numbers: &mut Numbers,
        bindings: &mut Bindings<'_>,
    ) -> Result<Option<Self>, JobError> {
        let vocabulary = recipe.op.vocabulary();
        let name = vocabulary.outputs[0].0;
        let Some(dense) = vocabulary.dense.iter().find(|dense| dense.name == name) else {
            return Ok(None);
        };
        let (placement, is_half) =
            (Placement::of(recipe, *dense, numbers)?, recipe.storage.halves.contains(name));
        match is_half {
            true => bindings.output::<u16>(name, placement.len().next_multiple_of(2))?,
            false if placement.is_usual() => return Ok(None),
            false => bindings.output::<T>(name, placement.len())?,
        };
        // Zeroing an output takes in its gaps.
        let gap = T::from_f64(if recipe.cleared.contains(name) { 0.0 } else { GAP });
        Ok(Some(Self { name, placement, is_half, gap, stray_write: None }))
    }

    pub fn write(&self, bindings: &Bindings<'_>, row_major: &[T]) -> Result<(), JobError> {
        let laid = self.placement.lay_out(row_major, self.gap);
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
        Ok(placement.row_major(&laid))
    }
}
