//! `kernel-assay export`

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{Exit, say};
use crate::error::{Error, Result};
use crate::matrix::Loader;
use crate::op::{AnyInput, Export, Problem};
use crate::run;
use crate::scalar::Scalar;
use crate::spec::{CaseId, Dtype};

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay export 'spmv/merge_path/f32/arrow:n=5000@values=uniform,beta=2' --out case")]
pub(super) struct Arguments {
    /// op/kernel/dtype/input, as a failure or --list prints it
    #[arg(value_name = "CASE-ID")]
    case: String,
    /// Folder for the files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write into --out even if it is not empty, replacing any earlier export there
    #[arg(long)]
    overwrite: bool,
    /// Seed of the run that the case is from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit> {
    let id: CaseId = arguments.case.parse()?;
    id.op.check_dtype(id.dtype)?;
    let input = AnyInput::parse(id.op, &id.input)?;
    let id = CaseId { input: input.to_string(), ..id };
    let mut export = Export::new(&arguments.out, arguments.overwrite)?;
    // Draws are not made here, so their number takes no memory.
    if !id.op.draws() {
        refuse(run::refusal_of(&input, arguments.seed)?)?;
    }
    export.note("case", id.to_string());
    export.note("op", id.op.name());
    export.note("dtype", id.dtype.name());
    export.note("seed", arguments.seed);
    input.export(&mut export);
    match id.dtype {
        Dtype::F32 => add_case::<f32>(&input, arguments.seed, &mut export)?,
        Dtype::F64 => add_case::<f64>(&input, arguments.seed, &mut export)?,
    }
    let files = export.finish()?;
    say(format!("Wrote to {}:", arguments.out.display()));
    let width = files.keys().map(String::len).max().unwrap_or(0);
    for (name, about) in &files {
        say(format!("  {name:width$}  {}", about.as_str().unwrap_or_default()));
    }
    Ok(Exit::Success)
}

fn refuse(refusal: Option<String>) -> Result<()> {
    refusal.map_or(Ok(()), |why| Err(Error::Invalid(format!("this case is too large: {why}"))))
}

fn add_case<T: Scalar>(input: &AnyInput, seed: u64, export: &mut Export) -> Result<()> {
    let problem = Problem::<T>::build(input, &mut Loader::new(seed))?;
    export.note("numbers", numbers(&problem));
    let Some(operation) = problem.operation() else { return problem.operands().export(export) };
    // Whatever can refuse the case comes before the first file.
    refuse(operation.refusal())?;
    let reference = operation.reference().map_err(Error::Invalid)?;
    export.note("input_hash", operation.hash());
    problem.operands().export(export)?;
    reference.export(&operation.output_shape(), export)
}

/// Under a manifest's names, each with the very value that a kernel gets.
fn numbers<T: Scalar>(problem: &Problem<T>) -> Map<String, Value> {
    let numbers = problem.operands().numbers();
    let exact = |typed: f64| match T::from_f64(typed).widen() {
        finite if finite.is_finite() => Value::from(finite),
        // JSON has no such number, and Python's `float` reads this text.
        infinite => infinite.to_string().into(),
    };
    let whole = numbers.whole.into_iter().map(|(name, count)| (name.into(), count.into()));
    whole.chain(numbers.real.into_iter().map(|(name, real)| (name.into(), exact(real)))).collect()
}
