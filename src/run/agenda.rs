//! What a run will do: its devices and its cases, what it must check, and what it leaves uncovered.

use std::collections::BTreeSet;
use std::io::Read;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::devices::{
    Requirement, explain_absence, install_advice, is_chosen, survey, usable_devices,
};
use super::plan::{Case, Plan, Selection, plan};
use crate::backend::{Selector, describe_host};
use crate::browser::Choice;
use crate::error::Error;
use crate::kernel::KernelInfo;
use crate::manifest::Lineup;
use crate::portability::Notices;
use crate::record::{Conditions, Context, Demand, DeviceInfo, Evidence, Shard};
use crate::spec::{Backend, Irregularity, Limits};
use crate::suite::{KnownIssues, Trial};

/// What the user's flags ask for.
pub(crate) struct Wishes {
    /// Empty for all.
    pub backends: Vec<Selector>,
    pub required: Vec<Requirement>,
    pub browser: Choice,
    pub selection: Selection,
    pub seed: u64,
    pub conditions: Conditions,
    pub limits: Limits,
    pub known_issues: KnownIssues,
    pub shard: Option<Shard>,
    /// The flags that load the user's kernels.
    pub kernel_flags: Vec<String>,
    /// The user named the very cases, as `replay` does, and wants no others.
    pub names_cases: bool,
    /// Notices fail too.
    pub is_strict: bool,
}

impl Wishes {
    /// Whether `--backend` or `--require` does.
    fn names(&self, backend: Backend) -> bool {
        let is_required =
            |one: &Requirement| matches!(one, Requirement::Device(it) if it.backend == backend);
        self.backends.iter().any(|selector| selector.backend == backend)
            || self.required.iter().any(is_required)
    }
}

/// Why there is no run.
pub(crate) enum Refusal {
    BadInput(Error),
    MissingBackend(String),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::BadInput(error)
    }
}

pub(crate) struct Agenda {
    /// Those that the cases run on.
    pub devices: Vec<DeviceInfo>,
    pub cases: Vec<Case>,
    pub known_issues: KnownIssues,
    pub is_strict: bool,
    pub portability: Notices,
    pub context: Context,
}

