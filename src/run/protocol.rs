//! What a run and its worker say to each other: one line of JSON per message.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::record::{Conditions, Counterexample, DeviceInfo, MatrixInfo, Record};
use crate::spec::{Backend, CaseId, Limits};

/// Set in a worker's environment.
pub(super) const WORKER_VARIABLE: &str = "KERNEL_ASSAY_WORKER";
/// Starts each reply. Kernels and drivers may print to standard output too.
pub(super) const REPLY_MARK: &str = "@kernel-assay ";

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Discover {
        backend: Backend,
        limits: Limits,
    },
    /// Has no reply. A reference that is a program may run for so long, if at all.
    Load(Vec<Manifest>, Conditions, Option<Duration>),
    Case {
        id: CaseId,
        device: Box<DeviceInfo>,
        seed: u64,
        task: Task,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// `bulk` is the input's, which the sanitizer's allowance of steps follows.
    Run {
        timed: bool,
        bulk: u64,
    },
    Shrink {
        cause: String,
        budget: Duration,
        folder: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// A sign of life, which restarts the time-out.
    Alive {
        in_kernel: bool,
    },
    Devices(Vec<DeviceInfo>),
    Shrunk(Option<Box<Counterexample>>),
    /// `matrix` comes with the first record of each input.
    Finished {
        record: Box<Record>,
        matrix: Option<MatrixInfo>,
    },
}
