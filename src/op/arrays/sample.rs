//! A case that is too large for its reference is checked in part: on some of the indices along those
//! sizes whose slices do not affect one another, such as the rows of a softmax.

use rand::seq::index;

use super::definition::Array;
use super::input::ArrayInput;
use super::values::Mode;
use super::wgsl::WgslReference;
use super::{Arrays, Expected};
use crate::error::Result;
use crate::stream::Stream;

/// The most work that is done for a whole reference, and what a sample is cut down to.
pub(super) const MOST_WORK: u64 = 1 << 28;
const SAMPLE_WORK: u64 = 1 << 26;

/// For each size, the indices that are kept, if not all.
type Choice = Vec<Option<Vec<usize>>>;

/// Comes with the number of elements that were computed. `None` if no sample is small enough.
pub(super) fn evaluate(
    reference: &WgslReference,
    arrays: &Arrays,
) -> Result<Option<(Expected, u64)>> {
    let input = &arrays.input;
    let axes: Vec<usize> =
        (0..input.sizes.len()).filter(|axis| is_independent(reference, input, *axis)).collect();
    let mut cut = input.clone();
    while cut.work() > SAMPLE_WORK {
        let longest =
            axes.iter().filter(|axis| cut.sizes[**axis] > 1).max_by_key(|axis| cut.sizes[**axis]);
        let Some(&longest) = longest else { break };
        cut.sizes[longest] /= 2;
    }
    if cut.work() > MOST_WORK || cut.check_domain().is_err() {
        return Ok(None);
    }
    let sizes = input.sizes.iter().zip(&cut.sizes).enumerate();
    let choice: Choice =
        sizes.map(|(axis, (all, kept))| (kept < all).then(|| some_of(*all, *kept, axis))).collect();
    let found = reference.evaluate(&sliced(arrays, &choice))?;
    let count = found.iter().map(|output| output.len() as u64).sum();
    let spread = |(array, found): (&Array, Vec<(f64, f64)>)| {
        let mut all = vec![(0.0, f64::INFINITY); input.len_of(array)];
        places(input, array, &choice)
            .into_iter()
            .zip(found)
            .for_each(|(at, element)| all[at] = element);
        all
    };
    Ok(Some((input.definition.outputs.iter().zip(found).map(spread).collect(), count)))
}

/// Tiles go wrong at the edges, so the last and the first are among them.
fn some_of(all: usize, kept: usize, axis: usize) -> Vec<usize> {
    let mut rng = Stream::new(0, "sample").block(axis);
    let others = index::sample(&mut rng, all.saturating_sub(2), kept.saturating_sub(2));
    let mut chosen: Vec<usize> =
        [all - 1, 0].into_iter().chain(others.iter().map(|at| at + 1)).take(kept).collect();
    chosen.sort_unstable();
    chosen
}

/// Where the kept elements of an array are, in row-major order.
fn places(input: &ArrayInput, array: &Array, choice: &Choice) -> Vec<usize> {
    let mut places = vec![0];
    for (extent, len) in array.shape.iter().zip(input.shape_of(array)) {
        let axis = input.definition.sizes.iter().position(|size| size.name == extent.text);
        let kept = axis.and_then(|axis| choice[axis].clone()).unwrap_or_else(|| (0..len).collect());
        places =
            places.iter().flat_map(|place| kept.iter().map(move |at| place * len + at)).collect();
    }
    places
}

fn sliced(arrays: &Arrays, choice: &Choice) -> Arrays {
    let mut input = arrays.input.clone();
    for (size, kept) in input.sizes.iter_mut().zip(choice) {
        *size = kept.as_ref().map_or(*size, Vec::len);
    }
    let slice = |(array, words): (&Array, &Vec<u32>)| {
        places(&arrays.input, array, choice).into_iter().map(|at| words[at]).collect()
    };
    Arrays { words: input.definition.inputs.iter().zip(&arrays.words).map(slice).collect(), input }
}

/// Tries it with that size as it is and the others small: a slice of the inputs must give that slice
/// of the outputs, to the bit.
fn is_independent(reference: &WgslReference, input: &ArrayInput, axis: usize) -> bool {
    let definition = input.definition;
    let name = definition.sizes[axis].name;
    let mut extents = definition.arrays().flat_map(|array| &array.shape);
    let is_plain = extents.all(|extent| extent.text == name || !extent.mentions(name));
    let is_in_each_output =
        definition.outputs.iter().all(|it| it.shape.iter().any(|it| it.text == name));
    if !is_plain || !is_in_each_output || input.sizes[axis] < 4 {
        return false;
    }
    let mut trial = ArrayInput::new(definition, input.sizes.clone(), Mode::Uniform)
        .with_parameters(input.parameters.clone());
    for (other, listed) in definition.sizes.iter().enumerate().filter(|(other, _)| *other != axis) {
        let least = listed.values.iter().filter(|size| **size > 2).min();
        trial.sizes[other] = trial.sizes[other].min(*least.unwrap_or(&usize::MAX));
    }
    if trial.work() > SAMPLE_WORK || trial.check_domain().is_err() {
        return false;
    }
    let mut choice: Choice = vec![None; input.sizes.len()];
    choice[axis] = Some(some_of(input.sizes[axis], input.sizes[axis] / 2, axis));
    let whole = Arrays::new(trial, 0);
    let (Ok(of_whole), Ok(of_part)) =
        (reference.evaluate(&whole), reference.evaluate(&sliced(&whole, &choice)))
    else {
        return false;
    };
    definition.outputs.iter().zip(of_whole).zip(of_part).all(|((array, of_whole), of_part)| {
        let places = places(&whole.input, array, &choice).into_iter();
        places
            .map(|at| of_whole[at].0.to_bits())
            .eq(of_part.iter().map(|(value, _)| value.to_bits()))
    })
}
