//! A finding in words, the same in every format.

use std::collections::BTreeSet;

use serde::Serialize;

use super::summary::counted;
use crate::record::{Counterexample, Finding, Record, Results};
use crate::spec::Limits;

/// A sampler's inputs are short, and which of them fail says much about the cause.
const INPUTS_NAMED: usize = 6;

#[derive(Serialize)]
pub(super) struct Account {
    pub status: &'static str,
    pub fails_the_run: bool,
    /// `op/kernel`.
    pub kernel: String,
    /// The cause, and how far it reaches.
    pub extent: String,
    pub case: String,
    pub message: String,
    pub replay: String,
    pub other_inputs: Vec<String>,
    pub counterexample: Option<String>,
    pub counterexample_replay: Option<String>,
}

pub(super) fn accounts(results: &Results) -> Vec<Account> {
    results.findings().iter().map(|finding| Account::of(results, finding)).collect()
}

impl Account {
    fn of(results: &Results, Finding { cause, indices, example }: &Finding<'_>) -> Self {
        let records = || indices.iter().map(|index| &results.records[*index]);
        let adapters: BTreeSet<&str> = records().map(|record| record.adapter.as_str()).collect();
        let cases = counted(indices.len(), "case");
        let peer = if example.peer { " (a peer)" } else { "" };
        let mut seen = BTreeSet::from([&example.input]);
        let others =
            records().filter(|record| !record.op.is_sparse() && seen.insert(&record.input));
        let other = |record: &Record| {
            format!(
                "{}: {}",
                record.input.split('@').next().unwrap_or(""),
                record.message.split(": p = ").next().unwrap_or("")
            )
        };
        let found = example.counterexample.as_deref();
        Self {
            status: example.status.name(),
            fails_the_run: example.fails_the_run(),
            kernel: format!("{}/{}", example.op, example.kernel),
            extent: format!("{cause} in {cases} on {}{peer}", Vec::from_iter(adapters).join(", ")),
            case: example.id.clone(),
            message: example.message.clone(),
            replay: replay(results, example, &example.input),
            other_inputs: others.take(INPUTS_NAMED).map(other).collect(),
            counterexample: found.map(describe_counterexample),
            counterexample_replay: found
                .and_then(|found| Some(replay(results, example, found.input.as_ref()?))),
        }
    }

    /// All but the heading.
    pub fn body(&self) -> String {
        let others = self.other_inputs.iter().map(|other| format!("also {other}"));
        let lines = [self.case.clone(), self.message.clone(), self.replay.clone()]
            .into_iter()
            .chain(others);
        lines
            .chain(self.counterexample.clone())
            .chain(self.counterexample_replay.clone())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

pub(crate) fn describe_counterexample(found: &Counterexample) -> String {
    let Counterexample { rows, cols, entries, original_entries, message, .. } = found;
    let unfinished = if found.is_minimal { "" } else { " when the time for shrinking ran out" };
    let noun = if *entries == 1 { "entry" } else { "entries" };
    let mut text = format!(
        "Shrunk to {rows} x {cols} with {entries} {noun}, from {original_entries}{unfinished}: {message}"
    );
    text.extend(
        found.listing.iter().flat_map(|listing| listing.lines()).map(|line| format!("\n  {line}")),
    );
    text.extend(found.folder.iter().map(|folder| format!("\nSaved in {folder}")));
    text
}

/// The command that runs `record`'s kernel on `input` again.
pub(super) fn replay(results: &Results, record: &Record, input: &str) -> String {
    let id = format!("{}/{input}", record.kernel_key());
    format!("kernel-assay replay {} {}", shell_quoted(&id), replay_flags(results, record))
}

fn shell_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub(super) fn replay_flags(results: &Results, record: &Record) -> String {
    let context = results.context_of(record);
    let mut flags = vec![
        "--backend".to_owned(),
        record.own_adapter().into(),
        "--seed".into(),
        context.seed.to_string(),
    ];
    if record.limits != Limits::Native {
        flags.extend(["--limits".into(), record.limits.to_string()]);
    }
    if context.own_kernels.contains(&record.kernel_key()) {
        flags.extend(context.kernel_flags.iter().cloned());
    }
    let is_plain =
        |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c));
    let quote = |word: String| {
        if is_plain(&word) { word } else { shell_quoted(&word) }
    };
    flags.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}
