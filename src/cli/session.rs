//! A run from its first case to its exit code.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::flags::RunFlags;
use super::{Exit, Stop, say, warn};
use crate::error::{Error, Result};
use crate::manifest::Lineup;
use crate::record::{MatrixInfo, Record, Results};
use crate::report::{ReportFolder, case_details, closing_summary, verdict_line};
use crate::run::{self, Agenda, Case, Runner, Wishes};
use crate::suite::Trial;

/// Findings past this many get no counterexample.
const MOST_SHRUNK: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Summary,
    /// Every record in full, and no folder unless one is asked for.
    EachCase,
}

pub(super) fn run(
    flags: &RunFlags,
    trials: &[Trial],
    lineup: Lineup<'_>,
    detail: Detail,
) -> Result<Exit, Stop> {
    let wishes = Wishes { names_cases: detail == Detail::EachCase, ..flags.wishes()? };
    let mut agenda = Agenda::new(wishes, trials, &lineup)?;
    agenda.context.notices.iter().for_each(warn);
    if flags.cases.list {
        return Ok(list(&agenda));
    }
    agenda.try_references()?;
    agenda.check_portability(&lineup, &flags.cases.browser)?;
    let (out, mut results) = (flags.folder.out.as_deref(), Results::new(agenda.context.clone()));
    let folder = match out {
        Some(out) if flags.resume => {
            Some(ReportFolder::resume(out, &mut results, |earlier, now| {
                agenda.take_over(earlier, now)
            })?)
        }
        None if detail == Detail::EachCase => None,
        _ => Some(ReportFolder::create(out, flags.folder.overwrite, &results)?),
    };
    run::catch_signals();
    let runner = Runner::new(lineup.manifests, &agenda.context, flags.cases.timeout);
    let mut session =
        Session { progress: progress_bar(agenda.cases.len()), agenda, runner, folder, results };
    let outcome = session.run_cases();
    session.results.context.complete = outcome.is_ok();
    if outcome.is_ok() {
        // Every case has its verdict, so an interruption here costs only counterexamples.
        let _ = session.shrink_findings(flags.shrink, detail);
    }
    Ok(session.finish(outcome, detail))
}

pub(super) fn list(agenda: &Agenda) -> Exit {
    let mut seen = HashSet::new();
    let ids = agenda.cases.iter().map(|case| case.id.to_string());
    ids.filter(|id| seen.insert(id.clone())).for_each(say);
    Exit::Success
}

/// Draws only on a terminal.
pub(super) fn progress_bar(cases: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {prefix}{wide_msg}");
    let bar = ProgressBar::new(cases as u64).with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

struct Session {
    agenda: Agenda,
    runner: Runner,
    folder: Option<ReportFolder>,
    results: Results,
    progress: ProgressBar,
}

impl Session {
    fn run_cases(&mut self) -> Result<()> {
        let Self { agenda, runner, folder, results, progress } = self;
        let key = |record: &Record| (record.id.clone(), record.adapter.clone());
        let planned = |case: &Case| (case.id.to_string(), agenda.devices[case.device].id.clone());
        let places: HashMap<_, usize> = agenda.cases.iter().map(planned).zip(0..).collect();
        let finished: HashSet<_> = results.records.iter().map(|it| places.get(&key(it))).collect();
        let pending =
            Vec::from_iter((0..agenda.cases.len()).filter(|at| !finished.contains(&Some(at))));
        progress.inc((agenda.cases.len() - pending.len()) as u64);
        let mut failures = results.records.iter().filter(|record| record.fails_the_run()).count();
        let mut keep = |record: Record, matrix: Option<MatrixInfo>| {
            if record.fails_the_run() {
                failures += 1;
                progress.set_prefix(format!("{failures} failed, "));
            }
            progress.inc(1);
            progress.set_message(record.id.clone());
            let journalled = folder.as_mut().map(|folder| folder.append(&record, matrix.as_ref()));
            results.add(record, matrix);
            journalled.unwrap_or(Ok(()))
        };
        let outcome = run::run_side_by_side(agenda, pending, runner, &mut keep).and_then(|left| {
            left.into_iter().map(|index| &agenda.cases[index]).try_for_each(|case| {
                progress.set_message(case.id.to_string());
                runner.run(case, agenda).and_then(|(record, matrix)| keep(record, matrix))
            })
        });
        // Reports then do not depend on which worker was quicker.
        results.records.sort_by_cached_key(|record| places.get(&key(record)));
        outcome
    }

    /// A peer's failure is shrunk only when it is replayed.
    fn shrink_findings(&mut self, budget: Duration, detail: Detail) -> Result<()> {
        let is_wanted = |record: &Record| {
            record.op.shrinks()
                && record.counterexample.is_none()
                && (!record.peer || detail == Detail::EachCase)
        };
        let findings = (self.results.findings().into_iter())
            .filter(|it| it.hazard_in(it.example).is_none() && is_wanted(it.example));
        let examples: Vec<usize> =
            findings.map(|finding| finding.indices[0]).take(MOST_SHRUNK).collect();
        for index in examples {
            let (record, folder) =
                (&mut self.results.records[index], self.folder.as_ref().map(ReportFolder::path));
            self.progress.set_message(format!("shrinking {}", record.id));
            if let Some(device) =
                self.agenda.devices.iter().find(|device| device.id == record.adapter)
            {
                record.counterexample =
                    self.runner.shrink(record, device, budget, folder)?.map(Box::new);
            }
        }
        Ok(())
    }

    fn finish(mut self, outcome: Result<(), Error>, detail: Detail) -> Exit {
        self.progress.finish_and_clear();
        let written = self.folder.map(|folder| folder.finish(&self.results)).transpose();
        if written.is_err() {
            self.results.context.gaps.push("The reports could not be written.".into());
            self.results.context.complete = false;
        }
        let results = &self.results;
        match detail {
            Detail::Summary => say(closing_summary(results) + "\n"),
            Detail::EachCase => {
                results.records.iter().for_each(|record| say(case_details(results, record) + "\n"))
            }
        }
        let exit = close(results, written.as_ref().ok().and_then(Option::as_deref));
        let can_resume = !matches!(written, Ok(None));
        if let Err(error) = outcome.and(written) {
            let advice = if can_resume {
                "; the same command with --out and --resume completes it"
            } else {
                ""
            };
            warn(format!("error: the run is incomplete: {error}{advice}"));
        }
        exit
    }
}

/// The last lines of any command that has results.
pub(super) fn close(results: &Results, folder: Option<&Path>) -> Exit {
    results.context.notices.iter().for_each(say);
    if results.context.complete && results.context.shard.is_some_and(|shard| shard.count > 1) {
        let defer =
            |line| format!("{line} That fails the merged run unless another shard checks one.");
        results.shortfalls().into_iter().map(defer).for_each(say);
    }
    if let Some(path) = folder {
        say(format!("Reports are in {}", path.display()));
    }
    say(verdict_line(results));
    if results.is_green() { Exit::Success } else { Exit::Failure }
}
