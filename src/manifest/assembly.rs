//! The text of a pass's shader, from its `shader`, `prelude`, `replace` and `defines`.

use serde::Deserialize;
use toml::Value;

use super::raw::RawPass;
use crate::error::{Error, Result, ensure};
use crate::shader_text::{Edits, Find, Piece, ShaderText, with_lf};
use crate::text_file::{TextFile, one_or_many};

/// A shader that is part of a larger file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Excerpt {
    file: String,
    from: String,
    to: String,
}

/// `None` for a pass that names no shader.
pub(super) fn shader_of(
    manifest: &TextFile,
    pass: &RawPass,
    find: Find<'_>,
) -> Result<Option<ShaderText>> {
    let Some(shader) = &pass.shader else { return Ok(None) };
    let edits = edits_of(manifest, pass)?;
    let prelude = pass.prelude.as_ref().map(|text| Piece::quoted(manifest, text));
    manifest.with(shader, |items| {
        let items = one_or_many(items);
        ensure!(!items.is_empty(), "this list of shaders is empty");
        let pieces = items.iter().map(|item| piece_of(item, find)).collect::<Result<_>>()?;
        ShaderText::assemble(prelude, pieces, &edits, find).map(Some)
    })
}

fn piece_of(item: &Value, find: Find<'_>) -> Result<Piece> {
    const FORMS: &str = "a shader is a path in quotes, or { file = ..., from = ..., to = ... }";
    match item {
        Value::String(name) => Ok(Piece::whole(name, find(name)?)),
        Value::Table(_) => {
            let Excerpt { file, from, to } = item.clone().try_into().map_err(|error| {
                Error::Invalid(format!("{}: {FORMS}", error.message().replace("field `", "key `")))
            })?;
            Piece::whole(&file, find(&file)?).between(&from, &to)
        }
        _ => Err(Error::Invalid(FORMS.into())),
    }
}

fn edits_of(manifest: &TextFile, pass: &RawPass) -> Result<Edits> {
    let mut edits = Edits::default();
    for (key, value) in &pass.replace {
        manifest.with(key, |old| {
            ensure!(!old.is_empty(), "the text to replace may not be empty");
            edits.replacements.insert(with_lf(old), with_lf(&text_of(value)?));
            Ok(())
        })?;
    }
    for (key, value) in &pass.defines {
        // A macro stays on its line, so that the lines after it keep their numbers.
        let text = manifest.with(key, |_| text_of(value))?.replace(['\r', '\n'], " ");
        edits
            .defines
            .insert(key.get_ref().clone(), (value.as_bool() != Some(false)).then_some(text));
    }
    Ok(edits)
}

/// A value as it goes into a shader.
pub(super) fn text_of(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(whole) => Ok(whole.to_string()),
        Value::Float(real) => Ok(format!("{real:?}")),
        Value::Boolean(truth) => Ok(truth.to_string()),
        _ => Err(Error::Invalid(format!(
            "expected text, a number, true or false, not a TOML {}",
            value.type_str()
        ))),
    }
}
