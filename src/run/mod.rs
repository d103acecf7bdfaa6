//! Running cases: the plan, worker processes, checking and measurement.

mod case;
mod devices;
mod draws;
mod measure;
mod plan;
mod protocol;
mod supervisor;
mod worker;

use std::time::{Duration, Instant};

pub(crate) use devices::{Requirement, install_advice, survey, usable_devices};
pub(crate) use draws::stream_draws;
pub(crate) use plan::{Case, Selection, Shard, plan};
pub(crate) use worker::serve_if_worker;

use self::protocol::{Reply, Request};
use self::supervisor::{Loss, Worker};
use crate::error::Result;
use crate::record::{DeviceInfo, MatrixInfo, Record, Status};

/// Where a run's findings go, as they are made.
pub(crate) trait Sink {
    fn matrix(&mut self, key: String, info: MatrixInfo);
    fn record(&mut self, record: Record) -> Result<()>;
}

/// Runs each case in a worker, and starts a new worker after any case that loses one.
pub(crate) fn execute(
    cases: &[Case],
    devices: &[DeviceInfo],
    seed: u64,
    timeout: Duration,
    sink: &mut impl Sink,
) -> Result<()> {
    let mut idle: Option<Worker> = None;
    for case in cases {
        let device = &devices[case.device];
        let mut record = Record::new(&case.id, device, case.is_peer);
        if let Some(reason) = &case.skip {
            record.conclude(Status::Skip, reason);
            sink.record(record)?;
            continue;
        }
        let start = Instant::now();
        let mut worker = idle.take().map_or_else(Worker::start, Ok)?;
        let request = Request::Run {
            id: case.id.clone(),
            device: Box::new(device.clone()),
            seed,
            timed: case.timed,
        };
        match worker.ask(&request, timeout) {
            Ok(Reply::Finished { record: finished, matrix }) => {
                record = *finished;
                if let (Some(key), Some(info)) = (&record.matrix, matrix) {
                    sink.matrix(key.clone(), info);
                }
                // A lost device stays lost for as long as its process lives.
                idle = (record.status != Status::Crash).then_some(worker);
            }
            Ok(_) => record.conclude(Status::Error, "the worker answered another question"),
            Err(Loss { status, message, in_kernel }) => {
                // A peer's crash is excused, so it must not be blamed for the harness's own.
                record.conclude(
                    if case.is_peer && !in_kernel { Status::Error } else { status },
                    message,
                );
            }
        }
        record.sweep.clone_from(&case.sweep);
        record.case_s = start.elapsed().as_secs_f64();
        sink.record(record)?;
    }
    Ok(())
}
