//! Whether a run passes. This is decided here alone, from what the run set out to check and from
//! its records, so it is the same for a whole run, a shard, a merge and a resumed run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{Context, Record, Results, Status};
use crate::spec::named_enum;

named_enum! {
    /// How much a record says of its kernel, from least to most.
    pub(crate) enum Evidence as "evidence" {
        /// It was skipped, or the driver cut it short.
        None = "none",
        /// A sampler ran, but made too few draws to judge them.
        FewDraws = "few_draws",
        /// The result was right, but so is a constant: it is empty, all zeros, or one draw repeated.
        Trivial = "trivial",
        /// A kernel that computes nothing would have failed.
        Telling = "telling",
    }
}

/// Something that the user asked to have checked. One record with enough evidence meets it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Demand {
    /// Completes "No case of ... was checked".
    pub subject: String,
    /// Globs on the case id, of which one must match.
    pub cases: Vec<String>,
    /// The adapters that count. Empty for all.
    pub adapters: Vec<String>,
    pub evidence: Evidence,
}

impl Demand {
    pub fn of_the_run() -> Self {
        Self::of_cases("this run".into(), "*".into())
    }

    pub fn of_cases(subject: String, glob: String) -> Self {
        Self { subject, cases: vec![glob], adapters: Vec::new(), evidence: Evidence::FewDraws }
    }

    /// `key` is `op/kernel/dtype`.
    pub fn of_kernel(key: &str, evidence: Evidence) -> Self {
        Self { evidence, ..Self::of_cases(key.into(), format!("{key}/*")) }
    }

    /// Tells, from a case's id and adapter, whether it could meet this demand.
    pub fn scope(&self) -> impl Fn(&str, &str) -> bool {
        let globs: Vec<WildMatch> = self.cases.iter().map(|glob| WildMatch::new(glob)).collect();
        move |id, adapter| {
            (self.adapters.is_empty() || self.adapters.iter().any(|one| one == adapter))
                && globs.iter().any(|glob| glob.matches(id))
        }
    }

    /// Why these records do not meet it, if they do not.
    pub fn shortfall<'a>(&self, records: impl Iterator<Item = &'a Record>) -> Option<String> {
        let (covers, mut best) = (self.scope(), None::<&Record>);
        for record in records.filter(|record| covers(&record.id, record.own_adapter())) {
            if record.evidence() >= self.evidence {
                return None;
            }
            best = best.filter(|best| best.evidence() >= record.evidence()).or(Some(record));
        }
        let why = match best.map(|record| (record.evidence(), &record.message)) {
            None => "none fits the backends of this run",
            Some((Evidence::None, message)) => message,
            Some((Evidence::FewDraws, _)) => "those that passed have too few draws to judge",
            Some(_) => "those that passed have an empty or constant result, which proves nothing",
        };
        Some(format!("No case of {} was checked: {why}.", self.subject))
    }
}

impl Record {
    /// How the message of a case begins that was skipped because its kernel had hung before.
    pub const ABANDONED: [&str; 2] = ["not run: this kernel has hung", "given only"];

    pub fn evidence(&self) -> Evidence {
        match self.status {
            Status::Skip | Status::Error => Evidence::None,
            // The driver's loop cap cut it short.
            Status::Known if self.known_issue.is_none() => Evidence::None,
            Status::Pass => self.weak_evidence.unwrap_or(Evidence::Telling),
            _ => Evidence::Telling,
        }
    }

    /// Nothing says that it cannot run: the harness only spared itself the wait.
    pub fn was_abandoned(&self) -> bool {
        self.status == Status::Skip
            && Self::ABANDONED.iter().any(|start| self.message.starts_with(start))
    }

    /// A peer's failure is a finding, not a failure of the run. The harness's own error is both.
    pub fn fails_the_run(&self) -> bool {
        self.status == Status::Error || (self.status.is_failure() && !self.peer)
    }
}

impl Context {
    /// Results that record no demands still name the user's kernels.
    fn all_demands(&self) -> Vec<Demand> {
        if !self.demands.is_empty() {
            return self.demands.clone();
        }
        let own = self.own_kernels.iter().map(|key| Demand::of_kernel(key, Evidence::Trivial));
        own.chain([Demand::of_the_run()]).collect()
    }

    /// Whether both are shards of one run.
    pub fn shares_plan_with(&self, other: &Self) -> bool {
        (&self.plan, &self.inputs) == (&other.plan, &other.inputs)
            && self.shard.zip(other.shard).is_some_and(|(own, other)| own.count == other.count)
    }
}

impl Results {
    pub fn is_green(&self) -> bool {
        !self.records.iter().any(Record::fails_the_run) && self.objections().is_empty()
    }

    /// What keeps the run from passing, apart from its failures.
    pub fn objections(&self) -> Vec<String> {
        let Context { complete, planned, gaps, shard, .. } = &self.context;
        let incomplete = |progress: String| vec![format!("The run is incomplete{progress}.")];
        match (*complete, self.records.len()) {
            (false, _) if !gaps.is_empty() => gaps.clone(),
            // This is what a run that is killed leaves, however far it got.
            (false, 0) => incomplete(format!(
                ". Any of its {planned} cases that have finished are in journal.jsonl, which the report command reads"
            )),
            (false, held) => incomplete(format!(": {held} of {planned} cases have finished")),
            // Another shard may check what this one does not, so the merge decides.
            (true, _) if shard.is_some_and(|shard| shard.count > 1) => self.abandoned(),
            (true, _) => [self.shortfalls(), self.abandoned()].concat(),
        }
    }

    /// The demands that are not met. Each merged run must meet its own, with its fellow shards.
    pub fn shortfalls(&self) -> Vec<String> {
        let parts = &self.context.parts;
        let runs = if parts.is_empty() { std::slice::from_ref(&self.context) } else { parts };
        let mut shortfalls = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let counts = |record: &&Record| {
                record.part.is_none_or(|part| part == index || run.shares_plan_with(&runs[part]))
            };
            for demand in run.all_demands() {
                let found = demand.shortfall(self.records.iter().filter(counts));
                // That nothing at all was checked adds nothing to a narrower complaint.
                let is_news = |line: &String| {
                    !shortfalls.contains(line)
                        && (shortfalls.is_empty() || demand != Demand::of_the_run())
                };
                shortfalls.extend(found.filter(is_news));
            }
        }
        shortfalls
    }

    fn abandoned(&self) -> Vec<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        for record in self.records.iter().filter(|record| record.was_abandoned() && !record.peer) {
            *counts.entry((record.kernel_key(), &record.adapter)).or_default() += 1;
        }
        let describe = |((key, adapter), count)| {
            format!("After {key} hung on {adapter}, {count} of its cases were left unchecked.")
        };
        counts.into_iter().map(describe).collect()
    }
}