impl Agenda {
    pub fn new(wishes: Wishes, trials: &[Trial], lineup: &Lineup<'_>) -> Result<Self, Refusal> {
        let found = find_devices(&wishes)?;
        let devices = usable_devices(&found, &wishes.backends, &wishes.required);
        let mut notices = absent_devices(&wishes, &found, &devices);
        let mut kernels = lineup.infos();
        // Whoever names a case may be finding out what a kernel accepts.
        if wishes.names_cases {
            kernels.iter_mut().for_each(|kernel| kernel.accepts = Irregularity::ALL);
        }
        let Plan { mut cases, asked, files, mut left_to_drivers } =
            plan(trials, &kernels, &devices, &wishes.selection, wishes.seed)?;
        // Whoever names the sanitizer and gives it only large inputs is willing to wait.
        let is_sanitized = |case: &Case| devices[case.device].backend == Backend::Sanitizer;
        if wishes.names(Backend::Sanitizer) && !cases.iter().any(is_sanitized) {
            cases.append(&mut left_to_drivers);
        }
        let placed: Vec<_> =
            cases.iter().map(|case| (case.id.to_string(), &devices[case.device])).collect();

        let (own, left_out): (Vec<&KernelInfo<'_>>, Vec<_>) = (kernels.iter())
            .filter(|kernel| kernel.is_own && wishes.selection.wants(kernel.op))
            .partition(|kernel| asked.contains(&kernel.key()));
        let own_kernels: BTreeSet<String> = own.iter().map(|kernel| kernel.key()).collect();
        let lacks_own = own.is_empty() && !lineup.manifests.is_empty() && !wishes.names_cases;
        if cases.is_empty() || lacks_own {
            let whose = if cases.is_empty() { "" } else { " of your kernels" };
            let cause = format!("no case{whose} fits these backends, operations and filters");
            notices.insert(0, format!("nothing is selected: {cause}"));
            if own.is_empty() && wishes.selection.ops.iter().any(|op| op.is_declared()) {
                notices.push(
                    "An operation that is data has no built-in kernel; give yours with --kernels."
                        .into(),
                );
            }
            return Err(Error::Invalid(notices.join("\n")).into());
        }
        let demands = demands(&wishes, &own, &devices, &placed)?;
        if !wishes.names_cases {
            notices.extend(left_out_notices(&wishes, &left_out, &cases));
        }
        let idle = wishes.known_issues.idle(&placed);
        if !idle.is_empty() {
            let places = idle.join(", ");
            notices.push(format!("These known issues cover no case of this run: {places}."));
        }

        let (plan, inputs) = (hash_plan(&wishes, lineup, &placed), hash_inputs(files, &cases));
        for cases in [&mut cases, &mut left_to_drivers] {
            cases.retain(|case| wishes.shard.is_none_or(|shard| shard.holds(&case.id.input)));
        }
        let arguments = std::env::args_os().skip(1);
        let context = Context {
            version: env!("CARGO_PKG_VERSION").into(),
            seed: wishes.seed,
            conditions: wishes.conditions,
            profile: env!("BUILD_PROFILE").into(),
            program: hash_program(),
            started: format!("{:.3}", jiff::Timestamp::now()),
            command: arguments.map(|argument| argument.to_string_lossy().into()).collect(),
            directory: std::env::current_dir().ok().map(|path| path.display().to_string()),
            host: describe_host(),
            adapters: found,
            browser_compiler: None,
            planned: cases.len(),
            left_to_drivers: left_to_drivers.len(),
            complete: false,
            plan,
            inputs: Some(inputs),
            shard: wishes.shard,
            kernel_flags: wishes.kernel_flags,
            own_kernels: own_kernels.into_iter().collect(),
            families: lineup.families(),
            demands,
            notices,
            parts: Vec::new(),
            gaps: Vec::new(),
        };
        Ok(Self {
            devices,
            cases,
            known_issues: wishes.known_issues,
            is_strict: wishes.is_strict,
            portability: Notices::default(),
            context,
        })
    }

    pub fn try_references(&self) -> Result<(), Error> {
        super::references::try_out(&self.cases, self.context.seed)
    }

    /// Gives the shaders of the user's kernels to every compiler, as `check` does.
    pub fn check_portability(
        &mut self,
        lineup: &Lineup<'_>,
        browser: &Choice,
    ) -> Result<(), Error> {
        let running: BTreeSet<_> =
            self.cases.iter().map(|case| (case.id.op, case.id.kernel.as_str())).collect();
        self.portability = Notices::of(&lineup.manifests, &running, browser)?;
        // An idle browser still takes a share of the cores on which cases are timed.
        if self.devices.iter().all(|device| device.backend != Backend::Browser) {
            crate::browser::stop();
        }
        self.context.notices.extend(self.portability.advice.clone());
        self.context.browser_compiler.clone_from(&self.portability.browser);
        Ok(())
    }
}

fn find_devices(
    Wishes { backends, required, limits, browser, .. }: &Wishes,
) -> Result<Vec<DeviceInfo>, Refusal> {
    let is_wanted = |backend| {
        is_chosen(backend, backends, browser)
            || required.iter().any(|requirement| requirement.concerns(backend))
    };
    let found = survey(is_wanted, *limits, browser)?;
    match required.iter().find(|wanted| !found.iter().any(|device| wanted.is_met_by(device))) {
        Some(missing) => Err(Refusal::MissingBackend(format!(
            "`{missing}` is required, and {}",
            explain_absence(missing, &found)
        ))),
        None => Ok(found),
    }
}

/// All that must be checked for the run to pass. A filter or a required backend that has no case
/// to check is refused now, and not after the run.
fn demands(
    wishes: &Wishes,
    own: &[&KernelInfo<'_>],
    devices: &[DeviceInfo],
    placed: &[(String, &DeviceInfo)],
) -> Result<Vec<Demand>, Refusal> {
    let is_planned = |demand: &Demand| {
        let covers = demand.scope();
        placed.iter().any(|(id, device)| covers(id, &device.id))
    };
    // A counterexample may well have an empty result, and its replay must pass once it is fixed.
    let evidence = if wishes.names_cases { Evidence::Trivial } else { Evidence::Telling };
    let of_kernel = |kernel: &&KernelInfo<'_>| Demand::of_kernel(&kernel.key(), evidence);
    let mut demands: Vec<Demand> = own.iter().map(of_kernel).collect();
    for filter in &wishes.selection.filters {
        let demand = Demand::of_cases(format!("the filter `{filter}`"), filter.to_string());
        if !is_planned(&demand) {
            let advice = "a filter must match a whole id, as --list prints them";
            return Err(Error::Invalid(format!("`{filter}` matches no case; {advice}")).into());
        }
        demands.push(demand);
    }
    for requirement in &wishes.required {
        let fitting = || devices.iter().filter(|device| requirement.is_met_by(device));
        let mut demand = Demand {
            subject: format!("the required `{requirement}`"),
            adapters: fitting().map(|device| device.id.clone()).collect(),
            ..Demand::of_the_run()
        };
        // Built-in kernels that run beside the user's do not stand in for them.
        let runs_there = |kernel: &&&KernelInfo<'_>| {
            fitting().any(|device| device.backend.platform() == kernel.platform)
        };
        let own: Vec<_> =
            own.iter().filter(runs_there).flat_map(|own| of_kernel(own).cases).collect();
        if !own.is_empty() {
            demand.subject = format!("your kernels on {}", demand.subject);
            (demand.cases, demand.evidence) = (own, evidence);
        }
        if !is_planned(&demand) {
            let message = format!("`{requirement}` is required, and no selected case runs on it");
            return Err(Refusal::MissingBackend(message));
        }
        demands.push(demand);
    }
    demands.push(Demand::of_the_run());
    Ok(demands)
}

/// The user's kernels and the named operations that have no case.
fn left_out_notices(wishes: &Wishes, kernels: &[&KernelInfo<'_>], cases: &[Case]) -> Vec<String> {
    let ops = wishes.selection.ops.iter().filter(|op| cases.iter().all(|case| case.id.op != **op));
    let names = ops.map(ToString::to_string).chain(kernels.iter().map(|kernel| kernel.key()));
    names.map(|name| format!("{name} has no case here, so it was not checked.")).collect()
}

/// The devices that the user asked for, or would expect, and that this run will not cover.
fn absent_devices(wishes: &Wishes, found: &[DeviceInfo], used: &[DeviceInfo]) -> Vec<String> {
    if !wishes.backends.is_empty() {
        let is_absent = |selector: &&Selector| !used.iter().any(|device| selector.matches(device));
        let explain = |selector: &Selector| {
            let why = explain_absence(&Requirement::Device(selector.clone()), found);
            format!("`{selector}` was not checked: {why}")
        };
        return wishes.backends.iter().filter(is_absent).map(explain).collect();
    }
    let is_wgpu = |device: &&DeviceInfo| {
        device.backend.is_wgpu_driver() || device.backend == Backend::Browser
    };
    let unusable = |device: &DeviceInfo| {
        Some(format!("{} is unusable: {}", device.id, device.unusable.as_ref()?))
    };
    let mut notices: Vec<String> = found.iter().filter(is_wgpu).filter_map(unusable).collect();
    if !used.iter().any(|device| is_wgpu(&device)) {
        let advice = install_advice();
        notices.push(format!(
            "There is no usable wgpu adapter, so only the sanitizer checked GPU kernels.\n{advice}"
        ));
    }
    notices
}

fn hash_plan(wishes: &Wishes, lineup: &Lineup<'_>, placed: &[(String, &DeviceInfo)]) -> String {
    let mut hash = Xxh3::with_seed(wishes.seed);
    let texts = lineup.manifests.iter().flat_map(|manifest| manifest.texts());
    let settings = [env!("CARGO_PKG_VERSION"), wishes.limits.name(), &wishes.known_issues.text];
    let settings = settings.into_iter().chain(wishes.is_strict.then_some("strict"));
    let places = placed.iter().flat_map(|(id, device)| [id.as_str(), &device.id]);
    // A checkout's line endings change nothing that a run finds.
    for line in texts.chain(settings).chain(places).flat_map(str::lines) {
        hash.update(line.as_bytes());
        hash.update(b"\n");
    }
    format!("{:016x}", hash.digest())
}

/// What a case's id does not tell: the contents of its files, and whether it is timed.
fn hash_inputs(files: u64, cases: &[Case]) -> String {
    let mut hash = Xxh3::with_seed(files);
    for case in cases {
        hash.update(&[case.timed.into()]);
        hash.update(case.sweep.as_deref().unwrap_or_default().as_bytes());
    }
    format!("{:016x}", hash.digest())
}

/// Kernels that are written in Rust change with the program.
fn hash_program() -> Option<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(std::env::current_exe().ok()?).ok()?.read_to_end(&mut bytes).ok()?;
    Some(format!("{:016x}", xxh3_64(&bytes)))
}
