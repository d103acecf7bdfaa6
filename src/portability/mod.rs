//! Whether a shader compiles everywhere: each compiler's opinion, and what it needs of a device.

mod needs;
mod notices;
#[cfg(test)]
mod tests;
mod translate;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use naga::valid::Capabilities;
pub(crate) use needs::{Excess, Feature};
pub(crate) use notices::Notices;
use serde::Serialize;
#[cfg(test)]
pub(crate) use tests::assert_portable;

use crate::browser::{Choice, Compiler, Remark, Tone};
use crate::shader_module::{Constants, Program, Rejection, on_a_deep_stack};
use crate::shader_text::ShaderText;
use crate::source_map::{Place, SourceMap};
use crate::spec::named_enum;

pub(crate) const BROWSER: &str = "browser";
pub(crate) const DXC: &str = "DXC";

named_enum! {
    pub(crate) enum Verdict as "verdict" {
        Accepted = "ok",
        Warning = "warning",
        Rejected = "rejected",
        /// The shader uses a feature that WebGPU does not have, so no browser was asked.
        NativeOnly = "native_only",
        /// The target language lacks a feature that the shader uses.
        Unsupported = "unsupported",
        NotAsked = "not_asked",
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Opinion {
    pub compiler: &'static str,
    pub verdict: Verdict,
    pub message: String,
    #[serde(flatten)]
    pub spot: Option<Spot>,
}

/// A line of the user's own file.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Spot {
    pub file: String,
    pub line: u32,
    /// `file:line`, and the line with carets under it.
    pub excerpt: String,
}

impl From<Place> for Spot {
    fn from(place: Place) -> Self {
        Self { excerpt: place.excerpt(), file: place.file.to_string(), line: place.line }
    }
}

impl Opinion {
    fn new(compiler: &'static str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self { compiler, verdict, message: message.into(), spot: None }
    }

    fn at(self, spot: Option<Spot>) -> Self {
        Self { spot, ..self }
    }
}

/// All that is known of one entry point.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Table {
    pub files: Vec<String>,
    /// `None` if the shader has none, or naga could not read it.
    pub entry: Option<String>,
    /// The overrides that were taken to be 1, since nothing gives their values.
    pub assumed: Vec<String>,
    pub compilers: Vec<Opinion>,
    pub features: Vec<Feature>,
    pub limits: Vec<Excess>,
    /// It uses subgroups without `enable subgroups;`, which the browser was given all the same.
    pub lacks_directive: bool,
}

impl Table {
    /// Of a file that no compiler can be given, for a fault in one of its `#` lines.
    pub fn of_unassembled(file: String, fault: String) -> Self {
        Self {
            files: vec![file],
            entry: None,
            assumed: Vec::new(),
            compilers: vec![Opinion::new("directives", Verdict::Rejected, fault)],
            features: Vec::new(),
            limits: Vec::new(),
            lacks_directive: false,
        }
    }

    pub fn is_rejected(&self) -> bool {
        self.compilers.iter().any(|opinion| opinion.verdict == Verdict::Rejected)
    }
}

/// The compilers that this machine has.
pub(crate) struct Panel {
    /// Or why there is none.
    browser: Result<Compiler, String>,
    dxc: Option<PathBuf>,
    /// The browser's opinions, by text. It judges a whole module.
    heard: HashMap<Arc<str>, Opinion>,
}

impl Panel {
    pub fn convene(choice: &Choice) -> Self {
        Self {
            browser: Compiler::start(choice),
            dxc: which::which("dxc").ok(),
            heard: HashMap::new(),
        }
    }

    /// Its name and version.
    pub fn browser(&self) -> Option<String> {
        self.browser.as_ref().ok().map(Compiler::name)
    }

