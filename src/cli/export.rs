//! `kernel-assay export`

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{Exit, say, warn};
use crate::backend::{Device, Selector};
use crate::browser::Choice;
use crate::builtin::{ExportedFile, export_passes};
use crate::error::{Error, Result};
use crate::kernel::{Kernel, Registry};
use crate::matrix::Loader;
use crate::op::{AnyInput, Export, Half, Problem, Window};
use crate::record::DeviceKind;
use crate::run;
use crate::scalar::Scalar;
use crate::spec::{Backend, CaseId, Dtype, Limits, Platform};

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
    /// The adapter whose passes a built-in kernel's export has [default: a GPU, else a software adapter]
    #[arg(long)]
    backend: Option<Selector>,
    /// `default` gives passes that any browser can run, and `native` those of a run on this adapter
    #[arg(long, value_name = "native|default", default_value = "default")]
    limits: Limits,
    #[command(flatten)]
    browser: Choice,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit> {
    let id: CaseId = arguments.case.parse()?;
    id.op.check_dtype(id.dtype)?;
    let input = AnyInput::parse(id.op, &id.input)?;
    let input =
        input.in_half((id.dtype == Dtype::F16).then(|| input.half().unwrap_or(Half::THROUGHOUT)));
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
    let builtin = Registry::builtin();
    let lack = match id.dtype {
        Dtype::F32 => add_all(arguments, &id, &input, builtin.f32_kernels(), &mut export)?,
        Dtype::F16 => add_all(arguments, &id, &input, builtin.f16_kernels(), &mut export)?,
        Dtype::F64 => add_all(arguments, &id, &input, builtin.f64_kernels(), &mut export)?,
    };
    let files = export.finish()?;
    say(format!("Wrote to {}:", arguments.out.display()));
    let mut lines: Vec<(&str, &str)> = (files.iter())
        .map(|(path, about)| (path.split_inclusive('/').next(), about.as_str()))
        .filter_map(|(name, about)| name.zip(about))
        .collect();
    lines.dedup();
    let width = lines.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    lines.iter().for_each(|(name, about)| say(format!("  {name:width$}  {about}")));
    let Some(lack) = lack else { return Ok(Exit::Success) };
    warn(format!("There is no passes.json: {lack}"));
    Ok(if arguments.backend.is_some() { Exit::Failure } else { Exit::Success })
}

/// Returns why the kernel's passes are left out, if they are.
fn add_all<T: Scalar>(
    arguments: &Arguments,
    id: &CaseId,
    input: &AnyInput,
    builtin: &[Box<dyn Kernel<T>>],
    export: &mut Export,
) -> Result<Option<String>> {
    let problem = Problem::<T>::build(input, &mut Loader::new(arguments.seed))?;
    add_case(&problem, export)?;
    let wanted = (id.op, id.kernel.as_str(), Platform::Wgpu);
    let Some(kernel) = builtin.iter().find(|one| (one.op(), one.name(), one.platform()) == wanted)
    else {
        return Ok(Some(format!("`{}` is not a built-in WGSL kernel for {}", id.kernel, id.op)));
    };
    let selectors = arguments.backend.as_slice();
    let is_wanted = |backend: Backend| {
        backend.platform() == Platform::Wgpu
            && run::is_chosen(backend, selectors, &arguments.browser)
    };
    let devices = run::usable_devices(
        &run::survey(is_wanted, arguments.limits, &arguments.browser)?,
        selectors,
        &[],
    );
    let Some(info) = devices
        .iter()
        .min_by_key(|info| (info.backend != Backend::Browser, info.kind != DeviceKind::Gpu))
    else {
        return Ok(Some("no usable wgpu adapter fits; see `kernel-assay devices`".into()));
    };
    let window = Window::new(arguments.seed, input.draws());
    let made = Device::open(info).and_then(|it| export_passes(&**kernel, &it, &problem, window));
    match made {
        Ok(files) => files.into_iter().try_for_each(|ExportedFile { path, about, bytes }| {
            export.file(&path, about, |out| out.write_all(&bytes))
        })?,
        Err(error) if arguments.limits == Limits::Default => {
            return Ok(Some(format!("{error}, at default limits; try --limits native")));
        }
        Err(error) => return Ok(Some(format!("on {}, {error}", info.id))),
    }
    export.note("adapter", info.id.as_str());
    Ok(None)
}

fn refuse(refusal: Option<String>) -> Result<()> {
    refusal.map_or(Ok(()), |why| Err(Error::Invalid(format!("this case is too large: {why}"))))
}

fn add_case<T: Scalar>(problem: &Problem<T>, export: &mut Export) -> Result<()> {
    export.note("numbers", numbers(problem));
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
