//! Statuses, records and the results file: plain data. docs/results.md describes each field.

mod device;
mod failure;
mod gate;
mod hazard;
mod results;
mod sampling;
mod tolerance;

use serde::{Deserialize, Serialize};

pub(crate) use device::{DeviceInfo, DeviceKind, Probes};
pub(crate) use failure::{Check, Counterexample, Finding};
pub(crate) use gate::{Demand, Evidence};
pub(crate) use hazard::{Hazard, HazardKind, SANITIZER_BUDGET, Severity, Statement};
pub(crate) use results::{Conditions, Context, Host, MatrixInfo, Results, RowStats, Shard};
pub use sampling::TestResult;
pub(crate) use sampling::{Fit, Picture};
pub(crate) use tolerance::{GivenTolerance, Tolerance};

use crate::spec::{Backend, CaseId, Dtype, Limits, Op, Schedule, named_enum};

named_enum! {
    /// How a case ended.
    pub(crate) enum Status as "status" {
        Pass = "pass",
        Fail = "fail",
        Crash = "crash",
        Timeout = "timeout",
        Skip = "skip",
        /// Wrong, for a reason that is listed or probed.
        Known = "known",
        UnexpectedPass = "unexpected_pass",
        /// The harness's own fault, which blames no kernel.
        Error = "error",
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Pass | Self::Skip | Self::Known)
    }
}

named_enum! {
    /// What a time was read from.
    pub(crate) enum Clock as "clock" {
        Device = "device",
        Wall = "wall",
    }
}

named_enum! {
    /// Inputs that ask other work of a kernel than most do, and so are summarised apart.
    pub(crate) enum InputClass as "input class" {
        /// A product that reads its old output.
        NonzeroBeta = "nonzero_beta",
        /// A sum that needs no merging.
        EqualPatterns = "equal_patterns",
    }
}

/// The outcome of one case on one adapter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: String,
    pub backend: Backend,
    /// The [`DeviceInfo::id`].
    pub adapter: String,
    pub limits: Limits,
    pub op: Op,
    pub kernel: String,
    pub dtype: Dtype,
    pub input: String,
    pub status: Status,
    pub message: String,
    /// Someone else's library, measured for comparison.
    pub peer: bool,
    /// The adapter emulates a GPU, so its timings say nothing about one.
    pub software: bool,
    /// Wall time of the whole case, with any input or reference that it was first to need.
    pub case_s: f64,
    /// The algorithm or configuration that the kernel chose for this input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The key of the first operand in [`Results::matrices`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_nnz: Option<u64>,
    /// Whether every run gave the same bits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproducible: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    /// Where and why its reference left elements open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<Fit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Balance>,
    /// The series of inputs that this one belongs to, along which only the skew changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<String>,
    /// Of a timed case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_class: Option<InputClass>,
    /// The rule that a wrong result broke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// A stray write that came with a wrong result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stray_write: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hazards: Vec<Hazard>,
    /// It has hazards, and `--strict` made its notices fail too.
    #[serde(rename = "strict", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_strict: bool,
    /// What it adds to the run's knowledge of which statements of users' shaders are reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub statements: Vec<Statement>,
    /// Why a pass says less of the kernel than most do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weak_evidence: Option<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Box<Counterexample>>,
    /// The reason that a known-issues file gives for this case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_issue: Option<String>,
    /// In merged results, the index into [`Context::parts`] of the run that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<usize>,
}

/// The one peer that is not given its matrix in CSR. Reports show it beside the others.
pub(crate) const SLICED_ELL_PEER: &str = "cusparse_sell";

/// `op/kernel/dtype`, which is how a case id begins.
pub(crate) fn kernel_key(op: Op, kernel: &str, dtype: Dtype) -> String {
    format!("{op}/{kernel}/{dtype}")
}

impl Record {
    /// In the message of a peer that passed, after the name of an algorithm that did not.
    pub const LEFT_OUT: &str = "was left out as wrong";
    /// The message of a pass on the sanitizer that has not been tried in every way that might matter.
    pub const ONE_ORDER: &str = "too long to be run in other orders of invocations";

    /// A record with no outcome yet. It reads as an error until one is set.
    pub fn new(case: &CaseId, device: &DeviceInfo, peer: bool) -> Self {
        Self {
            id: case.to_string(),
            backend: device.backend,
            adapter: device.id.clone(),
            limits: device.limits_setting,
            op: case.op,
            kernel: case.kernel.clone(),
            dtype: case.dtype,
            input: case.input.clone(),
            status: Status::Error,
            message: String::new(),
            peer,
            software: device.kind == DeviceKind::Software,
            case_s: 0.0,
            variant: None,
            matrix: None,
            input_hash: None,
            output_hash: None,
            reproducible: None,
            accuracy: None,
            tolerance: None,
            doubt: None,
            output_nnz: None,
            fit: None,
            timing: None,
            balance: None,
            sweep: None,
            input_class: None,
            check: None,
            stray_write: None,
            hazards: Vec::new(),
            is_strict: false,
            statements: Vec::new(),
            weak_evidence: None,
            counterexample: None,
            known_issue: None,
            part: None,
        }
    }

    pub fn conclude(&mut self, status: Status, message: impl Into<String>) {
        self.status = status;
        self.message = message.into();
    }

    pub fn kernel_key(&self) -> String {
        kernel_key(self.op, &self.kernel, self.dtype)
    }

    /// The adapter as its own run named it, without the `#2` that merging may have added.
    pub fn own_adapter(&self) -> &str {
        self.adapter.split('#').next().unwrap_or_default()
    }
}

/// How far a result is from the reference. JSON has no infinity, so errors stop at `f64::MAX`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Accuracy {
    pub elements: u64,
    /// Elements that had to equal the reference.
    pub exact: u64,
    /// Elements that may overflow, or whose bound is as large as their terms.
    pub unchecked: u64,
    pub wrong: u64,
    pub max_error_over_bound: f64,
    pub max_ulps: f64,
    pub normwise_error: f64,
}

/// Times of a result that passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timing {
    pub median_s: f64,
    /// The interval that holds the true median with probability `confidence`.
    pub low_s: f64,
    pub high_s: f64,
    pub confidence: f64,
    pub samples: u32,
    /// Runs in each sample.
    pub batch: u32,
    pub clock: Clock,
    pub upload_s: f64,
    pub analysis_s: f64,
    pub download_s: f64,
    /// Device memory that the kernel keeps beyond its operands and its result, where it says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra_bytes: Option<u64>,
    pub flops: u64,
    pub bytes: u64,
    /// The size of the operands and the result. `bytes` counts twice what is both read and written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub footprint_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples_per_s: Option<f64>,
    /// The median time of a fixed piece of work that ran between the samples, or after them on a GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yardstick_s: Option<f64>,
    /// Device time of each shader in one run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<PassTime>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PassTime {
    pub name: String,
    pub seconds: f64,
}

/// How evenly a timed kernel's partition spread its work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Balance {
    pub schedule: Schedule,
    pub workers: u64,
    pub work_max_over_mean: f64,
    pub idle_lane_share: f64,
    pub without_partition_s: f64,
    pub with_partition_s: f64,
}
