//! Embedded shaders: their constants, and their source once specialised.

use std::collections::BTreeSet;

use crate::kernels::Real;
use crate::kernels::error::{Error, Result};

/// Each file under shaders/, with its text. build.rs lists them.
pub(super) const SHADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

/// A file under shaders/, as it stands.
pub(crate) const fn embedded_shader(path: &str) -> Option<&'static str> {
    let mut index = 0;
    while index < SHADERS.len() {
        let (name, text) = SHADERS[index];
        if name.len() == path.len() && stands_at(name.as_bytes(), 0, path) {
            return Some(text);
        }
        index += 1;
    }
    None
}

pub(super) const fn stands_at(text: &[u8], at: usize, word: &str) -> bool {
    let mut done = 0;
    while done < word.len() && at + done < text.len() && text[at + done] == word.as_bytes()[done] {
        done += 1;
    }
    done == word.len()
}

/// How a file under shaders/ is named where a hazard is reported.
pub(crate) const SHADER_FOLDER: &str = "kernel-assay/shaders/";
const IMPORT: &str = "// #import ";

/// A file under shaders/, with new values for some of its `const` and `alias` declarations.
///
/// Each file is valid WGSL once the files named on its `// #import` lines are added, with their
/// `enable` lines first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shader {
    path: &'static str,
    /// Tells apart two uses of one file in a record's pass times.
    role: Option<&'static str>,
    /// Each is a file to import, and the one that it stands in for.
    substitutes: Vec<[&'static str; 2]>,
    declarations: Vec<(&'static str, String)>,
}

impl Shader {
    pub fn new(path: &'static str) -> Self {
        Self { path, role: None, substitutes: Vec::new(), declarations: Vec::new() }
    }

    /// A shader whose `alias Scalar` is `T`.
    pub fn of<T: Real>(path: &'static str) -> Self {
        Self::new(path).with("Scalar", T::WGSL)
    }

    /// Replaces what follows the `=` in the declaration of `name`.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.declarations.push((name, value.to_string()));
        self
    }

    pub fn with_u32(self, name: &'static str, value: usize) -> Self {
        self.with(name, format!("{value}u"))
    }

    pub fn importing(mut self, path: &'static str, in_place_of: &'static str) -> Self {
        self.substitutes.push([path, in_place_of]);
        self
    }

    pub fn labelled(self, role: &'static str) -> Self {
        Self { role: Some(role), ..self }
    }

    pub fn label(&self) -> String {
        let name = self.path.trim_end_matches(".wgsl");
        self.role.map_or(name.into(), |role| format!("{name} ({role})"))
    }

    /// The whole text, as the WGSL specification and browsers want it.
    pub(super) fn source(&self) -> Result<String> {
        let (mut paths, mut lines) = (vec![self.path], Vec::new());
        let mut directives = BTreeSet::new();
        let mut next = 0;
        while let Some(&path) = paths.get(next) {
            let substitute = self.substitutes.iter().find(|[_, usual]| *usual == path);
            let path = substitute.map_or(path, |[other, _]| other);
            let text = embedded_shader(path);
            lines.push(format!("// #line 1 \"{SHADER_FOLDER}{path}\""));
            for line in text.ok_or_else(|| Error::Device(format!("no shader {path}")))?.lines() {
                let import = line.strip_prefix(IMPORT);
                paths.extend(import.filter(|import| !paths.contains(import)));
                let is_directive = line.starts_with("enable ");
                directives.extend(is_directive.then_some(line));
                // A blank line keeps the numbers of those after it.
                lines.push(if is_directive || import.is_some() {
                    String::new()
                } else {
                    line.into()
                });
            }
            next += 1;
        }
        for (name, value) in &self.declarations {
            let heads = ["const", "alias"].map(|keyword| format!("{keyword} {name} = "));
            let declared = lines.iter_mut().find_map(|line| {
                heads.iter().find(|head| line.starts_with(*head)).map(|head| (line, head))
            });
            let missing = || Error::Device(format!("{} does not declare {name}", self.path));
            let (line, head) = declared.ok_or_else(missing)?;
            *line = format!("{head}{value};");
        }
        if self.declarations.iter().any(|(_, value)| value == "f64") {
            directives.insert("enable wgpu_f64;");
        }
        Ok(directives.into_iter().map(String::from).chain(lines).collect::<Vec<_>>().join("\n"))
    }
}
