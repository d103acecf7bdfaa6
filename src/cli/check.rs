//! `kernel-assay check`

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::json;

use super::{Exit, Stop, say, say_json};
use crate::browser::Choice;
use crate::error::{Error, Result, ensure};
use crate::kernel::Registry;
use crate::manifest::{Manifest, ShaderPass};
use crate::portability::{BROWSER, DXC, Feature, Panel, Table, Verdict};
use crate::report::{counted, table};
use crate::shader_text::ShaderText;
use crate::text_file::TextFile;

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay check spmv.wgsl shaders/ kernels.toml")]
pub(super) struct Arguments {
    /// Shaders, folders to search for .wgsl files, or manifests, which end in .toml
    #[arg(value_name = "SHADER|MANIFEST", required = true)]
    paths: Vec<PathBuf>,
    /// Where a manifest's shaders are [default: beside the manifest]
    #[arg(long, value_name = "DIR")]
    shader_dir: Option<PathBuf>,
    #[command(flatten)]
    browser: Choice,
    /// Exit with 3 unless these compilers can be asked
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    require: Vec<Optional>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Optional {
    Browser,
    Dxc,
}

/// A shader, with the entry point and the overrides that a manifest gives it.
struct Subject {
    /// Or the table that says why there is none.
    text: Result<ShaderText, Box<Table>>,
    entry: Option<String>,
    constants: BTreeMap<String, f64>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    let mut subjects = Vec::new();
    for path in &arguments.paths {
        subjects.extend(gather(path, arguments.shader_dir.as_deref())?);
    }
    let mut seen = BTreeSet::new();
    subjects.retain(|Subject { text, entry, constants }| {
        let is_new = |text: &ShaderText| {
            seen.insert((text.wgsl.clone(), entry.clone(), format!("{constants:?}")))
        };
        text.as_ref().ok().is_none_or(is_new)
    });
    let mut panel = Panel::convene(&arguments.browser);
    let (absent, browser) = (panel.absent(), panel.browser());
    for required in &arguments.require {
        let name = match required {
            Optional::Browser => BROWSER,
            Optional::Dxc => DXC,
        };
        if let Some(cause) = absent.get(name) {
            return Err(Stop {
                exit: Exit::MissingBackend,
                message: format!("`{name}` is required, and {cause}"),
            });
        }
    }
    let examine = |Subject { text, entry, constants }| match text {
        Ok(text) => panel.examine(&text, entry.as_deref(), &constants),
        Err(table) => vec![*table],
    };
    let mut tables: Vec<Table> = subjects.into_iter().flat_map(examine).collect();
    let rejected = tables.iter().filter(|table| table.is_rejected()).count();
    if arguments.json {
        say_json(&json!({ "browser": browser, "not_asked": absent, "entry_points": tables }));
    } else {
        // What failed comes last, where the eye lands.
        tables.sort_by_key(Table::is_rejected);
        tables.iter().for_each(|table| say(describe(table, browser.as_deref()) + "\n"));
        absent.iter().for_each(|(name, cause)| say(format!("Not asked: {name}: {cause}.")));
        say(format!("{} checked, {rejected} rejected", counted(tables.len(), "entry point")));
    }
    Ok(if rejected == 0 { Exit::Success } else { Exit::Failure })
}

fn gather(path: &Path, shader_dir: Option<&Path>) -> Result<Vec<Subject>> {
    let ends_in =
        |path: &Path, end| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(end));
    let alone = |path: &Path| {
        let rejected = |fault: Error| {
            Table::of_unassembled(path.display().to_string(), fault.to_string()).into()
        };
        Ok(Subject {
            text: ShaderText::of(TextFile::read(path, "a shader")?).map_err(rejected),
            entry: None,
            constants: BTreeMap::new(),
        })
    };
    if path.is_dir() {
        let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
        let entries = entries
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let shaders: Vec<&Path> = entries
            .iter()
            .map(|entry| entry.path())
            .filter(|it| ends_in(it, "wgsl") && !it.is_dir())
            .collect();
        ensure!(!shaders.is_empty(), "{} has no .wgsl file", path.display());
        return shaders.into_iter().map(alone).collect();
    }
    if !ends_in(path, "toml") {
        return Ok(vec![alone(path)?]);
    }
    let manifest = Manifest::read(path, shader_dir)?;
    let passes = manifest.shader_passes()?;
    // A shader that naga rejects gets a table. Any other fault is the manifest's.
    if passes.iter().all(ShaderPass::compiles) {
        Registry::default().with_manifests(&[manifest])?;
    }
    Ok(passes
        .into_iter()
        .map(|it| Subject { text: Ok(it.text), entry: it.entry, constants: it.constants })
        .collect())
}

fn describe(found: &Table, browser: Option<&str>) -> String {
    let (mut rows, mut excerpts) = (Vec::new(), Vec::new());
    for opinion in &found.compilers {
        let name = browser.filter(|_| opinion.compiler == BROWSER).unwrap_or(opinion.compiler);
        let verdict = match opinion.verdict {
            Verdict::Rejected => "REJECTED".into(),
            Verdict::NativeOnly => "native-only".into(),
            other => other.name().replace('_', " "),
        };
        let remark = match &opinion.spot {
            Some(spot) => {
                excerpts.push(format!("\n  {name}: {}\n  {}", opinion.message, spot.excerpt));
                format!("{}:{}", spot.file, spot.line)
            }
            None => opinion.message.clone(),
        };
        rows.push([
            name.to_owned(),
            format!("{verdict}{}{remark}", if remark.is_empty() { "" } else { ": " }),
        ]);
    }
    let feature = |Feature { name, in_webgpu }: &Feature| match in_webgpu {
        Some("subgroups") if found.lacks_directive => {
            "subgroups (a browser also needs `enable subgroups;` in the text)".into()
        }
        Some(_) => name.clone(),
        None => format!("{name} (native-only)"),
    };
    let needs: Vec<String> = found
        .features
        .iter()
        .map(feature)
        .chain(found.limits.iter().map(ToString::to_string))
        .collect();
    if found.entry.is_some() || !needs.is_empty() {
        rows.push([
            "needs".into(),
            if needs.is_empty() { "only WebGPU's defaults".into() } else { needs.join("\n") },
        ]);
    }
    if !found.assumed.is_empty() {
        rows.push(["assumed".into(), format!("1 for {}", found.assumed.join(", "))]);
    }
    let entry = match (&found.entry, found.compilers[0].verdict) {
        (Some(name), _) => format!(": {name}"),
        (None, Verdict::Accepted) => ", which has no entry point".into(),
        (None, _) => String::new(),
    };
    format!("{}{entry}\n{}{}", found.files.join(" + "), table(rows), excerpts.concat())
}
