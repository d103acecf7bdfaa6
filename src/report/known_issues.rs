//! A known-issues file that lists a run's failures, so that a project can gate on all the rest.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use crate::record::{Check, HazardKind, Record, Results, Status};

const PREAMBLE: &str = "\
# Failures to expect, for --known-issues. A listed case that passes fails the run, unless it is
# flaky, so remove each entry with its bug. Replace each reason with the cause once you know it.
";

/// What the cases of one entry share, apart from their adapters.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Failure {
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    hazard: BTreeSet<HazardKind>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    flaky: bool,
}

#[derive(Serialize)]
struct Issue<'a> {
    #[serde(flatten)]
    failure: Failure,
    backend: BTreeSet<&'a str>,
    case: Vec<&'a str>,
}

pub(crate) fn known_issues_file(results: &Results) -> String {
    let place = |record| (&*(record as &Record).id, Record::own_adapter(record));
    let is_right =
        |record: &&Record| matches!(record.status, Status::Pass | Status::UnexpectedPass);
    let passes: HashSet<_> = results.records.iter().filter(is_right).map(place).collect();
    let mut adapters: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for record in &results.records {
        if let Some(mut failure) = failure_of(record) {
            // In merged results, one machine's adapter may pass where another's of that name fails.
            failure.flaky |= passes.contains(&place(record));
            adapters.entry((failure, &*record.id)).or_default().insert(record.own_adapter());
        }
    }
    let mut cases: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for ((failure, id), backend) in adapters {
        cases.entry((failure, backend)).or_default().push(id);
    }
    let entry = |((failure, backend), case)| {
        let text = toml::to_string_pretty(&Issue { failure, backend, case });
        format!("\n[[issue]]\n{}", text.expect("issues are plain data"))
    };
    PREAMBLE.to_owned() + &cases.into_iter().map(entry).collect::<String>()
}

fn failure_of(record: &Record) -> Option<Failure> {
    let kernel = format!("{}/{}", record.op, record.kernel);
    let flaky = record.reproducible == Some(false) || record.check == Some(Check::Rerun);
    let (reason, status, flaky) = match record.status {
        _ if record.peer => return None,
        Status::Known => (record.known_issue.clone()?, None, flaky),
        Status::Fail | Status::Crash | Status::Timeout => {
            (format!("{kernel}: {}", record.cause()?), Some(record.status), flaky)
        }
        _ if record.was_abandoned() => {
            (format!("{kernel}: may hang, as it did on other cases"), Some(Status::Timeout), true)
        }
        _ => return None,
    };
    let hazards = record.hazards.iter().filter(|_| record.check == Some(Check::Hazard));
    Some(Failure { reason, status, hazard: hazards.map(|hazard| hazard.kind).collect(), flaky })
}
