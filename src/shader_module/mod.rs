//! A user's shader, parsed and validated.

mod depth;
mod features;

use std::borrow::Cow;

pub(crate) use depth::{blocks_in, on_a_deep_stack};
pub(crate) use features::SHADER_FEATURES;
use naga::back::pipeline_constants::process_overrides;
use naga::front::wgsl::{Frontend, Options};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, WithSpan};

use crate::kernels::engine::for_naga;

/// A valid WGSL module.
pub(crate) struct Program {
    /// As naga takes it.
    pub source: String,
    pub module: Module,
    pub info: ModuleInfo,
    /// The optional features that it cannot do without.
    pub needs: Capabilities,
    pub hash: u64,
}

/// Why a source is no program, and the offset in it that is to blame.
pub(crate) struct Rejection {
    pub offset: usize,
    pub cause: String,
}

/// Override constants, by the key that wgpu knows each by.
pub(crate) type Constants = Vec<(String, f64)>;

impl Program {
    /// One that may use only the features that a device can be opened with.
    pub fn parse(source: &str) -> Result<Self, Rejection> {
        let features = SHADER_FEATURES.iter().map(|(.., capability)| *capability);
        Self::parse_with(source, features.chain([Capabilities::default()]).collect())
    }

    pub fn parse_with(source: &str, offered: Capabilities) -> Result<Self, Rejection> {
        depth::check_text(source)?;
        on_a_deep_stack(source, || Self::analyse(&for_naga(source), offered))
            .map_err(|cause| Rejection { offset: 0, cause })?
    }

    fn analyse(source: &str, offered: Capabilities) -> Result<Self, Rejection> {
        let start = |span: naga::Span| span.to_range().map(|range| range.start);
        let module = naga::front::wgsl::parse_str(source).map_err(|error| {
            let cause =
                [error.message()].into_iter().chain(error.notes()).collect::<Vec<_>>().join("; ");
            match error.labels().find_map(|(span, _)| start(span)) {
                None if cause.contains("recursion limit") => depth::too_many_brackets(source),
                offset => Rejection { offset: offset.unwrap_or(0), cause },
            }
        })?;
        depth::check_module(&module)?;
        let validate = |offered| Validator::new(ValidationFlags::all(), offered).validate(&module);
        let plain = validate(Capabilities::default()).ok();
        let mut needs = if plain.is_some() { Capabilities::default() } else { offered };
        let info = plain.map_or_else(|| validate(offered), Ok).map_err(|error| Rejection {
            // Spans go from the function inwards.
            offset: error.spans().filter_map(|(span, _)| start(*span)).last().unwrap_or(0),
            cause: name_variables(causes(&error), &module),
        })?;
        for capability in needs - Capabilities::default() {
            needs.set(capability, validate(needs - capability).is_err());
        }
        // A device that lacks a type refuses even the directive that enables it.
        let is_enabled = |capability: &Capabilities| {
            let options = Options { capabilities: !*capability, ..Options::new() };
            source.contains("enable") && Frontend::new_with_options(options).parse(source).is_err()
        };
        let unused = (Capabilities::SHADER_FLOAT16 | Capabilities::FLOAT64) - needs;
        let needs = (needs - Capabilities::default()) | unused.iter().filter(is_enabled).collect();
        let hash = xxhash_rust::xxh3::xxh3_64(source.as_bytes());
        Ok(Self { source: source.into(), module, info, needs, hash })
    }

    /// With its overrides replaced by their values.
    pub fn specialise(
        &self,
        entry: &str,
        constants: &Constants,
    ) -> Result<(Cow<'_, Module>, Cow<'_, ModuleInfo>), String> {
        let named = self.module.entry_points.iter().find(|one| one.name == entry);
        let (stage, constants) =
            (named.map(|one| (one.stage, entry)), constants.iter().cloned().collect());
        on_a_deep_stack(&self.source, || {
            process_overrides(&self.module, &self.info, stage, &constants)
        })?
        .map_err(|error| format!("the constants of `{entry}`: {error}"))
    }
}

fn causes<E: std::error::Error>(error: &WithSpan<E>) -> String {
    let (mut text, mut inner) = (error.as_inner().to_string(), error.as_inner().source());
    while let Some(cause) = inner {
        text = format!("{text}: {cause}");
        inner = cause.source();
    }
    text
}

/// naga speaks of a global variable by its number.
fn name_variables(cause: String, module: &Module) -> String {
    module.global_variables.iter().fold(cause, |cause, (handle, global)| {
        let name = global.name.as_deref().unwrap_or("?");
        cause.replace(&format!("Bindings for {handle:?}"), &format!("Bindings for `{name}`"))
    })
}

#[test]
fn a_type_that_is_enabled_and_never_used_is_still_needed() {
    let needs = |text| Program::parse(text).map(|program| program.needs).ok();
    assert_eq!(needs("enable f16; const A = 1;"), Some(Capabilities::SHADER_FLOAT16));
    assert_eq!(needs("// enable f16;\nconst A = 1;"), Some(Capabilities::empty()));
}
