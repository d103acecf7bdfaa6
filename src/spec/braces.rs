//! Lists of choices within a spec.

use std::path::Path;

use crate::error::{Error, Result, ensure};

/// The most specs that one spec's braces may stand for.
const MAX_EXPANSION: usize = 1000;
/// The most text that they may come to.
const MAX_BYTES: usize = 16 << 20;

/// `dense:rows={1,2},cols=3` stands for `dense:rows=1,cols=3` and `dense:rows=2,cols=3`.
pub(crate) fn expand_braces(text: &str) -> Result<Vec<String>> {
    let (mut expanded, mut rest) = (vec![String::new()], text);
    while let Some((before, inside)) = rest.split_once('{') {
        let (choices, after) = inside
            .split_once('}')
            .ok_or_else(|| Error::Invalid(format!("`{text:.80}` has no closing brace")))?;
        let count = expanded.len() * choices.split(',').count();
        ensure!(
            count <= MAX_EXPANSION && count * text.len() <= MAX_BYTES,
            "one spec may stand for at most {MAX_EXPANSION} specs, of {} MiB in all",
            MAX_BYTES >> 20
        );
        let extend = |head: String| {
            choices.split(',').map(move |choice| format!("{head}{before}{}", choice.trim()))
        };
        expanded = expanded.into_iter().flat_map(extend).collect();
        rest = after;
    }
    Ok(expanded.into_iter().map(|head| head + rest).collect())
}

/// As `expand_braces`, for text that may hold a file's name. As in a shell, braces with no comma
/// between them stand for themselves, and so do those in the name of a file that exists.
pub(crate) fn expand_argument(text: &str) -> Result<Vec<String>> {
    let mut groups = text.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    match groups.any(|(inside, _)| inside.contains(',')) && !Path::new(text).exists() {
        true => expand_braces(text),
        false => Ok(vec![text.into()]),
    }
}
