//! `kernel-assay export`

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use super::{Exit, say, warn};
use crate::backend::{Device, Selector};
use crate::browser::Choice;
use crate::builtin::{ExportedFile, export_passes};
use crate::error::{Error, Result};
use crate::kernel::{Kernel, Registry};
use crate::manifest::Manifest;
use crate::matrix::Loader;
use crate::op::{AnyInput, Export, Half, Problem, Window, allow_commands};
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
    /// A manifest that declares the case's operation. May be repeated
    #[arg(long, value_name = "MANIFEST")]
    kernels: Vec<PathBuf>,
    /// Let a reference that is a program run, for at most a minute
    #[arg(long)]
    allow_commands: bool,
    #[command(flatten)]
    browser: Choice,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit> {
    arguments.kernels.iter().try_for_each(|path| Manifest::declare_operations(path))?;
    allow_commands(arguments.allow_commands.then_some(Duration::from_mins(1)));
    let id: CaseId = arguments.case.parse()?;
    id.op.check_dtype(id.dtype)?;
    let input = AnyInput::parse(id.op, &id.input)?;
    let input = input.typed(
        id.dtype,
        (id.dtype == Dtype::F16).then(|| input.half().unwrap_or(Half::THROUGHOUT)),
    );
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
        Dtype::F64 => add_all(arguments, &id, &input, builtin.f64_kernels(), &mut export)?,
        dtype => add_all(arguments, &id, &input, builtin.kernels_in(dtype), &mut export)?,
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
    export.note("numbers", problem.operands().numbers().exactly::<T>());
    let Some(operation) = problem.operation() else { return problem.operands().export(export) };
    // Whatever can refuse the case comes before the first file.
    refuse(operation.refusal())?;
    let reference = operation.reference().map_err(Error::Invalid)?;
    export.note("input_hash", operation.hash());
    problem.operands().export(export)?;
    let Some(arrays) = problem.arrays() else {
        return reference.export(&operation.output_shape(), export);
    };
    export.note("tolerance", serde_json::json!(arrays.tolerance(&reference, 1.0)));
    arrays.export_reference(&reference, export)
}
