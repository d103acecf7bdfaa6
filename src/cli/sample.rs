//! `kernel-assay sample`

use std::io::{self, BufWriter, Write};

use super::{Exit, warn};
use crate::backend::{Device, JobError, Selector};
use crate::browser::Choice;
use crate::error::{Error, Result, ensure};
use crate::kernel::{Kernel, Registry};
use crate::op::{Problem, Sampler, Window};
use crate::record::{DeviceInfo, DeviceKind};
use crate::run;
use crate::spec::{Backend, Limits, Value};

/// Draws are made this many at a time at first, so that a reader need not wait for a full window.
const FIRST_DRAWS: usize = 1 << 12;

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay sample gamma:shape=2.5,scale=2 --count 1000 --seed 7")]
pub(super) struct Arguments {
    /// A law, such as poisson:lambda=30 or multinomial:weights=1_0_2,trials=10
    #[arg(value_name = "SPEC")]
    spec: String,
    /// How many draws to print, one per line
    #[arg(long, value_name = "N", value_parser = <usize as Value>::parse)]
    count: usize,
    /// The stream to draw from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The backend or adapter to draw on [default: a GPU, else a software adapter, else cpu]
    #[arg(long)]
    backend: Option<Selector>,
    /// `default` opens adapters with WebGPU's default limits and no optional features
    #[arg(long, value_name = "native|default", default_value = "native")]
    limits: Limits,
    #[command(flatten)]
    browser: Choice,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit> {
    // Not left to clap, whose message would repeat a spec of any length.
    let sampler: Sampler = arguments.spec.parse()?;
    let op = sampler.op();
    ensure!(op.draws(), "{op} sorts uniforms that it is given; `multinomial` draws its own");
    let selectors = arguments.backend.as_slice();
    let found = run::survey(
        |backend| run::is_chosen(backend, selectors, &arguments.browser),
        arguments.limits,
        &arguments.browser,
    )?;
    let kernel_on = |info: &DeviceInfo| {
        registry
            .f32_kernels()
            .iter()
            .find(|kernel| (kernel.op(), kernel.platform()) == (op, info.backend.platform()))
    };
    let devices = run::usable_devices(&found, selectors, &[]);
    let candidates = devices.iter().filter_map(|info| Some((info, kernel_on(info)?)));
    let (info, kernel) = candidates
        .min_by_key(|(info, _)| {
            let is_slow = info.backend == Backend::Sanitizer;
            (
                is_slow,
                info.backend != Backend::Browser,
                !info.backend.is_wgpu_driver(),
                info.kind != DeviceKind::Gpu,
            )
        })
        .ok_or_else(|| {
            Error::Invalid(format!("no usable device of that backend has a {op} sampler"))
        })?;
    if selectors.is_empty() && kernel.is_peer() {
        warn(format!("There is no usable wgpu adapter, so these draws are {}'s.", kernel.name()));
    }
    match print_draws(arguments, sampler, kernel.as_ref(), info) {
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            warn(format!("error: {error}"))
        }
        Ok(_) => return Ok(Exit::Success),
        Err(fault) => warn(format!("error: {} on {}: {fault}", kernel.name(), info.id)),
    }
    Ok(Exit::Failure)
}

fn print_draws(
    arguments: &Arguments,
    sampler: Sampler,
    kernel: &dyn Kernel<f32>,
    info: &DeviceInfo,
) -> Result<io::Result<()>, JobError> {
    let (device, width, problem) = (Device::open(info)?, sampler.width(), Problem::Sample(sampler));
    let mut job = kernel.prepare(&device, &problem)?;
    let (mut out, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    let head = Window::new(arguments.seed, arguments.count.min(FIRST_DRAWS));
    for window in
        [head, Window { first: head.count as u64, count: arguments.count - head.count, ..head }]
    {
        if written.is_ok() {
            run::stream_draws(job.as_mut(), window, width, &mut |values| {
                written = write_lines(&mut out, &values, width);
                written.is_ok()
            })?;
        }
    }
    Ok(written)
}

/// The shortest text that reads back as the same `f32`. A multinomial's counts share a line.
fn write_lines(out: &mut impl Write, values: &[f32], width: usize) -> io::Result<()> {
    for (index, value) in values.iter().enumerate() {
        let end = if (index + 1) % width == 0 { '\n' } else { ' ' };
        match *value == 0.0 || (1e-4..1e9).contains(&value.abs()) {
            true => write!(out, "{value}{end}")?,
            false => write!(out, "{value:e}{end}")?,
        }
    }
    out.flush()
}
