//! `kernel-assay inspect`

use std::path::Path;

use serde_json::{Value, json};

use super::flags::expand_each;
use super::{Exit, say, say_json};
use crate::error::Result;
use crate::matrix::{Csr, MatrixSpec};
use crate::report::table;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay inspect web.mtx
  kernel-assay inspect stencil:points=27,side=16 --json")]
pub(super) struct Arguments {
    /// Matrix Market files, plain or gzipped, or specs such as rmat:scale=16,degree=16
    #[arg(required = true, value_name = "FILE|SPEC")]
    matrices: Vec<String>,
    /// Print JSON: an object, or a list of them for several matrices
    #[arg(long)]
    json: bool,
    /// Keep the file's pattern alone; this admits complex files
    #[arg(long)]
    pattern_only: bool,
    /// Seed of a generated matrix
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit> {
    let (names, mut all) = (expand_each(&arguments.matrices)?, Vec::new());
    for name in &names {
        let spec = MatrixSpec::from_argument(name, Path::new(""), arguments.pattern_only)?;
        let facts = facts_of(&spec.load(arguments.seed)?.into_csr()?);
        if !arguments.json {
            (names.len() > 1).then(|| say(name));
            show(&facts);
        }
        all.push(facts);
    }
    match (arguments.json, &all[..]) {
        (false, _) => {}
        (true, [only]) => say_json(only),
        (true, _) => say_json(&all),
    }
    Ok(Exit::Success)
}

fn facts_of(matrix: &Csr<f64>) -> Value {
    let (info, values) = (matrix.describe(), matrix.values());
    let magnitudes = || values.iter().map(|value| value.abs());
    let mut facts = json!(info);
    for (name, value) in [
        ("sum", number(compensated_sum(values.iter().copied()))),
        ("sum_abs", number(compensated_sum(magnitudes()))),
        ("max_abs", magnitudes().reduce(f64::max).map_or(Value::Null, number)),
        (
            "min_abs_nonzero",
            magnitudes().filter(|size| *size > 0.0).reduce(f64::min).map_or(Value::Null, number),
        ),
        ("explicit_zeros", magnitudes().filter(|size| *size == 0.0).count().into()),
        ("non_finite", magnitudes().filter(|size| !size.is_finite()).count().into()),
    ] {
        facts[name] = value;
    }
    facts
}

fn show(facts: &Value) {
    let shown = facts.as_object().into_iter().flatten().filter(|(name, _)| *name != "thumbnail");
    say(table(shown.map(|(name, value)| [name.clone(), value.to_string().replace('"', "")])));
    const SHADES: &[u8; 10] = b" .:-=+*#%@";
    for line in facts["thumbnail"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let shades =
            line.bytes().flat_map(|level| [char::from(SHADES[usize::from(level - b'0')]); 2]);
        say(format!(" |{}|", shades.collect::<String>()));
    }
}

/// JSON has no infinity or NaN, so those are strings.
fn number(value: f64) -> Value {
    if value.is_finite() { value.into() } else { value.to_string().to_lowercase().into() }
}

/// Neumaier's sum: the entries of real matrices often cancel almost wholly.
fn compensated_sum(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, lost) = values.fold((0.0_f64, 0.0), |(sum, lost), value| {
        let (larger, smaller) = if sum.abs() >= value.abs() { (sum, value) } else { (value, sum) };
        (sum + value, lost + (larger - (sum + value) + smaller))
    });
    if sum.is_finite() { sum + lost } else { sum }
}
