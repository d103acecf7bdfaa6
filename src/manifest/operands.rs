//! One case's numbers and buffers, as a manifest's kernel takes them.

use super::formats;
use super::placement::{Placement, to_halves};
use super::recipe::Recipe;
use crate::backend::{Gpu, JobError};
use crate::formula::{NamedNumbers, Number};
use crate::op::{Buffers, Problem, Window};
use crate::scalar::Scalar;

pub(super) fn numbers<T: Scalar>(recipe: &Recipe, problem: &Problem<T>) -> NamedNumbers {
    let given = problem.operands().numbers();
    let whole = given.whole.into_iter().map(|(name, count)| (name, count.into()));
    let real = given.real.into_iter().map(|(name, real)| (name, Number::Real(real)));
    let mut numbers: NamedNumbers = whole.chain(real).collect();
    if let Some(a) = problem.matrix().filter(|_| formats::are_offered(recipe.op)) {
        numbers.extend(formats::numbers(recipe, a));
    }
    for dense in [&formats::DENSE].into_iter().chain(&recipe.op.vocabulary().dense) {
        let placement = Placement::of(recipe, *dense, &mut numbers);
        numbers.extend(placement.map(|placement| (dense.ld, placement.ld.into())));
    }
    numbers
}

/// Those that some pass receives, each in the format, the order and the type that it is bound in.
/// Also the names of those that this pads with NaN.
pub(super) fn inputs<'a, T: Scalar>(
    recipe: &Recipe,
    problem: &'a Problem<T>,
    numbers: &mut NamedNumbers,
    gpu: &Gpu,
) -> Result<(Buffers<'a>, Vec<&'static str>), JobError> {
    let mut buffers = problem.operands().buffers();
    if let Some(a) = problem.matrix() {
        let converted = formats::convert(recipe, a, numbers, gpu)?;
        buffers.retain(|(name, _)| converted.iter().all(|(other, _)| other != name));
        buffers.extend(converted);
    }
    buffers.retain(|(name, _)| recipe.bound.contains(*name));
    let mut padded = Vec::new();
    for (name, bytes) in &mut buffers {
        let dense = recipe.op.vocabulary().dense.iter().find(|dense| dense.name == *name);
        let with_ld = dense.or((*name == formats::DENSE.name).then_some(&formats::DENSE));
        let mut is_padded = with_ld.is_some_and(|dense| recipe.bound.contains(dense.ld));
        let placement = dense.map(|dense| Placement::of(recipe, *dense, numbers)).transpose()?;
        if let Some(placement) = placement.filter(|placement| !placement.is_usual()) {
            let laid = placement.lay_out(&bytemuck::pod_collect_to_vec(bytes), T::nan());
            *bytes = bytemuck::pod_collect_to_vec(&laid).into();
        }
        if recipe.storage.halves.contains(*name) {
            is_padded |= bytes.len() / size_of::<T>() % 2 == 1;
            let halves = to_halves::<T>(&bytemuck::pod_collect_to_vec(bytes));
            *bytes = bytemuck::pod_collect_to_vec(&halves).into();
        }
        padded.extend(is_padded.then_some(*name));
    }
    Ok((buffers, padded))
}

/// A kernel that `can_seek` is told where in its seed's stream the window begins.
pub(super) fn window_numbers(window: Window, can_seek: bool) -> [(&'static str, Number); 4] {
    let seed = if can_seek { window.seed } else { window.own_seed() };
    [
        ("count", window.count.into()),
        ("seed", Number::Whole(seed.into())),
        ("seed_high", Number::Whole((seed >> 32).into())),
        ("first", Number::Whole(window.first.into())),
    ]
}
