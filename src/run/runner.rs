//! Runs cases in a worker, and starts a new worker after any case that loses one.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use super::interrupt;
use super::protocol::{Reply, Request, Task};
use super::supervisor::{Loss, Worker};
use super::{Agenda, Case};
use crate::error::Result;
use crate::manifest::Manifest;
use crate::record::{
    Check, Conditions, Context, Counterexample, DeviceInfo, MatrixInfo, Record, Statement, Status,
};
use crate::spec::{CaseId, Op};

/// A kernel that has hung once gets this share of the time-out, and no less than `LEAST_PATIENCE`.
const PATIENCE_AFTER_A_HANG: f64 = 0.1;
const LEAST_PATIENCE: Duration = Duration::from_secs(2);
/// After this many hangs on one adapter, a kernel's other cases there are not run. Hangs that a
/// known issue excuses do not count: they leave the run green, so every other case must be checked.
const MOST_HANGS: usize = 3;

pub(crate) struct Runner {
    manifests: Vec<Manifest>,
    seed: u64,
    conditions: Conditions,
    timeout: Duration,
    idle: Option<Worker>,
    /// By operation, kernel and adapter.
    hangs: HashMap<(Op, String, String), usize>,
    /// Whether each statement of the user's shaders has been reached, by file, line and column.
    reached: HashMap<(String, u32, u32), bool>,
}

impl Runner {
    pub fn new(manifests: Vec<Manifest>, context: &Context, timeout: Duration) -> Self {
        Self {
            manifests,
            seed: context.seed,
            conditions: context.conditions,
            timeout,
            idle: None,
            hangs: HashMap::new(),
            reached: HashMap::new(),
        }
    }

    /// One with the same settings, and a worker of its own.
    pub(super) fn another(&self) -> Self {
        let (manifests, idle, hangs, reached) =
            (self.manifests.clone(), None, HashMap::new(), HashMap::new());
        Self { manifests, idle, hangs, reached, ..*self }
    }

    /// Returns whether this is news.
    fn learn(&mut self, Statement { file, line, column, unreached }: &Statement) -> bool {
        let (key, is_reached) = ((file.clone(), *line, *column), unreached.is_none());
        let is_news = self.reached.get(&key).is_none_or(|was_reached| is_reached && !was_reached);
        self.reached.extend(is_news.then_some((key, is_reached)));
        is_news
    }

    /// The matrix comes with the first record of each input.
    ///
    /// # Errors
    /// If no worker can be started, or the run is interrupted.
    pub fn run(&mut self, case: &Case, agenda: &Agenda) -> Result<(Record, Option<MatrixInfo>)> {
        let device = &agenda.devices[case.device];
        let (mut record, mut matrix) = (Record::new(&case.id, device, case.is_peer), None);
        let culprit = (case.id.op, case.id.kernel.clone(), device.id.clone());
        let hangs = self.hangs.get(&culprit).copied().unwrap_or(0);
        let [unrun, hurried] = Record::ABANDONED;
        let given_up = (hangs >= MOST_HANGS).then(|| format!("{unrun} {hangs} times here"));
        if let Some(reason) = case.skip.clone().or(given_up) {
            record.conclude(Status::Skip, reason);
            return Ok((record, None));
        }
        let patience = match hangs {
            0 => self.timeout,
            _ => self.timeout.mul_f64(PATIENCE_AFTER_A_HANG).max(LEAST_PATIENCE).min(self.timeout),
        };
        let start = Instant::now();
        let run = || Task::Run { timed: case.timed, bulk: case.bulk };
        let mut reply = self.ask(&case.id, device, run(), patience)?;
        // A suspension may be in the timings. The first reply is the one that describes the matrix.
        if let Ok(Reply::Finished { record, matrix: described }) = &mut reply
            && record.timing.is_some()
            && self.idle.as_ref().is_some_and(|worker| worker.was_suspended)
        {
            matrix = described.take();
            reply = self.ask(&case.id, device, run(), patience)?;
        }
        match reply {
            Ok(Reply::Finished { record: finished, matrix: described }) => {
                (record, matrix) = (*finished, described.or(matrix))
            }
            Ok(_) => record.conclude(Status::Error, "the worker answered another question"),
            // The harness's own crash blames no kernel, and nothing may excuse it.
            Err(Loss { message, in_kernel: false, .. }) => record.conclude(Status::Error, message),
            Err(Loss { status, message, .. }) => record.conclude(status, message),
        }
        // A lost device stays lost for as long as its process lives.
        self.idle.take_if(|_| record.status == Status::Crash);
        agenda.portability.add_to(&mut record);
        record.weigh_hazards(agenda.is_strict);
        record.statements.retain(|statement| self.learn(statement));
        agenda.known_issues.apply(&mut record, device);
        if record.status == Status::Timeout {
            self.hangs.insert(culprit, hangs + 1);
            if patience < self.timeout {
                let seconds = patience.as_secs_f64();
                let reason = format!("{hurried} {seconds} s, as this kernel has hung here before");
                record.conclude(Status::Skip, reason);
            }
        }
        record.sweep.clone_from(&case.sweep);
        record.case_s = start.elapsed().as_secs_f64();
        Ok((record, matrix))
    }

    /// Looks for a small input on which `record`'s kernel fails as it did, and saves it in `folder`.
    pub fn shrink(
        &mut self,
        record: &Record,
        device: &DeviceInfo,
        budget: Duration,
        folder: Option<&Path>,
    ) -> Result<Option<Counterexample>> {
        let can_shrink = record.op.shrinks()
            && matches!(record.status, Status::Fail | Status::Crash)
            && record.check != Some(Check::Hazard);
        let Some(cause) = record.cause().filter(|_| can_shrink && !budget.is_zero()) else {
            return Ok(None);
        };
        let tag = xxhash_rust::xxh3::xxh3_64(format!("{} {}", record.id, record.adapter).as_bytes())
            as u32;
        let name = format!("{}-{}-{tag:08x}", record.op, record.kernel);
        let folder = folder
            .map(|folder| folder.join("counterexamples").join(name).to_string_lossy().into_owned());
        let task = Task::Shrink { cause: cause.into(), budget, folder };
        let reply = self.ask(&record.id.parse()?, device, task, self.timeout)?;
        self.idle.take_if(|_| record.status == Status::Crash);
        Ok(if let Ok(Reply::Shrunk(found)) = reply { found.map(|found| *found) } else { None })
    }

    fn ask(
        &mut self,
        id: &CaseId,
        device: &DeviceInfo,
        task: Task,
        patience: Duration,
    ) -> Result<Result<Reply, Loss>> {
        interrupt::check()?;
        let mut worker = match self.idle.take() {
            Some(worker) => worker,
            None => {
                let mut worker = Worker::start()?;
                worker.tell(&Request::Load(
                    self.manifests.clone(),
                    self.conditions,
                    crate::op::command_timeout(),
                ));
                worker
            }
        };
        let request = Request::Case {
            id: id.clone(),
            device: Box::new(device.clone()),
            seed: self.seed,
            task,
        };
        let reply = worker.ask(&request, patience);
        match &reply {
            Ok(_) => self.idle = Some(worker),
            Err(_) => interrupt::check_after_a_loss()?,
        }
        Ok(reply)
    }
}
