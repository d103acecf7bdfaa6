//! What the commands that run cases share: flags, device choice, progress and the ending.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use wildmatch::WildMatch;

use super::{Exit, say, warn};
use crate::backend::{Selector, describe_host};
use crate::error::{Error, Result, ensure};
use crate::kernel::Registry;
use crate::record::{Context, DeviceInfo, MatrixInfo, Record, Results, Status};
use crate::report::{ReportFolder, case_details, closing_summary};
use crate::run::{self, Case, Requirement, Selection, Shard, Sink};
use crate::spec::{Limits, Op, Platform};
use crate::suite::{Size, Trial};

#[derive(clap::Args)]
pub(super) struct RunFlags {
    /// Backends or adapters to run on: vulkan, gl, metal, dx12, cpu, cuda, vulkan:llvmpipe [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    backend: Vec<Selector>,
    /// Exit with 3 unless these can run; `hardware` asks for a real GPU
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    require: Vec<Requirement>,
    /// Operations to run [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    op: Vec<Op>,
    /// Keep the cases whose whole id matches; `*` and `?` are wildcards. May be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,
    /// Seed of all generated matrices, values and draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Folder for the reports [default: a new one under reports/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the reports that --out already holds
    #[arg(long)]
    overwrite: bool,
    /// How long one step of a kernel may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_timeout)]
    timeout: Duration,
    /// Size of the timed matrices and the samples [default: large on a GPU, small elsewhere]
    #[arg(long, value_name = "small|large")]
    size: Option<Size>,
    /// `default` opens adapters with WebGPU's default limits and no optional features
    #[arg(long, value_name = "native|default", default_value = "native")]
    limits: Limits,
    /// Run only the Ith of N parts, from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print the case ids and run nothing
    #[arg(long)]
    list: bool,
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|timeout| !timeout.is_zero()).ok_or("expected a positive number of seconds")
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Summary,
    /// Every record in full, and no folder unless one is asked for.
    EachCase,
}

pub(super) fn run(
    flags: &RunFlags,
    trials: &[Trial],
    registry: &Registry,
    detail: Detail,
) -> Result<Exit> {
    let is_wanted = |backend| {
        flags.backend.is_empty()
            || flags.backend.iter().any(|selector| selector.backend == backend)
            || flags.require.iter().any(|requirement| requirement.concerns(backend))
    };
    let found = run::survey(is_wanted, flags.limits)?;
    let is_missing =
        |requirement: &&Requirement| !found.iter().any(|device| requirement.is_met_by(device));
    if let Some(missing) = flags.require.iter().find(is_missing) {
        warn(format!("error: `{missing}` is required, and {}", explain_absence(missing, &found)));
        return Ok(Exit::MissingBackend);
    }
    let devices = run::usable_devices(&found, &flags.backend, &flags.require);
    let notices = notices(flags, &found, &devices);
    notices.iter().for_each(warn);

    let host = describe_host();
    let filters = flags.filter.iter().map(|glob| WildMatch::new(glob)).collect();
    let (ops, host_memory) = (flags.op.clone(), host.memory_bytes);
    let selection = Selection { ops, filters, size: flags.size, shard: flags.shard, host_memory };
    let cases = run::plan(trials, &registry.infos(), &devices, &selection, flags.seed)?;
    ensure!(
        !cases.is_empty(),
        "nothing is selected: no case fits these backends, operations and filters"
    );
    if flags.list {
        let mut seen = HashSet::new();
        cases
            .iter()
            .map(|case| case.id.to_string())
            .filter(|id| seen.insert(id.clone()))
            .for_each(say);
        return Ok(Exit::Success);
    }

    let results = Results::new(Context {
        version: env!("CARGO_PKG_VERSION").into(),
        seed: flags.seed,
        profile: env!("BUILD_PROFILE").into(),
        started: format!("{:.0}", jiff::Timestamp::now()),
        command: std::env::args_os()
            .skip(1)
            .map(|argument| argument.to_string_lossy().into())
            .collect(),
        host,
        adapters: found,
        planned: cases.len(),
        complete: false,
    });
    let writes = detail == Detail::Summary || flags.out.is_some();
    let folder =
        writes.then(|| ReportFolder::create(flags.out.as_deref(), flags.overwrite, &results));
    let mut session = Session {
        folder: folder.transpose()?,
        progress: progress_bar(&cases),
        cases: &cases,
        results,
        failures: 0,
    };
    let outcome = run::execute(&cases, &devices, flags.seed, flags.timeout, &mut session);
    Ok(session.finish(outcome, detail, &notices))
}

