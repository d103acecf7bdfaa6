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

/// The most work that is done for a whole reference, what a sample is cut down to, and what a trial is.
const MOST_WORK: u64 = 1 << 28;
const SAMPLE_WORK: u64 = 1 << 26;
const TRIAL_WORK: u64 = 1 << 23;

/// For each size, the indices that are kept, if not all.
type Choice = Vec<Option<Vec<usize>>>;

/// Where no sample is small enough, it is one of no elements.
pub(super) fn whole_or_part(reference: &WgslReference, arrays: &Arrays) -> Result<Expected> {
    let input = &arrays.input;
    if input.work() <= MOST_WORK {
        return reference.evaluate(arrays);
    }
    // The product of its sizes may be far more than it takes.
    if !input.definition.states_its_work()
        && input.elements() < SAMPLE_WORK
        && let Ok(whole) = reference.evaluate_within(arrays, SAMPLE_WORK)?
    {
        return Ok(whole);
    }
    let unknown = |array| vec![(0.0, f64::INFINITY); input.len_of(array)];
    let mut outputs: Vec<_> = input.definition.outputs.iter().map(unknown).collect();
    let Some((choice, found)) = sample(reference, arrays)? else {
        return Ok(Expected { outputs, sampled: Some(0), doubt: None });
    };
    let count = found.outputs.iter().map(|output| output.len() as u64).sum();
    for ((array, all), found) in
        input.definition.outputs.iter().zip(&mut outputs).zip(found.outputs)
    {
        places(input, array, &choice).into_iter().zip(found).for_each(|(at, it)| all[at] = it);
    }
    Ok(Expected { outputs, sampled: Some(count), doubt: found.doubt })
}

fn sample(reference: &WgslReference, arrays: &Arrays) -> Result<Option<(Choice, Expected)>> {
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
    if cut.work() > MOST_WORK || !cut.is_sound() {
        return Ok(None);
    }
    let sizes = input.sizes.iter().zip(&cut.sizes).enumerate();
    let choice: Choice =
        sizes.map(|(axis, (all, kept))| (kept < all).then(|| some_of(*all, *kept, axis))).collect();
    let part = sliced(arrays, &choice);
    let found = reference.evaluate(&part)?;
    // The trials had small sizes, so it is tried once more with these.
    let is_sound = (0..choice.len())
        .filter(|axis| choice[*axis].is_some())
        .all(|axis| slices_agree(reference, &part, &found, axis));
    Ok(is_sound.then_some((choice, found)))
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

/// Tries it with that size as it is and the others small, and then with each of the others large too.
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
    (0..input.sizes.len()).all(|partner| {
        let mut trial = ArrayInput::new(definition, input.sizes.clone(), Mode::Uniform)
            .with_parameters(input.parameters.clone());
        let others =
            definition.sizes.iter().enumerate().filter(|(at, _)| ![axis, partner].contains(at));
        for (other, listed) in others {
            let least = listed.values.iter().filter(|size| **size > 2).min();
            trial.sizes[other] = trial.sizes[other].min(*least.unwrap_or(&usize::MAX));
        }
        let most_work = if partner == axis { SAMPLE_WORK } else { TRIAL_WORK };
        while trial.work() > most_work {
            let halvable = [axis, partner].into_iter().filter(|at| !definition.sizes[*at].is_fixed);
            let longer =
                halvable.filter(|at| trial.sizes[*at] >= 8).max_by_key(|at| trial.sizes[*at]);
            let Some(longer) = longer else { break };
            trial.sizes[longer] /= 2;
        }
        if trial.work() > SAMPLE_WORK || !trial.is_sound() {
            return partner != axis;
        }
        let whole = Arrays::new(trial, 0);
        reference.evaluate(&whole).is_ok_and(|found| slices_agree(reference, &whole, &found, axis))
    })
}

/// Whether some slices of the inputs, in reverse, give those slices of what was `found`, to the bit.
fn slices_agree(reference: &WgslReference, whole: &Arrays, found: &Expected, axis: usize) -> bool {
    let (input, len) = (&whole.input, whole.input.sizes[axis]);
    let mut choice: Choice = vec![None; input.sizes.len()];
    choice[axis] = Some(some_of(len, len.div_ceil(2), axis).into_iter().rev().collect());
    reference.evaluate(&sliced(whole, &choice)).is_ok_and(|part| {
        let mut outputs = input.definition.outputs.iter().zip(&found.outputs).zip(part.outputs);
        outputs.all(|((array, found), part)| {
            let expected =
                places(input, array, &choice).into_iter().map(|at| found[at].0.to_bits());
            expected.eq(part.iter().map(|(value, _)| value.to_bits()))
        })
    })
}
