//! What the names in a user's shader suggest.

use crate::spec::Op;

const POINTERS: &str = "ptr ptrs indptr rowptr colptr offsets offset pointers starts";

/// `rowPtr` and `row_ptr` both give `row` and `ptr`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in "_".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some('_'));
        spaced.extend(c.to_lowercase());
    }
    spaced.split(['_', '.']).filter(|word| !word.is_empty()).map(String::from).collect()
}

pub(super) fn is_row_counts(name: &str) -> bool {
    words(name).iter().any(|word| ["nnz", "count", "counts"].contains(&word.as_str()))
}

/// Words that shaders use for one of our names, or for its last part.
fn synonyms(op: Op, name: &str) -> &'static str {
    match op.hints().synonyms.iter().find(|(ours, _)| *ours == name) {
        Some((_, words)) => words,
        None if name.ends_with("_ptr") => POINTERS,
        None if name.ends_with("_idx") => "idx indices index ind colidx col cols columns",
        None if name.ends_with("values") => "values vals val data entries",
        None => "",
    }
}

/// How much a shader's name suggests one of ours. It is 0 for not at all.
pub(super) fn likeness(op: Op, theirs: &str, ours: &str) -> usize {
    let (theirs, (owner, last)) = (words(theirs), ours.split_once('.').unwrap_or(("", ours)));
    let has = |word: &str| theirs.iter().any(|theirs| theirs == word);
    if theirs.join("_") == words(ours).join("_") {
        return 100;
    }
    let by_synonym =
        synonyms(op, ours).split(' ').filter(|word| has(word)).map(|word| 2 + word.len().min(2));
    let score = by_synonym.chain(has(last).then_some(3 + last.len().min(2))).max().unwrap_or(0);
    let names_owner = has(owner) || (owner == "c" && (has("out") || has("result")));
    score + 5 * usize::from(score > 0 && names_owner)
}

/// `row` or `col`, if a name speaks of just one of them.
fn axis(name: &str) -> Option<&'static str> {
    let words = words(name);
    let has = |axis: &&str| words.iter().any(|word| word.starts_with(*axis));
    let axes: Vec<_> = ["row", "col"].into_iter().filter(has).collect();
    (axes.len() == 1).then(|| axes[0])
}

/// Whether an input holds each entry's row, as in COO, where the operation offers row pointers. A
/// shader indexes pointers twice, for a row's start and its end.
pub(super) fn is_coordinates(op: Op, theirs: &str, times_indexed: usize) -> bool {
    let has_one_of =
        |list: &str| words(theirs).iter().any(|word| list.split(' ').any(|it| it == word));
    axis(theirs).is_some_and(|axis| Some(axis) == op.hints().compressed_axis)
        && !has_one_of(POINTERS)
        && (times_indexed < 2 || has_one_of("coo"))
}

/// Whether one name is of rows and the other of columns.
pub(super) fn crosses_axes(theirs: &str, ours: &str) -> bool {
    axis(theirs).zip(axis(ours)).is_some_and(|(theirs, ours)| theirs != ours)
}
