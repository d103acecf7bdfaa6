//! Choosing combinations of one value from each of several axes.

use std::collections::BTreeSet;

/// Every combination, for axes of these lengths.
pub(super) fn every(lens: &[usize]) -> Vec<Vec<usize>> {
    let combination = |mut index: usize| {
        let value = |len: &usize| {
            let value = index % len;
            index /= len;
            value
        };
        lens.iter().map(value).collect()
    };
    (0..lens.iter().product()).map(combination).collect()
}

/// A few combinations in which each pair of values from two axes occurs. Greedy, and the same
/// every time.
pub(super) fn cover(lens: &[usize]) -> Vec<Vec<usize>> {
    if let [len] = *lens {
        return (0..len).map(|value| vec![value]).collect();
    }
    let axes = lens.len();
    let choices = |axis: usize| (0..lens[axis]).map(move |value| (axis, value));
    let mut uncovered = BTreeSet::new();
    for left in (0..axes).flat_map(choices) {
        uncovered.extend((left.0 + 1..axes).flat_map(choices).map(|right| (left, right)));
    }
    let mut combinations = Vec::new();
    while let Some((left, right)) = uncovered.pop_first() {
        let mut chosen = vec![left, right];
        for axis in (0..axes).filter(|axis| ![left.0, right.0].contains(axis)) {
            let pairs = |choice: (usize, usize)| {
                chosen.iter().map(move |&other| (choice.min(other), choice.max(other)))
            };
            // Ties rotate, so that no value is favoured once its pairs are all covered.
            let merit = |choice: &(usize, usize)| {
                let gained = pairs(*choice).filter(|pair| uncovered.contains(pair)).count();
                (gained, (choice.1 + combinations.len()) % lens[axis])
            };
            let best = choices(axis).max_by_key(merit).expect("no axis is empty");
            pairs(best).for_each(|pair| _ = uncovered.remove(&pair));
            chosen.push(best);
        }
        chosen.sort_unstable();
        combinations.push(chosen.into_iter().map(|(_, value)| value).collect());
    }
    combinations
}
