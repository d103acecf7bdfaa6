//! Which records of an earlier attempt a run keeps.

use std::collections::HashSet;

use super::Agenda;
use crate::record::{Context, Record, Results, Status};

impl Agenda {
    /// Moves into `now` the records that this run would have made too, or says why it would not.
    pub fn take_over(&self, earlier: Results, now: &mut Results) -> Result<(), &'static str> {
        let Results { context, matrices, mut records, .. } = earlier;
        check_same_run(&context, &self.context)?;
        // These say more of the machine at the time than of the kernel.
        let is_retried = |record: &Record| {
            matches!(record.status, Status::Timeout | Status::Error) || record.was_abandoned()
        };
        records.retain(|record| !is_retried(record));
        if context.inputs.is_none() {
            // Nothing tells whether its files and its timed cases were these.
            let timed = self.cases.iter().filter(|case| case.timed);
            let timed: HashSet<String> = timed.map(|case| case.id.to_string()).collect();
            records.retain(|record| {
                !record.input.contains("file:")
                    && (record.timing.is_some() || !timed.contains(&record.id))
            });
        }
        // Its timings are no longer all one machine's, so `compare` must not take them for either's.
        if context.host != now.context.host && !records.is_empty() {
            now.context.host.id = format!("{}+{}", context.host.id, now.context.host.id);
        }
        (now.context.started, now.matrices, now.records) = (context.started, matrices, records);
        Ok(())
    }
}

fn check_same_run(earlier: &Context, now: &Context) -> Result<(), &'static str> {
    let drivers = |context: &Context| -> Vec<[String; 2]> {
        let adapters = context.adapters.iter().filter(|device| device.unusable.is_none());
        adapters.map(|device| [device.name.clone(), device.driver.clone()]).collect()
    };
    let differ = |earlier: &Option<String>, now| earlier.is_some() && earlier != now;
    let differences = [
        (!earlier.parts.is_empty(), "it was merged from other runs"),
        (earlier.version != now.version, "another version made it"),
        (differ(&earlier.program, &now.program), "another build of this program made it"),
        (earlier.seed != now.seed, "it had another --seed"),
        (earlier.conditions != now.conditions, "it differed in --cold or --calls"),
        (earlier.shard != now.shard, "it had another --shard"),
        (drivers(earlier) != drivers(now), "it had other adapters or drivers"),
        (
            earlier.plan != now.plan,
            "its cases, limits, shaders, manifests or known issues were not these",
        ),
        (
            differ(&earlier.inputs, &now.inputs),
            "a matrix file has changed since, or other cases were timed",
        ),
    ];
    differences.into_iter().find(|(differs, _)| *differs).map_or(Ok(()), |(_, cause)| Err(cause))
}
