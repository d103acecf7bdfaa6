//! The kernels of `selftest`: correct controls, and copies of them with one fault planted in each.

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use toml::{Table, Value};

use crate::error::{Error, Result, ensure};
use crate::kernels::engine::embedded_shader;
use crate::manifest::Manifest;
use crate::spec::{Backend, Op, Platform};
use crate::text_file::TextFile;

/// How the name of each control begins.
pub(crate) const CONTROL: &str = "control";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlantedFault {
    pub op: Op,
    pub name: String,
    pub why: String,
    #[serde(default = "usual_control")]
    pub control: String,
    /// If only the sanitizer is sure to catch it: the hazard, or the execution, that it must name.
    pub sanitizer_says: Option<String>,
    /// Whether it shows so seldom that only the long scan is sure to catch it.
    #[serde(default)]
    pub is_rare: bool,
    /// Text that stands once in the control's shaders, and what takes its place.
    replace: String,
    with: String,
}

impl PlantedFault {
    /// Whether it is sure to be caught there. The sanitizer takes too few draws and entries for the rest.
    pub fn suits(&self, backend: Backend) -> bool {
        backend.platform() == Platform::Wgpu
            && self.sanitizer_says.is_some() == (backend == Backend::Sanitizer)
    }
}

fn usual_control() -> String {
    CONTROL.into()
}

#[derive(Deserialize)]
struct Faults {
    fault: Vec<PlantedFault>,
}

#[derive(Deserialize)]
struct Controls {
    kernel: Vec<Table>,
}

/// The faults, and the manifests of the controls and then of each fault.
pub(crate) fn planted_faults() -> Result<(Vec<PlantedFault>, Vec<Manifest>)> {
    plant(control_file)
}

/// The controls of the operations that are data are the examples that users read.
fn control_file(path: &str) -> Option<&'static str> {
    static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/examples/arrays");
    embedded_shader(path).or_else(|| EXAMPLES.get_file(path)?.contents_utf8())
}

fn plant<'a>(
    text_of: impl Fn(&str) -> Option<&'a str>,
) -> Result<(Vec<PlantedFault>, Vec<Manifest>)> {
    let embedded = |path: &str| {
        let text = text_of(path).ok_or_else(|| Error::Invalid(format!("no shader {path}")))?;
        // A checkout may have CRLF line ends, and the text that a fault replaces has LF.
        Ok(TextFile { path: path.into(), text: text.replace("\r\n", "\n") })
    };
    let Faults { fault: faults } = embedded("faults/faults.toml")?.toml()?;
    let (mut controls, mut manifests) = (Vec::new(), Vec::new());
    for path in ["faults/controls.toml", "plain.toml", "other_algorithms.toml"] {
        let mut file = embedded(path)?;
        if !path.starts_with("faults") {
            file.text = file.text.replace("\nname = \"", &format!("\nname = \"{CONTROL}_"));
        }
        controls.extend(file.toml::<Controls>()?.kernel);
        manifests.push(Manifest::gather(file, embedded)?);
    }
    for PlantedFault { op, name, control, replace, with, .. } in &faults {
        let is_its = |kernel: &&Table| {
            kernel["op"].as_str() == Some(op.name()) && kernel["name"].as_str() == Some(control)
        };
        let missing = || Error::Invalid(format!("{op}/{name} has no control"));
        let mut kernel = controls.iter().find(is_its).ok_or_else(missing)?.clone();
        kernel["name"] = name.as_str().into();
        let text = Table::from_iter([("kernel".into(), Value::from(vec![kernel]))]).to_string();
        let mut manifest =
            Manifest::gather(TextFile { path: format!("{op}/{name}").into(), text }, embedded)?;
        let places: usize =
            manifest.shaders.values().map(|shader| shader.text.matches(replace).count()).sum();
        ensure!(places == 1, "{op}/{name}: `{replace}` stands {places} times in its control");
        manifest
            .shaders
            .values_mut()
            .for_each(|shader| shader.text = shader.text.replace(replace, with));
        manifests.push(manifest);
    }
    Ok((faults, manifests))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Registry;
    use crate::portability::assert_portable;
    use crate::text_file::strings;

    #[test]
    fn every_operation_has_a_fault_and_every_fault_compiles() {
        let (faults, manifests) = planted_faults().unwrap();
        Registry::default().with_manifests(&manifests).unwrap();
        assert!(faults.len() >= 40);
        for op in Op::built_in() {
            assert!(faults.iter().any(|fault| fault.op == op), "{op}");
        }
    }

    #[test]
    fn a_checkout_with_crlf_line_ends_plants_the_same_faults() {
        let with_crlf = |path: &str| {
            let lines = control_file(path)?.lines();
            Some(&*lines.flat_map(|line| [line, "\r\n"]).collect::<String>().leak())
        };
        let [usual, converted] = [planted_faults(), plant(with_crlf)].map(|all| all.unwrap().1);
        assert!(
            usual.iter().flat_map(Manifest::texts).eq(converted.iter().flat_map(Manifest::texts))
        );
    }

    #[test]
    fn every_control_and_fault_is_portable() {
        let mut seen = std::collections::HashSet::new();
        let (faults, manifests) = planted_faults().unwrap();
        // A browser's compiler is right to refuse some of the sanitizer's faults.
        let is_hazard =
            |name: &str| faults.iter().any(|it| it.name == name && it.sanitizer_says.is_some());
        for manifest in manifests {
            for kernel in manifest.file.toml::<Controls>().unwrap().kernel {
                let [op, name] = ["op", "name"].map(|key| kernel[key].as_str().unwrap());
                let passes = kernel["pass"].as_array().unwrap();
                for names in passes.iter().filter_map(|pass| pass.get("shader")) {
                    let files = strings(names).unwrap().into_iter();
                    let source: String = files.map(|file| &*manifest.shaders[file].text).collect();
                    if !is_hazard(name) && seen.insert(source.clone()) {
                        assert_portable(&format!("selftest/{op}/{name}"), &source);
                    }
                }
            }
        }
        assert!(seen.len() >= 40, "only {} shaders were found", seen.len());
    }
}
