//! The results file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{DeviceInfo, Record};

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

    pub fn is_green(&self) -> bool {
        self.context.complete && !self.records.iter().any(Record::fails_the_run)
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
    pub profile: String,
    pub started: String,
    /// The arguments after the program's name.
    pub command: Vec<String>,
    pub host: Host,
    pub adapters: Vec<DeviceInfo>,
    /// Records that the run set out to make.
    pub planned: usize,
    pub complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Host {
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
