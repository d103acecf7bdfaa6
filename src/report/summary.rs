//! The closing summary. What failed comes last, where the eye lands.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::comparison::timed;
use super::console::{device_label, table};
use super::speed::{against_peers, fastest, sampler_rates};
use crate::record::{Record, Results, Status};
use crate::spec::Limits;

const FAILURES_SHOWN: usize = 12;
const REASONS_SHOWN: usize = 8;

pub(crate) fn closing_summary(results: &Results) -> String {
    let timed = timed(results);
    let sections = [
        fastest(&timed),
        sampler_rates(&timed),
        against_peers(&timed),
        super::balance::summary(results),
        statuses(results),
        caveats(results),
        failures(results),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn statuses(results: &Results) -> String {
    let mut counts: HashMap<(&str, Status), usize> = HashMap::new();
    results
        .records
        .iter()
        .for_each(|record| *counts.entry((&record.adapter, record.status)).or_default() += 1);
    let is_shown = |status: &Status| {
        matches!(status, Status::Pass | Status::Fail) || counts.keys().any(|key| key.1 == *status)
    };
    let shown: Vec<Status> = Status::ALL.iter().copied().filter(is_shown).collect();
    let mut rows = vec![
        ["device"]
            .into_iter()
            .chain(shown.iter().map(|status| status.name()))
            .map(String::from)
            .collect(),
    ];
    for device in &results.context.adapters {
        let Some(any) = results.records.iter().find(|record| record.adapter == device.id) else {
            continue;
        };
        let count = |status: &Status| counts.get(&(&device.id, *status)).unwrap_or(&0).to_string();
        rows.push(
            [device_label(any)].into_iter().chain(shown.iter().map(count)).collect::<Vec<_>>(),
        );
    }
    format!("Cases\n{}", table(rows))
}

/// All that stands between a pass and full assurance.
fn caveats(results: &Results) -> String {
    let mut reasons: BTreeMap<(Status, &str, &str), usize> = BTreeMap::new();
    for record in results
        .records
        .iter()
        .filter(|record| matches!(record.status, Status::Skip | Status::Known))
    {
        let reason = if record.status == Status::Known {
            record.message.split(" ends ").next()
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
    let passes = || results.records.iter().filter(|record| record.status == Status::Pass);
    let unchecked: Vec<u64> = passes()
        .filter_map(|record| Some(record.accuracy.as_ref()?.unchecked))
        .filter(|count| *count > 0)
        .collect();
    if !unchecked.is_empty() {
        let (elements, cases) = (unchecked.iter().sum::<u64>(), unchecked.len());
        lines.push(format!("{elements} elements in {cases} passing cases are unchecked: their sums may overflow, or their bounds are vacuous."));
    }
    let varying = passes().filter(|record| record.reproducible == Some(false)).count();
    if varying > 0 {
        lines.push(format!("{varying} passing cases were not bit-reproducible from run to run."));
    }
    lines.join("\n")
}

/// Each kernel's first failure on each device comes before anyone's second, and peers' come last.
fn failures(results: &Results) -> String {
    let mut seen = HashSet::new();
    let mut failed: Vec<_> = (results.records.iter().filter(|record| record.status.is_failure()))
        .map(|record| {
            (
                !record.fails_the_run(),
                !seen.insert((record.op, &record.kernel, &record.adapter)),
                record,
            )
        })
        .collect();
    failed.sort_by_key(|(is_excused, is_repeat, _)| (*is_excused, *is_repeat));
    let shown = failed
        .iter()
        .take(FAILURES_SHOWN)
        .map(|(.., record)| failure_lines(record, results.context.seed));
    let more = failed
        .len()
        .checked_sub(FAILURES_SHOWN + 1)
        .map(|more| format!("{} more failures are in accuracy.csv.", more + 1));
    shown.chain(more).collect::<Vec<_>>().join("\n")
}

/// What went wrong, and the command that shows it again.
fn failure_lines(record: &Record, seed: u64) -> String {
    let status = record.status.name().to_uppercase();
    let peer = if record.peer { " (a peer)" } else { "" };
    let limits = if record.limits == Limits::Native {
        String::new()
    } else {
        format!(" --limits {}", record.limits)
    };
    let Record { id, adapter, message, .. } = record;
    let quoted = id.replace('\'', r"'\''");
    format!(
        "{status} {id} on {adapter}{peer}\n    {message}\n    kernel-assay replay '{quoted}' --backend {adapter} --seed {seed}{limits}"
    )
}
