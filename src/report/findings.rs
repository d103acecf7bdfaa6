//! A finding in words, the same in every format.

use std::collections::BTreeSet;

use serde::Serialize;

use super::commands::{Paths, replay_command};
use super::units::counted;
use crate::record::{Counterexample, Finding, Record, Results};

/// A sampler's inputs are short, and which of them fail says much about the cause.
const INPUTS_NAMED: usize = 6;

#[derive(Serialize)]
pub(super) struct Account {
    pub status: &'static str,
    pub fails_the_run: bool,
    /// `op/kernel`, of its example.
    pub kernel: String,
    /// The cause, and how far it reaches.
    pub extent: String,
    /// Where its example ran, and where its commands run.
    pub adapter: String,
    pub case: String,
    pub message: String,
    /// Of a hazard: its source lines with carets, and its usual cure.
    pub excerpt: Option<String>,
    pub cure: Option<String>,
    pub replay: String,
    pub other_inputs: Vec<String>,
    pub counterexample: Option<String>,
    pub counterexample_replay: Option<String>,
}

pub(super) fn accounts(results: &Results, paths: Paths) -> Vec<Account> {
    results.findings().iter().map(|finding| Account::of(results, finding, None, paths)).collect()
}

/// The finding as a whole, and then as it shows on each adapter.
pub(super) fn views(results: &Results, finding: &Finding<'_>, paths: Paths) -> Vec<Account> {
    let adapters: BTreeSet<&str> =
        finding.indices.iter().map(|index| results.records[*index].adapter.as_str()).collect();
    let scopes = [None].into_iter().chain(adapters.into_iter().map(Some));
    scopes.map(|adapter| Account::of(results, finding, adapter, paths)).collect()
}

impl Account {
    fn of(results: &Results, finding: &Finding<'_>, adapter: Option<&str>, paths: Paths) -> Self {
        let records = || {
            let all = finding.indices.iter().map(|index| &results.records[*index]);
            all.filter(|record| adapter.is_none_or(|adapter| record.adapter == adapter))
        };
        let (cause, example) = (finding.cause, records().next().unwrap_or(finding.example));
        let adapters: BTreeSet<&str> = records().map(|record| record.adapter.as_str()).collect();
        let cases = counted(records().count(), "case");
        let peer = if example.peer { " (a peer)" } else { "" };
        let (hazard, fails_the_run) = (finding.hazard_in(example), finding.fails_through(example));
        let cause = hazard.map_or(cause.into(), |it| format!("{cause} at {}:{}", it.file, it.line));
        let kernels: BTreeSet<_> = records().map(|record| (record.op, &record.kernel)).collect();
        let shared = match kernels.len() {
            1 => String::new(),
            count => format!(" of {count} kernels"),
        };
        let mut seen = BTreeSet::from([&example.input]);
        let others = records().filter(|record| {
            hazard.is_none() && record.op.is_sampler() && seen.insert(&record.input)
        });
        let other = |record: &Record| {
            format!(
                "{}: {}",
                record.input.split('@').next().unwrap_or(""),
                record.message.split(": p = ").next().unwrap_or("")
            )
        };
        // A failure is shrunk on one adapter, and the result is worth trying on the others.
        let shrunk = [example, finding.example]
            .into_iter()
            .find(|record| record.counterexample.is_some() && record.dtype == example.dtype)
            .filter(|_| hazard.is_none());
        let describe = |shrunk: &Record| {
            let text = counterexample_of(results, shrunk, paths)?;
            let is_own = shrunk.adapter == example.adapter;
            Some(if is_own { text } else { format!("On {}:\n{text}", shrunk.adapter) })
        };
        let replay_shrunk = |shrunk: &Record| {
            let input = shrunk.counterexample.as_ref()?.input.as_ref()?;
            Some(replay_command(results, example, input, paths))
        };
        Self {
            status: if hazard.is_some() && !fails_the_run {
                "notice"
            } else {
                example.status.name()
            },
            fails_the_run,
            kernel: format!("{}/{}", example.op, example.kernel),
            extent: format!(
                "{cause} in {cases}{shared} on {}{peer}",
                Vec::from_iter(adapters).join(", ")
            ),
            adapter: example.adapter.clone(),
            case: example.id.clone(),
            message: hazard.map_or(&example.message, |hazard| &hazard.message).clone(),
            excerpt: hazard.map(|hazard| hazard.excerpt.clone()),
            cure: hazard.map(|hazard| hazard.cure.clone()),
            replay: replay_command(results, example, &example.input, paths),
            other_inputs: others.take(INPUTS_NAMED).map(other).collect(),
            counterexample: shrunk.and_then(describe),
            counterexample_replay: shrunk.and_then(replay_shrunk),
        }
    }

    /// All but the heading.
    pub fn body(&self) -> String {
        let others = self.other_inputs.iter().map(|other| format!("also {other}"));
        [self.case.clone(), self.message.clone()]
            .into_iter()
            .chain(self.excerpt.clone())
            .chain(self.cure.clone())
            .chain([self.replay.clone()])
            .chain(others)
            .chain(self.counterexample.clone())
            .chain(self.counterexample_replay.clone())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn counterexample_of(results: &Results, record: &Record, paths: Paths) -> Option<String> {
    let mut found = record.counterexample.clone()?;
    found.folder = found.folder.map(|folder| paths.spell(results.context_of(record), &folder));
    Some(describe_counterexample(&found))
}

pub(crate) fn describe_counterexample(found: &Counterexample) -> String {
    let Counterexample { rows, cols, entries, original_entries, message, .. } = found;
    let unfinished = if found.is_minimal { "" } else { " when the time for shrinking ran out" };
    let size = match &found.law {
        Some(law) => format!("{law} with {}", counted(*entries, "draw")),
        None if *entries == 1 => format!("{rows} x {cols} with 1 entry"),
        None => format!("{rows} x {cols} with {entries} entries"),
    };
    let [size, original] = found.sizes.clone().unwrap_or([size, original_entries.to_string()]);
    let change = match size.is_empty() {
        true => "its plainest values".into(),
        false if size == original => size,
        false => format!("{size}, from {original}"),
    };
    let mut text = format!("Shrunk to {change}{unfinished}: {message}");
    text.extend(
        found.listing.iter().flat_map(|listing| listing.lines()).map(|line| format!("\n  {line}")),
    );
    text.extend(found.folder.iter().map(|folder| format!("\nSaved in {folder}")));
    text
}

/// As [`replay_command`], with the paths as the run was given them.
pub(super) fn replay(results: &Results, record: &Record, input: &str) -> String {
    replay_command(results, record, input, Paths::AsGiven)
}