    /// Each compiler that cannot be asked, and why.
    pub fn absent(&self) -> BTreeMap<&'static str, String> {
        let browser = self.browser.as_ref().err().map(|cause| (BROWSER, cause.clone()));
        browser
            .into_iter()
            .chain(self.dxc.is_none().then(|| (DXC, "`dxc` is not on the PATH".into())))
            .collect()
    }

    /// A table for `entry`, or for each entry point, of `shader`.
    pub fn examine(
        &mut self,
        shader: &ShaderText,
        entry: Option<&str>,
        constants: &BTreeMap<String, f64>,
    ) -> Vec<Table> {
        let written = &*shader.wgsl;
        let text: Arc<str> = crate::kernels::engine::for_naga(written).into();
        let (map, has_directive) = (SourceMap::new("shader", &text), *text != *written);
        let parsed = Program::parse_with(&text, Capabilities::all());
        let needs = parsed.as_ref().map_or(Capabilities::empty(), |program| program.needs);
        let (features, has_subgroups) =
            (needs::features(needs), needs.contains(Capabilities::SUBGROUP));
        let browser = self.ask_browser(&text, &features, has_subgroups || has_directive);
        let naga = match &parsed {
            Ok(_) => Opinion::new("naga", Verdict::Accepted, ""),
            Err(Rejection { offset, cause }) => Opinion::new("naga", Verdict::Rejected, cause)
                .at(Some(shader.place(*offset).into())),
        };
        let whole = Table {
            files: shader.files.clone(),
            entry: None,
            assumed: Vec::new(),
            compilers: [naga].into_iter().chain(browser).collect(),
            features,
            limits: Vec::new(),
            lacks_directive: has_subgroups && !has_directive,
        };
        let Ok(program) = parsed else { return vec![whole] };
        let entries = program
            .module
            .entry_points
            .iter()
            .filter(|it| entry.is_none_or(|name| name == it.name));
        let of_entry = |entry: &naga::EntryPoint| {
            self.complete(whole.clone(), &program, &map, &entry.name, constants)
        };
        let tables: Vec<Table> = entries.map(of_entry).collect();
        if tables.is_empty() { vec![whole] } else { tables }
    }

    fn ask_browser(
        &mut self,
        text: &Arc<str>,
        features: &[Feature],
        has_subgroups: bool,
    ) -> Option<Opinion> {
        let named = |keep: &dyn Fn(&Feature) -> bool| {
            let names: Vec<&str> =
                features.iter().filter(|it| keep(it)).map(|it| &*it.name).collect();
            (!names.is_empty()).then(|| names.join(", "))
        };
        if let Some(names) = named(&|feature| feature.in_webgpu.is_none()) {
            return Some(Opinion::new(
                BROWSER,
                Verdict::NativeOnly,
                format!("WebGPU has no {names}"),
            ));
        }
        let browser = self.browser.as_mut().ok()?;
        if let Some(names) =
            named(&|feature| feature.in_webgpu.is_some_and(|name| !browser.has(name)))
        {
            return Some(Opinion::new(
                BROWSER,
                Verdict::NotAsked,
                format!("its adapter here has no {names}"),
            ));
        }
        let ask = || match browser.judge(text, has_subgroups && browser.has("subgroups")) {
            Ok(None) => Opinion::new(BROWSER, Verdict::Accepted, ""),
            Ok(Some(Remark { tone, message, place })) => {
                let verdict =
                    if tone == Tone::Error { Verdict::Rejected } else { Verdict::Warning };
                Opinion::new(BROWSER, verdict, message).at(place.map(Spot::from))
            }
            Err(cause) => {
                Opinion::new(BROWSER, Verdict::Rejected, format!("it gave no answer: {cause}"))
            }
        };
        Some(self.heard.entry(text.clone()).or_insert_with(ask).clone())
    }

    /// Adds what holds for one entry point alone.
    fn complete(
        &self,
        mut table: Table,
        program: &Program,
        map: &SourceMap,
        entry: &str,
        given: &BTreeMap<String, f64>,
    ) -> Table {
        let (constants, assumed) = settle(program, given);
        let heading = Spot::from(map.place(heading_of(&program.source, entry)));
        match program.specialise(entry, &constants) {
            Ok((module, info)) => {
                let translate = || {
                    translate::opinions((&module, &info), entry, program.needs, self.dxc.as_deref())
                };
                let opinions =
                    on_a_deep_stack(&program.source, translate).unwrap_or_else(|cause| {
                        vec![Opinion::new("translation", Verdict::NotAsked, cause)]
                    });
                let is_faulted =
                    |it: &Opinion| matches!(it.verdict, Verdict::Rejected | Verdict::Warning);
                let place =
                    |it: Opinion| if is_faulted(&it) { it.at(Some(heading.clone())) } else { it };
                table.compilers.extend(opinions.into_iter().map(place));
                table.limits = needs::excesses((&module, &info), entry, &heading);
            }
            Err(cause) if assumed.is_empty() => {
                table.compilers[0] =
                    Opinion::new("naga", Verdict::Rejected, cause).at(Some(heading));
            }
            Err(_) => {
                let advice =
                    "1 does not suit its overrides; check a manifest that gives their values";
                table.compilers.push(Opinion::new("translation", Verdict::NotAsked, advice));
            }
        }
        Table { entry: Some(entry.into()), assumed, ..table }
    }
}

/// A value for each override that needs one, and the names of those for which it is made up.
fn settle(program: &Program, given: &BTreeMap<String, f64>) -> (Constants, Vec<String>) {
    let (mut constants, mut assumed) = (Constants::new(), Vec::new());
    for (_, declared) in program.module.overrides.iter() {
        let Some(name) = &declared.name else { continue };
        let is_unset = declared.init.is_none() && !given.contains_key(name);
        assumed.extend(is_unset.then(|| name.clone()));
        let key = declared.id.map_or(name.clone(), |id| id.to_string());
        constants
            .extend(given.get(name).copied().or(is_unset.then_some(1.0)).map(|value| (key, value)));
    }
    (constants, assumed)
}

/// Where a function is named, which naga does not keep for an entry point.
fn heading_of(source: &str, name: &str) -> naga::Span {
    let is_declared = |start: &usize| {
        source[..*start].trim_end().ends_with("fn")
            && source[start + name.len()..].trim_start().starts_with('(')
    };
    let start = source.match_indices(name).map(|(start, _)| start).find(is_declared);
    let start = start.unwrap_or(source.find('\n').map_or(0, |end| end + 1));
    (start..start + if source[start..].starts_with(name) { name.len() } else { 0 }).into()
}
