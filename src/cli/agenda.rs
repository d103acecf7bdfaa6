//! What a run will do: its devices and its cases, and what it leaves uncovered.

use std::collections::{BTreeSet, HashSet};

use wildmatch::WildMatch;
use xxhash_rust::xxh3::Xxh3;

use super::flags::{CaseFlags, RunFlags};
use super::{Exit, Stop, say};
use crate::backend::{Selector, describe_host};
use crate::error::Error;
use crate::kernel::Lineup;
use crate::record::{Context, DeviceInfo, kernel_key};
use crate::run::{self, Case, Requirement, Selection};
use crate::spec::Platform;
use crate::suite::{KnownIssues, Trial};
use crate::text_file::TextFile;

pub(super) struct Agenda {
    /// Those that the cases run on.
    pub devices: Vec<DeviceInfo>,
    pub cases: Vec<Case>,
    pub known_issues: KnownIssues,
    pub context: Context,
}

impl Agenda {
    pub fn of_run(flags: &RunFlags, trials: &[Trial], lineup: &Lineup<'_>) -> Result<Self, Stop> {
        let read = |path| KnownIssues::parse(&TextFile::read(path, "a known-issues file")?);
        let known_issues = flags.known_issues.as_deref().map(read).transpose()?.unwrap_or_default();
        let mut agenda = Self::new(&flags.cases, trials, lineup, known_issues)?;
        if let Some(shard) = flags.shard {
            agenda.cases.retain(|case| shard.holds(&case.id.input));
        }
        let context = &mut agenda.context;
        (context.shard, context.planned) = (flags.shard, agenda.cases.len());
        context.kernel_flags = flags.kernel_flags();
        Ok(agenda)
    }

    pub fn new(
        flags: &CaseFlags,
        trials: &[Trial],
        lineup: &Lineup<'_>,
        known_issues: KnownIssues,
    ) -> Result<Self, Stop> {
        let is_wanted = |backend| {
            flags.backend.is_empty()
                || flags.backend.iter().any(|selector| selector.backend == backend)
                || flags.require.iter().any(|requirement| requirement.concerns(backend))
        };
        let found = run::survey(is_wanted, flags.limits)?;
        let is_missing =
            |requirement: &&Requirement| !found.iter().any(|device| requirement.is_met_by(device));
        if let Some(missing) = flags.require.iter().find(is_missing) {
            let message =
                format!("`{missing}` is required, and {}", explain_absence(missing, &found));
            return Err(Stop { exit: Exit::MissingBackend, message });
        }
        let devices = run::usable_devices(&found, &flags.backend, &flags.require);
        let mut notices = notices(flags, &found, &devices);

        let (host, kernels) = (describe_host(), lineup.infos());
        let filters = flags.filter.iter().map(|glob| WildMatch::new(glob)).collect();
        let selection = Selection {
            ops: flags.op.clone(),
            filters,
            size: flags.size,
            host_memory: host.memory_bytes,
        };
        let cases = run::plan(trials, &kernels, &devices, &selection, flags.seed)?;
        if cases.is_empty() {
            notices.insert(
                0,
                "nothing is selected: no case fits these backends, operations and filters".into(),
            );
            return Err(Error::Invalid(notices.join("\n")).into());
        }

        let mut own_kernels = BTreeSet::new();
        for kernel in kernels.iter().filter(|kernel| kernel.is_own && selection.wants(kernel.op)) {
            let key = kernel_key(kernel.op, kernel.name, kernel.dtype);
            let is_own = |case: &Case| {
                (case.id.op, &*case.id.kernel, case.id.dtype)
                    == (kernel.op, kernel.name, kernel.dtype)
            };
            let is_asked_for =
                |trial: &Trial| trial.input.op() == kernel.op && trial.lists(kernel.name);
            match (cases.iter().any(is_own), flags.filter.is_empty()) {
                (false, false) => {}
                (false, true) if !trials.iter().any(is_asked_for) => {
                    notices.extend(
                        (trials.len() > 1)
                            .then(|| format!("{key} has no case here, so it was not checked.")),
                    );
                }
                _ => _ = own_kernels.insert(key),
            }
        }
        let placed: Vec<_> =
            cases.iter().map(|case| (case.id.to_string(), &devices[case.device])).collect();
        let idle = known_issues.idle(&placed);
        if !idle.is_empty() {
            notices.push(format!(
                "These known issues cover no case of this run: {}.",
                idle.join(", ")
            ));
        }

        let mut plan = Xxh3::with_seed(flags.seed);
        let texts = lineup.manifests.iter().flat_map(|manifest| manifest.texts());
        let settings = [env!("CARGO_PKG_VERSION"), flags.limits.name(), &known_issues.text];
        let places = placed.iter().flat_map(|(id, device)| [id.as_str(), &device.id]);
        // A checkout's line endings change nothing that a run finds.
        texts.chain(settings).chain(places).flat_map(str::lines).for_each(|line| {
            plan.update(line.as_bytes());
            plan.update(b"\n");
        });
        let context = Context {
            version: env!("CARGO_PKG_VERSION").into(),
            seed: flags.seed,
            profile: env!("BUILD_PROFILE").into(),
            started: format!("{:.3}", jiff::Timestamp::now()),
            command: std::env::args_os()
                .skip(1)
                .map(|argument| argument.to_string_lossy().into())
                .collect(),
            directory: std::env::current_dir().ok().map(|path| path.display().to_string()),
            host,
            adapters: found,
            planned: cases.len(),
            complete: false,
            plan: format!("{:016x}", plan.digest()),
            shard: None,
            kernel_flags: Vec::new(),
            own_kernels: own_kernels.into_iter().collect(),
            notices,
            parts: Vec::new(),
            gaps: Vec::new(),
        };
        Ok(Self { devices, cases, known_issues, context })
    }

    pub fn list(&self) -> Exit {
        let mut seen = HashSet::new();
        let ids = self.cases.iter().map(|case| case.id.to_string());
        ids.filter(|id| seen.insert(id.clone())).for_each(say);
        Exit::Success
    }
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
fn notices(flags: &CaseFlags, found: &[DeviceInfo], used: &[DeviceInfo]) -> Vec<String> {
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