fn explain_absence(wanted: &Requirement, found: &[DeviceInfo]) -> String {
    let near: Vec<_> = found.iter().filter(|device| wanted.concerns(device.backend)).collect();
    let describe = |device: &&DeviceInfo| match &device.unusable {
        Some(reason) => format!("{} is unusable: {reason}", device.id),
        None => format!("{} ({})", device.id, device.kind),
    };
    match near.is_empty() {
        true => format!("no adapter was found for it.\n{}", run::install_advice()),
        false => format!(
            "no usable device fits. Found: {}",
            near.iter().map(describe).collect::<Vec<_>>().join("; ")
        ),
    }
}

/// What the user asked for, or would expect, that this run will not cover.
fn notices(flags: &RunFlags, found: &[DeviceInfo], used: &[DeviceInfo]) -> Vec<String> {
    let is_wgpu = |device: &&DeviceInfo| device.backend.platform() == Platform::Wgpu;
    if !flags.backend.is_empty() {
        let absent = flags
            .backend
            .iter()
            .filter(|selector| !used.iter().any(|device| selector.matches(device)));
        let explain =
            |selector: &Selector| explain_absence(&Requirement::Device(selector.clone()), found);
        return absent
            .map(|selector| format!("`{selector}` was not checked: {}", explain(selector)))
            .collect();
    }
    let unusable = |device: &DeviceInfo| {
        Some(format!("{} is unusable: {}", device.id, device.unusable.as_ref()?))
    };
    let mut notices: Vec<String> = found.iter().filter(is_wgpu).filter_map(unusable).collect();
    if !used.iter().any(|device| is_wgpu(&device)) {
        notices.push(format!(
            "There is no usable wgpu adapter, so no GPU kernel was checked.\n{}",
            run::install_advice()
        ));
    }
    notices
}

/// Draws only on a terminal.
fn progress_bar(cases: &[Case]) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {prefix}{wide_msg}");
    let bar =
        ProgressBar::new(cases.len() as u64).with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar.with_message(cases[0].id.to_string())
}

struct Session<'a> {
    cases: &'a [Case],
    results: Results,
    folder: Option<ReportFolder>,
    progress: ProgressBar,
    failures: usize,
}

impl Sink for Session<'_> {
    fn matrix(&mut self, key: String, info: MatrixInfo) {
        self.results.matrices.insert(key, info);
    }

    fn record(&mut self, record: Record) -> Result<()> {
        let journalled = self.folder.as_mut().map_or(Ok(()), |folder| folder.append(&record));
        if record.fails_the_run() {
            self.failures += 1;
            self.progress.set_prefix(format!("{} failed, ", self.failures));
        }
        self.results.records.push(record);
        self.progress.inc(1);
        if let Some(next) = self.cases.get(self.results.records.len()) {
            self.progress.set_message(next.id.to_string());
        }
        journalled
    }
}

impl Session<'_> {
    fn finish(mut self, outcome: Result<(), Error>, detail: Detail, notices: &[String]) -> Exit {
        self.progress.finish_and_clear();
        self.results.context.complete = outcome.is_ok();
        let results = &self.results;
        let written = self.folder.map(|folder| folder.finish(results)).transpose();
        match detail {
            Detail::Summary => say(closing_summary(results) + "\n"),
            Detail::EachCase => {
                results.records.iter().for_each(|record| say(case_details(record) + "\n"))
            }
        }
        notices.iter().for_each(say);
        if let Ok(Some(path)) = &written {
            say(format!("Reports are in {}", path.display()));
        }
        let interruption = outcome.and(written).err();
        if let Some(error) = &interruption {
            warn(format!("error: the run is incomplete: {error}"));
        }
        say(tally(&results.records));
        if results.is_green() && interruption.is_none() { Exit::Success } else { Exit::Failure }
    }
}

fn tally(records: &[Record]) -> String {
    let count =
        |keep: &dyn Fn(&Record) -> bool| records.iter().filter(|record| keep(record)).count();
    let (passed, failed) =
        (count(&|record| record.status == Status::Pass), count(&Record::fails_the_run));
    let others = [
        (count(&|record| record.status == Status::Skip), "skipped"),
        (count(&|record| record.status == Status::Known), "known"),
        (count(&|record| record.status.is_failure() && !record.fails_the_run()), "failed in peers"),
    ];
    let others = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"));
    format!("{passed} passed, {failed} failed{}", others.collect::<String>())
}
