//! The closing summary. What failed comes last, where the eye lands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anstyle::{AnsiColor, Style};

use super::commands::Paths;
use super::comparison::{standings, timed};
use super::console::{Section, device_label};
use super::findings::{Account, accounts};
use super::speed::{against_peers, costs, fastest, sampler_rates};
use super::tuning::tuning;
use super::units::{counted, duration, percent};
use crate::record::{Context, DeviceInfo, Record, Results, SANITIZER_BUDGET, Status};
use crate::spec::{Backend, Op, Platform};

const FINDINGS_SHOWN: usize = 20;
const REASONS_SHOWN: usize = 8;
const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();

pub(crate) fn closing_summary(results: &Results) -> String {
    let timed = timed(results);
    let sections = [
        conditions(results).join("\n"),
        fastest(&timed).for_console(),
        costs(&timed).for_console(),
        sampler_rates(&timed).for_console(),
        against_peers(&standings(&timed)).for_console(),
        tuning(results, &timed).for_console(),
        super::balance::summary(results),
        statuses(results).for_console(),
        caveats(results).join("\n"),
        unreached(results).for_console(),
        findings(results),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Anything but failures that stands in the way of a pass, and then the counts.
pub(crate) fn verdict_line(results: &Results) -> String {
    let objections: String =
        results.objections().iter().map(|objection| format!("{BAD}{objection}{BAD:#}\n")).collect();
    let style = if results.is_green() { GOOD } else { BAD };
    format!("{objections}{style}{}{style:#}", tally(results))
}

/// The verdict in a word or two.
pub(super) fn headline(results: &Results) -> String {
    let verdict = match (results.is_green(), results.context.complete) {
        (true, _) => "Passed",
        (false, true) => "Failed",
        (false, false) => "Incomplete",
    };
    results.context.shard.map_or(verdict.into(), |shard| {
        format!("{verdict} (shard {} of {})", shard.index, shard.count)
    })
}

pub(super) fn tally(results: &Results) -> String {
    let count = |keep: &dyn Fn(&Record) -> bool| {
        results.records.iter().filter(|record| keep(record)).count()
    };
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

/// How the times were taken, where that is not as usual.
pub(super) fn conditions(results: &Results) -> Vec<String> {
    let cold = "Times are cold: the device's cache was flushed before each timed run.";
    let ranked = |calls| {
        let calls = counted(calls as usize, "call");
        format!("Kernels are ranked, and set against peers, by their total: analysis plus {calls}.")
    };
    let conditions = results.context.conditions;
    conditions.cold.then(|| cold.into()).into_iter().chain(conditions.calls.map(ranked)).collect()
}

/// A line on each run that went into these results.
pub(super) fn provenance(results: &Results) -> Vec<String> {
    let context = &results.context;
    let runs =
        if context.parts.is_empty() { std::slice::from_ref(context) } else { &context.parts };
    let describe = |Context { command, version, profile, seed, started, host, .. }: &Context| {
        format!(
            "kernel-assay {}; version {version} ({profile}), seed {seed}, started {started} on {}, {} with {} threads",
            command.join(" "),
            host.os,
            host.cpu,
            host.threads
        )
    };
    runs.iter().map(describe).collect()
}

pub(super) fn statuses(results: &Results) -> Section {
    let mut counts: HashMap<(&str, Status), usize> = HashMap::new();
    results
        .records
        .iter()
        .for_each(|record| *counts.entry((&record.adapter, record.status)).or_default() += 1);
    let is_shown = |status: &Status| {
        matches!(status, Status::Pass | Status::Fail) || counts.keys().any(|key| key.1 == *status)
    };
    let shown: Vec<Status> = Status::ALL.iter().copied().filter(is_shown).collect();
    let mut rows = Vec::new();
    for device in &results.context.adapters {
        let Some(any) = results.records.iter().find(|record| record.adapter == device.id) else {
            continue;
        };
        let count = |status: &Status| counts.get(&(&device.id, *status)).unwrap_or(&0).to_string();
        rows.push(
            [device_label(any)].into_iter().chain(shown.iter().map(count)).collect::<Vec<_>>(),
        );
    }
    Section::new(
        "Cases",
        ["device"].into_iter().chain(shown.iter().map(|status| status.name())),
        rows,
    )
}

pub(super) fn unreached(results: &Results) -> Section {
    let line =
        |((file, line), text): ((&str, u32), &str)| vec![format!("{file}:{line}"), text.into()];
    Section::new("Lines not reached", ["line", "text"], results.unreached_lines().into_iter().map(line))
        .with_basis("Each has a statement that no case ran on the sanitizer, so it was not checked for hazards.")
}

/// All that stands between a pass and full assurance.
pub(super) fn caveats(results: &Results) -> Vec<String> {
    let mut reasons: BTreeMap<(Status, &str, &str), usize> = BTreeMap::new();
    for record in results
        .records
        .iter()
        .filter(|record| matches!(record.status, Status::Skip | Status::Known))
    {
        let reason = if record.status == Status::Known {
            record.known_issue.as_deref().or(record.message.split(" ends ").next())
        } else {
            None
        };
        *reasons
            .entry((record.status, &record.adapter, reason.unwrap_or(&record.message)))
            .or_default() += 1;
    }
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let line = |((status, adapter, reason), count): &((Status, &str, &str), usize)| {
        format!("{count} {status} on {adapter}: {reason}")
    };
    let mut lines: Vec<String> = reasons.iter().take(REASONS_SHOWN).map(line).collect();
    if reasons.len() > REASONS_SHOWN {
        lines.push(format!("{} more reasons are in accuracy.csv.", reasons.len() - REASONS_SHOWN));
    }
    if results.context.left_to_drivers > 0 {
        let cases = counted(results.context.left_to_drivers, "case");
        lines.push(format!("The sanitizer left {cases} to the drivers, for having more than {SANITIZER_BUDGET} rows, columns and entries, elements or draws."));
    }
    let passes = || results.records.iter().filter(|record| record.status == Status::Pass);
    lines.extend(tolerances(results));
    let unchecked: Vec<u64> = passes()
        .filter(|record| record.tolerance.is_none_or(|it| it.sampled.is_none()))
        .filter_map(|record| Some(record.accuracy.as_ref()?.unchecked))
        .filter(|count| *count > 0)
        .collect();
    if !unchecked.is_empty() {
        let (elements, cases) = (unchecked.iter().sum::<u64>(), unchecked.len());
        lines.push(format!("{elements} elements in {cases} passing cases are unchecked: they may overflow, have a term that is not finite or hang on a close branch, or their bounds are vacuous."));
    }
    lines.extend(doubts(results));
    let varying = passes().filter(|record| record.reproducible == Some(false)).count();
    if varying > 0 {
        lines.push(format!("{varying} passing cases were not bit-reproducible from run to run."));
    }
    let in_one_order = passes().filter(|record| record.message == Record::ONE_ORDER).count();
    if in_one_order > 0 {
        let cases = counted(in_one_order, "passing case");
        lines.push(format!("The sanitizer found {cases} {}.", Record::ONE_ORDER));
    }
    let fallen_back = passes().filter(|record| record.message.contains(Record::LEFT_OUT)).count();
    if fallen_back > 0 {
        let cases = counted(fallen_back, "passing case");
        lines.push(format!("In {cases}, a peer's fastest algorithm was wrong and another was used. accuracy.csv names it."));
    }
    lines.extend(
        results.context.adapters.iter().filter_map(|device| browser_clock(results, device)),
    );
    lines.extend(not_checked(results));
    lines
}

/// The kernels that were not held to the derived bound as it is, and the cases that passed on a sample.
fn tolerances(results: &Results) -> BTreeSet<String> {
    let lines = |record: &Record| {
        let (tolerance, elements) = (record.tolerance?, record.accuracy.as_ref()?.elements);
        let caveat =
            tolerance.caveat().map(|it| format!("{} was judged with {it}.", record.kernel_key()));
        let sample = tolerance.sampled.filter(|_| record.status == Status::Pass).map(|count| {
            format!(
                "{} at {} was checked on a sample, {count} of its {elements} elements.",
                record.op, record.input
            )
        });
        Some(caveat.into_iter().chain(sample))
    };
    results.records.iter().filter_map(lines).flatten().collect()
}

/// The lines of users' references that leave elements open, with how many those are.
fn doubts(results: &Results) -> Vec<String> {
    let mut tallies: BTreeMap<(Op, &str), (usize, u64, u64)> = BTreeMap::new();
    let is_users = |record: &&Record| !Op::is_built_in(record.op.name());
    for record in results.records.iter().filter(|it| it.doubt.is_some()).filter(is_users) {
        let (Some(doubt), Some(found)) = (&record.doubt, &record.accuracy) else { continue };
        let (cases, unchecked, all) = tallies.entry((record.op, doubt)).or_default();
        (*cases, *unchecked, *all) =
            (*cases + 1, *unchecked + found.unchecked, *all + found.elements);
    }
    let line = |((op, doubt), (cases, unchecked, all)): ((Op, &str), (usize, u64, u64))| {
        let (share, cases) =
            (percent(unchecked as f64 / all.max(1) as f64), counted(cases, "case"));
        format!(
            "{doubt}. So {share} of the elements in {cases} of {op} are unchecked, and a kernel may give anything there."
        )
    };
    tallies.into_iter().map(line).collect()
}

fn browser_clock(results: &Results, device: &DeviceInfo) -> Option<String> {
    let is_timed = |record: &Record| record.adapter == device.id && record.timing.is_some();
    if device.backend != Backend::Browser || !results.records.iter().any(is_timed) {
        return None;
    }
    let clock = match (device.probes.timestamps, device.probes.clock_step_s) {
        (true, Some(step)) => format!(
            "The browser coarsens its clock to steps of {}, so single passes are rough. ",
            duration(step)
        ),
        (true, None) => String::new(),
        (false, _) => "The browser has no timestamps that work. ".into(),
    };
    Some(format!("On {}: {clock}Times by the wall clock include the trip to the page.", device.id))
}

/// The kinds of device on which no WGSL was checked.
fn not_checked(results: &Results) -> Option<String> {
    let checked = results.records.iter().filter(|record| record.status != Status::Skip);
    let reached: BTreeSet<_> = checked.map(|record| (record.backend, record.software)).collect();
    let has = |backend| reached.iter().any(|(reached, _)| *reached == backend);
    let is_gpu = |(backend, is_software): &(Backend, bool)| {
        backend.platform() == Platform::Wgpu && !is_software
    };
    let mut runs = [&results.context].into_iter().chain(&results.context.parts);
    let browser = match runs.find_map(|run| run.browser_compiler.as_ref()) {
        Some(name) => format!("no browser ({name} was asked only to compile)"),
        None => "no browser".into(),
    };
    let gaps = [
        (has(Backend::Browser), &*browser),
        (reached.iter().any(is_gpu), "no real GPU"),
        match (has(Backend::Metal), has(Backend::Dx12)) {
            (false, false) => (false, "no Metal or DX12"),
            (false, true) => (false, "no Metal"),
            (true, has_dx12) => (has_dx12, "no DX12"),
        },
        (has(Backend::Sanitizer), "no sanitizer"),
    ];
    let gaps: Vec<&str> =
        gaps.into_iter().filter(|(is_covered, _)| !is_covered).map(|(_, gap)| gap).collect();
    (!gaps.is_empty()).then(|| format!("Not checked: {}.", gaps.join(", ")))
}

fn findings(results: &Results) -> String {
    let accounts = accounts(results, Paths::FromHere);
    let describe = |account: &Account| {
        let style = if account.fails_the_run { BAD } else { Style::new() };
        let (status, body) =
            (account.status.to_uppercase(), account.body().replace('\n', "\n    "));
        format!("{style}{status}{style:#} {}: {}\n    {body}", account.kernel, account.extent)
    };
    let more = accounts.len().checked_sub(FINDINGS_SHOWN + 1);
    let more = more.map(|more| format!("{} more findings are in index.html.", more + 1));
    accounts.iter().take(FINDINGS_SHOWN).map(describe).chain(more).collect::<Vec<_>>().join("\n\n")
}
