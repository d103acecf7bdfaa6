//! `kernel-assay devices`

use super::{Exit, say, say_json, warn};
use crate::browser::Choice;
use crate::error::Result;
use crate::record::DeviceInfo;
use crate::report::{bytes, draw_rate, duration, rate, table};
use crate::run;
use crate::spec::{Backend, Limits, Platform};

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay devices --limits default --json")]
pub(super) struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// `default` opens adapters with WebGPU's default limits and no optional features
    #[arg(long, value_name = "native|default", default_value = "native")]
    limits: Limits,
    #[command(flatten)]
    browser: Choice,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit> {
    let devices = run::survey(|_| true, arguments.limits, &arguments.browser)?;
    if arguments.json {
        say_json(&devices);
    } else {
        devices.iter().for_each(|device| say(describe(device) + "\n"));
        let absent = Backend::ALL
            .iter()
            .filter(|backend| devices.iter().all(|device| device.backend != **backend));
        absent.for_each(|backend| say(format!("{backend}: no adapter found")));
    }
    if !devices.iter().any(|device| device.backend.is_wgpu_driver() && device.unusable.is_none()) {
        warn(format!(
            "There is no usable wgpu adapter, so only the sanitizer can check GPU kernels.\n{}",
            run::install_advice()
        ));
    }
    Ok(Exit::Success)
}

fn describe(device: &DeviceInfo) -> String {
    if let Some(reason) = &device.unusable {
        return format!("{}: unusable: {reason}", device.id);
    }
    let (probes, mut rows) = (&device.probes, Vec::new());
    let mut row = |name: &str, value: Option<&str>| {
        rows.extend(value.map(|value| [name.to_owned(), value.to_owned()]))
    };
    row("driver", Some(&device.driver));
    row("compiler", device.compiler.as_deref());
    row(
        "features",
        Some(&if device.features.is_empty() { "none".into() } else { device.features.join(", ") }),
    );
    for (name, &limit) in &device.limits {
        let is_bytes = ["_bytes", "buffer_size", "binding_size", "storage_size"]
            .iter()
            .any(|end| name.ends_with(end));
        row(name, Some(&if is_bytes { bytes(limit) } else { limit.to_string() }));
    }
    if device.backend.platform() == Platform::Wgpu {
        row(
            "loop cap",
            Some(&probes.loop_cap.map_or("none seen".into(), |cap| format!("{cap} iterations"))),
        );
    }
    row("subnormals", probes.keeps_subnormals.map(|kept| if kept { "kept" } else { "flushed" }));
    row("fma", probes.fused_fma.map(|fused| if fused { "fused" } else { "not fused" }));
    row("scans", probes.ordered_subgroups.map(|_| "by subgroup"));
    let clock = if probes.timestamps { "work" } else { "none that work: timed by the wall clock" };
    row("timestamps", (device.backend != Backend::Sanitizer).then_some(clock));
    row(
        "clock",
        probes
            .clock_step_s
            .map(|step| format!("coarsened to steps of {}", duration(step)))
            .as_deref(),
    );
    row("copy bandwidth", probes.copy_bytes_per_s.map(rate).as_deref());
    row("cuRAND uniforms", probes.uniforms_per_s.map(draw_rate).as_deref());
    format!("{}: {} ({})\n{}", device.id, device.name, device.kind, table(rows))
}
