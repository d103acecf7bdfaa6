//! junit.xml: a suite per kernel and adapter, and a test per case.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::findings::{describe_counterexample, replay};
use crate::record::{Record, Results, Status};

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut suites: BTreeMap<String, Vec<TestCase>> = BTreeMap::new();
    // A run that is cut short has no failed case to show for it, and must not read as green.
    for objection in results.objections() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(text(&objection));
        suites.entry("run".into()).or_default().push(TestCase::new(text(&objection), status));
    }
    for record in &results.records {
        let suite = format!("{} on {}", record.kernel_key(), record.adapter);
        suites.entry(suite).or_default().push(test_case(results, record));
    }
    let mut report = Report::new("kernel-assay");
    for (name, mut cases) in suites {
        cases.iter_mut().for_each(|case| _ = case.set_classname(text(&name)));
        let mut suite = TestSuite::new(text(&name));
        suite.add_test_cases(cases);
        report.add_test_suite(suite);
    }
    // quick-junit counts skips on the root element too, where the schema has no such attribute.
    let xml = report.to_string().map_err(io::Error::other)?;
    out.write_all(xml.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1).as_bytes())
}

fn test_case(results: &Results, record: &Record) -> TestCase {
    let mut status = match record.status {
        Status::Pass => TestCaseStatus::success(),
        _ if !record.fails_the_run() => TestCaseStatus::skipped(),
        Status::Fail | Status::UnexpectedPass => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let peer = if record.peer && record.status.is_failure() { " in a peer" } else { "" };
    status.set_message(text(&format!("{}{peer}: {}", record.status, record.message)));
    let hazards: String = record.hazards.iter().map(|it| format!("\n{}", it.account())).collect();
    if record.fails_the_run() {
        let shrunk = record
            .counterexample
            .iter()
            .map(|found| format!("\n{}", describe_counterexample(found)));
        let description = format!(
            "{}{hazards}\n{}{}",
            record.message,
            replay(results, record, &record.input),
            String::from_iter(shrunk)
        );
        status.set_type(record.status.name()).set_description(text(&description));
    }
    let mut case = TestCase::new(text(&record.id), status);
    let caveat = record.tolerance.and_then(|it| it.caveat()).map(|it| format!("Judged with {it}."));
    let sample = record
        .tolerance
        .and_then(|it| it.sampled)
        .map(|it| format!("Checked on a sample of {it} elements."));
    let notices = Some(hazards.trim_start().to_owned())
        .filter(|it| !record.fails_the_run() && !it.is_empty());
    if let Some(notes) =
        [caveat, sample, notices].into_iter().flatten().reduce(|a, b| format!("{a}\n{b}"))
    {
        case.set_system_out(text(&notes));
    }
    case.set_time(Duration::try_from_secs_f64(record.case_s).unwrap_or_default());
    case
}

/// quick-junit removes control characters, but not these two, which XML forbids as well.
fn text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
