//! What the browser's compiler says of a shader.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::link::{Description, Link};
use super::{Choice, keeper};
use crate::source_map::{Place, SourceMap};
use crate::virtual_device::Trouble;

/// It goes on the first line, which keeps the numbers of all.
const DIRECTIVE: &str = "enable subgroups;";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tone {
    /// It explains the message before it.
    Info,
    Warning,
    Error,
}

/// The gravest thing that it said.
#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub tone: Tone,
    pub message: String,
    pub place: Option<Place>,
}

/// As WebGPU gives it, in UTF-16 code units.
#[derive(Deserialize)]
struct Message {
    tone: Tone,
    message: String,
    offset: usize,
    length: usize,
}

pub(crate) struct Compiler {
    link: Link,
    about: Description,
}

impl Compiler {
    pub fn start(choice: &Choice) -> Result<Self, String> {
        keeper::start(choice)?;
        Link::open().map(|(link, about)| Self { link, about })
    }

    /// With its version.
    pub fn name(&self) -> String {
        self.about.browser()
    }

    /// By WebGPU's name for it.
    pub fn has(&self, feature: &str) -> bool {
        self.about.features.iter().any(|name| name == feature)
    }

    /// `wgsl` is as naga takes it.
    pub fn judge(
        &mut self,
        wgsl: &Arc<str>,
        has_subgroups: bool,
    ) -> Result<Option<Remark>, String> {
        let outcome = compile(&mut self.link, "shader", wgsl, has_subgroups);
        if let Err(Trouble::Lost(_)) = outcome {
            (self.link, _) = Link::open()?;
        }
        outcome.map_err(|trouble| trouble.to_string())
    }
}

/// The page keeps the module until the next, for a pipeline to be made from.
pub(super) fn compile(
    link: &mut Link,
    label: &str,
    wgsl: &Arc<str>,
    has_subgroups: bool,
) -> Result<Option<Remark>, Trouble> {
    let directive = if has_subgroups { DIRECTIVE } else { "" };
    let messages: Vec<Message> =
        link.ask(&json!({ "op": "compile", "code": format!("{directive}{wgsl}") }))?;
    let tone = messages.iter().map(|message| message.tone).max().filter(|tone| *tone > Tone::Info);
    let Some(first) = messages.iter().position(|message| Some(message.tone) == tone) else {
        return Ok(None);
    };
    let map = SourceMap::new(label, wgsl);
    let place_of = |Message { offset, length, .. }: &Message| {
        let start = offset.checked_sub(directive.len()).filter(|_| offset + length > 0)?;
        Some(map.place((byte_at(wgsl, start)..byte_at(wgsl, start + length)).into()))
    };
    let Message { tone, message, .. } = &messages[first];
    let notes = messages[first + 1..].iter().take_while(|note| note.tone == Tone::Info);
    let note = |note: &Message| match place_of(note) {
        Some(place) => format!("; {} (line {})", note.message, place.line),
        None => format!("; {}", note.message),
    };
    let message = message.trim().to_owned() + &notes.map(note).collect::<String>();
    Ok(Some(Remark { tone: *tone, message, place: place_of(&messages[first]) }))
}

fn byte_at(text: &str, code_units: usize) -> usize {
    let mut passed = 0;
    let is_past = |c: char| {
        passed += c.len_utf16();
        passed > code_units
    };
    text.find(is_past).unwrap_or(text.len())
}

#[test]
fn code_units_are_turned_into_bytes() {
    assert_eq!([0, 1, 2, 4, 9].map(|units| byte_at("aé😀b", units)), [0, 1, 3, 7, 8]);
}
