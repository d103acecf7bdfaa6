//! The suites as a `cargo test` binary.

use std::collections::{HashMap, HashSet};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use clap::Parser;
use libtest_mimic::{Completion, Failed, Trial};

use super::{Stop, suite, warn};
use crate::kernel::Registry;
use crate::record::{Demand, Record, Status};
use crate::report::describe_counterexample;
use crate::run::{Agenda, Case, Runner};

#[derive(Parser)]
#[command(name = "test_main", no_binary_name = true)]
struct Arguments {
    #[command(flatten)]
    suite: suite::Arguments,
}

/// Runs suites on the kernels in `registry` as tests, one per case and adapter.
///
/// Call it first thing in the `main` of a test target that has `harness = false`. `arguments` are
/// those of `kernel-assay suite`, such as `["quick", "--require", "vulkan"]`, and the test binary
/// takes the usual filters and flags of `cargo test`. Nothing is timed and no report is written.
///
/// A skipped or known case is an ignored test. Each of the user's kernels, each filter and each
/// required backend has one more test, which fails if none of its cases can be checked.
pub fn test_main(registry: &Registry, arguments: &[&str]) -> ExitCode {
    if let Some(exit) = crate::run::serve_if_worker(registry) {
        return exit;
    }
    // One worker runs one case at a time, and in this order cases share their references.
    let runner =
        libtest_mimic::Arguments { test_threads: Some(1), ..libtest_mimic::Arguments::from_args() };
    let exit = match trials(registry, &super::parse::<Arguments>(arguments).suite) {
        Ok(trials) => libtest_mimic::run(&runner, trials).exit_code(),
        Err(stop) => stop.exit_code(),
    };
    crate::browser::stop();
    exit
}

fn trials(registry: &Registry, arguments: &suite::Arguments) -> Result<Vec<Trial>, Stop> {
    let (flags, lineup) = (&arguments.flags, arguments.flags.lineup(registry)?);
    if flags.folder.out.is_some() || flags.cases.list {
        return Err(crate::Error::Invalid(
            "`test_main` takes no --out or --list; `main` does".into(),
        )
        .into());
    }
    let trials = crate::suite::load(&arguments.suites, &lineup.infos())?;
    let mut agenda = Agenda::new(flags.wishes()?, &trials, &lineup)?;
    agenda.try_references()?;
    agenda.check_portability(&lineup, &flags.cases.browser)?;
    agenda.context.notices.iter().for_each(warn);
    let names: Vec<String> = agenda
        .cases
        .iter()
        .map(|case| format!("{}::{}", agenda.devices[case.device].id, case.id))
        .collect();
    let is_whole = flags.shard.is_none_or(|shard| shard.count == 1);
    let demands = if is_whole { agenda.context.demands.clone() } else { Vec::new() };
    let bench = Arc::new(Mutex::new(Bench {
        runner: Runner::new(lineup.manifests, &agenda.context, flags.cases.timeout),
        agenda,
        shrink: flags.shrink,
        records: HashMap::new(),
        shrunk: HashSet::new(),
    }));
    let of_case = names.into_iter().enumerate().map(|(index, name)| {
        let bench = bench.clone();
        Trial::ignorable_test(name, move || {
            bench.lock().unwrap_or_else(PoisonError::into_inner).test(index)
        })
    });
    let of_demand = demands.into_iter().map(|demand| {
        let bench = bench.clone();
        Trial::test(format!("{} has a case checked", demand.subject), move || {
            bench.lock().unwrap_or_else(PoisonError::into_inner).test_demand(&demand)
        })
    });
    Ok(of_case.chain(of_demand).collect())
}

struct Bench {
    agenda: Agenda,
    runner: Runner,
    shrink: Duration,
    /// By case.
    records: HashMap<usize, Record>,
    /// The findings that have had their counterexample, by kernel and cause.
    shrunk: HashSet<(String, Option<&'static str>)>,
}

impl Bench {
    fn record(&mut self, index: usize) -> Result<Record, Failed> {
        if !self.records.contains_key(&index) {
            let case = Case { timed: false, ..self.agenda.cases[index].clone() };
            let (record, _) = self.runner.run(&case, &self.agenda)?;
            self.records.insert(index, record);
        }
        Ok(self.records[&index].clone())
    }

    fn test(&mut self, index: usize) -> Result<Completion, Failed> {
        let record = self.record(index)?;
        let mut message = format!("{}: {}", record.status, record.message);
        if record.status == Status::Pass {
            return Ok(Completion::Completed);
        }
        if !record.fails_the_run() {
            return Ok(Completion::ignored_with(message));
        }
        message.extend(record.hazards.iter().map(|hazard| format!("\n\n{}", hazard.account())));
        if self.shrunk.insert((record.kernel_key(), record.cause())) {
            let device = &self.agenda.devices[self.agenda.cases[index].device];
            let found = self.runner.shrink(&record, device, self.shrink, None)?;
            message.extend(found.map(|found| format!("\n{}", describe_counterexample(&found))));
        }
        Err(message.into())
    }

    fn test_demand(&mut self, demand: &Demand) -> Result<(), Failed> {
        let covers = demand.scope();
        for index in 0..self.agenda.cases.len() {
            let case = &self.agenda.cases[index];
            if covers(&case.id.to_string(), &self.agenda.devices[case.device].id)
                && self.record(index)?.evidence() >= demand.evidence
            {
                break;
            }
        }
        demand.shortfall(self.records.values()).map_or(Ok(()), |why| Err(why.into()))
    }
}
