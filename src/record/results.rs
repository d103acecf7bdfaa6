//! The results file.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Demand, DeviceInfo, Record};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Results {
    pub format: u32,
    #[serde(flatten)]
    pub context: Context,
    /// By spec.
    pub matrices: BTreeMap<String, MatrixInfo>,
    pub records: Vec<Record>,
}

impl Results {
    pub const FORMAT: u32 = 1;

    pub fn new(context: Context) -> Self {
        Self { format: Self::FORMAT, context, matrices: BTreeMap::new(), records: Vec::new() }
    }

    /// `matrix` describes the record's first operand, and comes with the first record to use it.
    pub fn add(&mut self, record: Record, matrix: Option<MatrixInfo>) {
        self.matrices.extend(record.matrix.clone().zip(matrix));
        self.records.push(record);
    }

    /// The run that made a record.
    pub fn context_of(&self, record: &Record) -> &Context {
        record.part.and_then(|part| self.context.parts.get(part)).unwrap_or(&self.context)
    }

    /// The adapter as the run that made `record` probed it.
    pub fn own_device(&self, record: &Record) -> Option<&DeviceInfo> {
        self.context_of(record).adapters.iter().find(|device| device.id == record.own_adapter())
    }

    pub fn device(&self, record: &Record) -> Option<&DeviceInfo> {
        self.context.adapters.iter().find(|device| device.id == record.adapter)
    }
}

/// Where, when and how a run was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Context {
    pub version: String,
    pub seed: u64,
    #[serde(flatten)]
    pub conditions: Conditions,
    pub profile: String,
    /// A hash of the executable, which holds the kernels that are written in Rust.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    pub started: String,
    /// The arguments after the program's name.
    pub command: Vec<String>,
    /// The folder that the run was started in, and that its relative paths start from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    pub host: Host,
    pub adapters: Vec<DeviceInfo>,
    /// The browser whose compiler was given the shaders of the user's manifests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser_compiler: Option<String>,
    /// Records that the run set out to make.
    pub planned: usize,
    /// Cases that the sanitizer was not given, since they are past its budget.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub left_to_drivers: usize,
    pub complete: bool,
    /// A hash of the cases, adapters and users' texts, across every shard.
    pub plan: String,
    /// The same, of the matrices in the files that the cases read, and of which cases are timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<String>,
    pub shard: Option<Shard>,
    /// The flags that load the user's kernels, for a replay.
    pub kernel_flags: Vec<String>,
    /// The user's kernels, as `op/kernel/dtype`.
    pub own_kernels: Vec<String>,
    /// For those that a manifest's lists of values made, the name that they share there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub families: BTreeMap<String, String>,
    /// What must be checked for the run to pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub demands: Vec<Demand>,
    /// What the run does not cover, that a reader might expect it to.
    pub notices: Vec<String>,
    /// The runs that were merged into this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Context>,
    /// Why those runs do not make a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
}

/// What a run's flags say about how its kernels are used. Times compare only under the same.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conditions {
    /// The device's cache is flushed before each timed run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cold: bool,
    /// How many calls follow one analysis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
}

impl Conditions {
    pub const USUAL: Self = Self { cold: false, calls: None };

    /// As a command line gives them.
    pub fn flags(self) -> Vec<String> {
        let calls = self.calls.into_iter().flat_map(|calls| ["--calls".into(), calls.to_string()]);
        self.cold.then(|| "--cold".into()).into_iter().chain(calls).collect()
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard =
            numbers.map(|(index, count)| Self { index, count }).filter(|shard| shard.is_valid());
        shard.ok_or_else(|| {
            Error::Invalid(format!("expected I/N, with I from 1 to N and N at most {}", Self::MOST))
        })
    }
}

impl Shard {
    const MOST: u32 = 100_000;

    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Self::MOST
    }

    /// By the input alone, so that shards agree across machines and never share a reference.
    pub fn holds(self, input: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(input.as_bytes()) % u64::from(self.count)
            == u64::from(self.index - 1)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Host {
    /// A hash of its name, which tells two machines of one model apart.
    pub id: String,
    pub os: String,
    pub arch: String,
    pub cpu: String,
    pub threads: usize,
    pub memory_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MatrixInfo {
    #[serde(flatten)]
    pub stats: RowStats,
    /// A line per band of rows and a digit per band of columns: 0 is empty, 9 the densest.
    pub thumbnail: Vec<String>,
}

/// A matrix's shape, and the spread of its row lengths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RowStats {
    pub rows: usize,
    pub cols: usize,
    pub nnz: usize,
    pub empty_rows: usize,
    pub min_row_len: usize,
    pub max_row_len: usize,
    pub mean_row_len: f64,
    /// Standard deviation over mean.
    pub row_len_cv: f64,
    /// Entry 0 counts the empty rows, and entry k the rows of 2^(k-1) to 2^k - 1 entries.
    pub row_len_histogram: Vec<usize>,
}
