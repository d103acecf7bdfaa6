//! Checks that run side by side, with a worker for each device that the host's own cores stand in for.
//!
//! Compiling a shader takes one core, and so does the sanitizer. One worker would leave the rest idle.

use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;

use super::{Agenda, Case, Runner};
use crate::error::Result;
use crate::memory::usable_bytes;
use crate::record::{DeviceKind, MatrixInfo, Record, Status};
use crate::spec::Backend;

/// A little more than any operation's input, reference and results take for each of their numbers.
const BYTES_PER_NUMBER: u64 = 128;

/// Runs those of the `pending` cases, which are indices into the agenda's, that need not have the
/// machine to themselves. Returns the others, in order.
///
/// # Errors
/// As [`Runner::run`], or whatever `keep` returns.
pub(crate) fn run_side_by_side(
    agenda: &Agenda,
    pending: Vec<usize>,
    pattern: &Runner,
    mut keep: impl FnMut(Record, Option<MatrixInfo>) -> Result<()>,
) -> Result<Vec<usize>> {
    let (mut queues, mut left) = (BTreeMap::<usize, Vec<usize>>::new(), Vec::new());
    for &index in &pending {
        match may_share(&agenda.cases[index], agenda) {
            true => queues.entry(agenda.cases[index].device).or_default().push(index),
            false => left.push(index),
        }
    }
    if queues.len() < 2 || std::thread::available_parallelism().map_or(1, usize::from) < 2 {
        return Ok(pending);
    }
    std::thread::scope(|scope| {
        let (sender, finished) = sync_channel(0);
        let start = |queue: Vec<usize>| {
            let (mut runner, sender) = (pattern.another(), sender.clone());
            scope.spawn(move || {
                let is_settled = |index: &usize| match runner.run(&agenda.cases[*index], agenda) {
                    // The other workers may be what made it slow.
                    Ok((record, _)) if record.status == Status::Timeout => false,
                    outcome => sender.send(outcome).is_ok(),
                };
                queue.into_iter().skip_while(is_settled).collect::<Vec<_>>()
            })
        };
        let threads: Vec<_> = queues.into_values().map(start).collect();
        drop(sender);
        // An early return drops the receiver, which ends each thread after its present case.
        for outcome in finished {
            outcome.and_then(|(record, matrix)| keep(record, matrix))?;
        }
        left.extend(threads.into_iter().flat_map(|it| it.join().expect("a runner does not panic")));
        left.sort_unstable();
        Ok(left)
    })
}

/// A GPU's cases stay in order, since their large inputs and references are shared with timed ones.
fn may_share(case: &Case, agenda: &Agenda) -> bool {
    let device = &agenda.devices[case.device];
    let room = usable_bytes() / 2 / agenda.devices.len() as u64;
    !case.timed
        && device.kind != DeviceKind::Gpu
        && device.backend != Backend::Browser
        && case.most_numbers <= room / BYTES_PER_NUMBER
}
