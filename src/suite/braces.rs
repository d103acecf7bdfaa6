//! Lists of choices within a spec.

use crate::error::{Error, Result, ensure};

/// The most specs that one spec's braces may stand for.
const MAX_EXPANSION: usize = 1000;

/// `dense:rows={1,2},cols=3` stands for `dense:rows=1,cols=3` and `dense:rows=2,cols=3`.
pub(super) fn expand_braces(text: &str) -> Result<Vec<String>> {
    let (mut expanded, mut rest) = (vec![String::new()], text);
    while let Some((before, inside)) = rest.split_once('{') {
        let (choices, after) = inside
            .split_once('}')
            .ok_or_else(|| Error::Invalid(format!("`{text}` has no closing brace")))?;
        let count = expanded.len() * choices.split(',').count();
        ensure!(count <= MAX_EXPANSION, "one spec may stand for at most {MAX_EXPANSION} specs");
        let extend = |head: String| {
            choices.split(',').map(move |choice| format!("{head}{before}{}", choice.trim()))
        };
        expanded = expanded.into_iter().flat_map(extend).collect();
        rest = after;
    }
    Ok(expanded.into_iter().map(|head| head + rest).collect())
}
