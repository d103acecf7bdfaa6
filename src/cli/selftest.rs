//! `kernel-assay selftest`

use std::collections::{BTreeSet, HashMap, HashSet};

use super::flags::{CaseFlags, FolderFlags};
use super::session::{list, progress_bar};
use super::{Exit, Stop, say, warn};
use crate::error::Result;
use crate::kernel::Registry;
use crate::manifest::Lineup;
use crate::planted::{CONTROL, PlantedFault, planted_faults};
use crate::record::{Demand, Evidence, Record, Results, Status, kernel_key};
use crate::report::{ReportFolder, table};
use crate::run::{Agenda, Case, Runner, Wishes};
use crate::spec::{Backend, Op};
use crate::suite::{self, Size};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay selftest
  kernel-assay selftest --backend vulkan --op spgemm --out faults

It runs the small size unless --size says otherwise, and writes reports only with --out.")]
pub(super) struct Arguments {
    #[command(flatten)]
    cases: CaseFlags,
    #[command(flatten)]
    folder: FolderFlags,
}

/// By operation, name and adapter.
type Catches = HashSet<(Op, String, String)>;

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    let (faults, manifests) = planted_faults()?;
    let nothing_compiled = Registry::default();
    let lineup = Lineup::new(&nothing_compiled, manifests, false)?;
    let mut flags = arguments.cases.clone();
    flags.size.get_or_insert(Size::Small);
    if !flags.filter.is_empty() {
        flags.filter.push(format!("*/{CONTROL}*/?32/*"));
    }
    let mut trials =
        suite::load(&["sparse", "samplers", "arrays"].map(String::from), &lineup.infos())?;
    // The long scan takes seconds, so it is made only where a fault needs it.
    let is_scanned = |op: Op| faults.iter().any(|fault| fault.op == op && fault.is_rare);
    trials.retain_mut(|trial| {
        is_scanned(trial.input.op()) || trial.is_long_scan.take() != Some(true)
    });
    let agenda = Agenda::new(Wishes { is_strict: true, ..flags.wishes()? }, &trials, &lineup)?;
    agenda.context.notices.iter().for_each(warn);
    if flags.list {
        return Ok(list(&agenda));
    }
    let mut results = Results::new(agenda.context.clone());
    let is_untried =
        |fault: &&PlantedFault| agenda.devices.iter().all(|device| !fault.suits(device.backend));
    for fault in faults.iter().filter(is_untried) {
        let demand = Demand::of_kernel(
            &kernel_key(fault.op, &fault.name, fault.op.usual_dtype()),
            Evidence::Telling,
        );
        results.context.demands.retain(|other| *other != demand);
    }
    let untried = agenda.context.demands.len() - results.context.demands.len();
    if untried > 0 {
        let has_sanitizer =
            agenda.devices.iter().any(|device| device.backend == Backend::Sanitizer);
        let needed = if has_sanitizer { "a driver or a browser" } else { "the sanitizer" };
        warn(format!("{untried} faults are not tried, since they are for {needed}."));
    }
    let FolderFlags { out, overwrite } = &arguments.folder;
    let folder = out
        .as_deref()
        .map(|out| ReportFolder::create(Some(out), *overwrite, &results))
        .transpose()?;
    let mut runner = Runner::new(lineup.manifests, &agenda.context, flags.timeout);
    let catches = hunt(&agenda, &faults, &mut runner, &mut results)?;
    (results.context.complete, results.context.planned) = (true, results.records.len());
    folder.map(|folder| folder.finish(&results)).transpose()?;

    Ok(report(&agenda, &faults, &catches, &results))
}

fn report(agenda: &Agenda, faults: &[PlantedFault], catches: &Catches, results: &Results) -> Exit {
    let mut rows = vec![["op", "fault", "caught by", "adapters", "case"].map(String::from)];
    let (mut planted, mut survivors) = (0, Vec::new());
    for fault in faults {
        let (first_row, mut survived_on) = (rows.len(), Vec::new());
        for device in &agenda.devices {
            let is_its = |record: &&Record| {
                (record.op, &record.kernel, &record.adapter) == (fault.op, &fault.name, &device.id)
            };
            let Some(last) = results.records.iter().rfind(is_its) else { continue };
            if !catches.contains(&(fault.op, fault.name.clone(), device.id.clone())) {
                survived_on.push(device.id.as_str());
                continue;
            }
            let row = [
                fault.op.to_string(),
                fault.name.clone(),
                check_of(last),
                device.id.clone(),
                last.input.clone(),
            ];
            match rows[first_row..]
                .iter_mut()
                .find(|other| (&other[2], &other[4]) == (&row[2], &row[4]))
            {
                Some(alike) => alike[3] += &format!(", {}", device.id),
                None => rows.push(row),
            }
        }
        planted += usize::from(rows.len() > first_row || !survived_on.is_empty());
        if !survived_on.is_empty() {
            survivors.push(format!(
                "SURVIVED {}/{} on {}: {}",
                fault.op,
                fault.name,
                survived_on.join(", "),
                fault.why
            ));
        }
    }
    let rejected = rejected_controls(results);
    let controls =
        results.records.iter().filter(|record| is_control(record) && record.status == Status::Pass);
    say(table(rows) + "\n");
    survivors.iter().chain(&rejected).for_each(say);
    say(format!(
        "{} of {planted} faulty kernels were caught. The controls passed {} cases and were rejected on {}.",
        planted - survivors.len(),
        controls.count(),
        rejected.len(),
    ));
    if survivors.is_empty() && rejected.is_empty() && planted > 0 {
        Exit::Success
    } else {
        Exit::Failure
    }
}

fn is_control(record: &Record) -> bool {
    record.kernel.starts_with(CONTROL)
}

/// Runs each fault until it fails a case that its control has just passed, so that nothing but
/// the fault can be the cause.
fn hunt(
    agenda: &Agenda,
    faults: &[PlantedFault],
    runner: &mut Runner,
    results: &mut Results,
) -> Result<Catches> {
    let faults: HashMap<_, _> =
        faults.iter().map(|fault| ((fault.op, &fault.name), fault)).collect();
    let (mut caught, mut passed) = (HashSet::new(), HashSet::new());
    let progress = progress_bar(agenda.cases.len());
    for case in progress.wrap_iter(agenda.cases.iter()) {
        let (id, device) = (&case.id, &agenda.devices[case.device]);
        let key = (id.op, id.kernel.clone(), device.id.clone());
        let fault = faults.get(&(id.op, &id.kernel)).copied();
        let is_worth_trying = |fault: &PlantedFault| {
            fault.suits(device.backend)
                && passed.contains(&(id.op, &fault.control, &id.input, case.device))
        };
        if caught.contains(&key) || !fault.is_none_or(is_worth_trying) {
            continue;
        }
        progress.set_message(id.to_string());
        let (record, matrix) = runner.run(&Case { timed: false, ..case.clone() }, agenda)?;
        let is_named = |words: &String| check_of(&record).contains(words);
        match (fault, record.status) {
            (None, Status::Pass) => _ = passed.insert((id.op, &id.kernel, &id.input, case.device)),
            (Some(fault), Status::Fail) if fault.sanitizer_says.iter().all(is_named) => {
                _ = caught.insert(key)
            }
            _ => {}
        }
        results.add(record, matrix);
    }
    progress.finish_and_clear();
    Ok(caught)
}

/// The rule that a record broke, and for a sampler the test too. On the sanitizer, its hazards, or the
/// execution in which it was wrong.
fn check_of(record: &Record) -> String {
    if record.backend == Backend::Sanitizer {
        let kinds: BTreeSet<&str> =
            record.hazards.iter().map(|hazard| hazard.kind.name()).collect();
        let execution = record.message.split(", ").next().filter(|it| it.starts_with("with "));
        return execution.into_iter().chain(kinds).collect::<Vec<_>>().join(", ");
    }
    let check = record.check.map_or("", |check| check.name());
    let test = record.fit.iter().flat_map(|fit| &fit.tests).find(|test| !test.passed());
    test.filter(|test| test.name != check)
        .map_or(check.into(), |test| format!("{check} ({})", test.name))
}

fn rejected_controls(results: &Results) -> Vec<String> {
    let failed =
        results.records.iter().filter(|record| is_control(record) && record.status.is_failure());
    let failed = failed
        .map(|record| format!("REJECTED {} on {}: {}", record.id, record.adapter, record.message));
    failed.chain(results.objections()).collect()
}
