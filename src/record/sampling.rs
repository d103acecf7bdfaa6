//! What is kept of a sampler's draws.

use serde::{Deserialize, Serialize};

/// The outcome of one statistical test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// Which test it is, such as `ks` or `lag_1`.
    pub name: String,
    /// What it measured.
    pub statistic: f64,
    /// At least the chance that correct draws would give so extreme a statistic.
    pub p_value: f64,
    /// The p-value below which it fails.
    pub level: f64,
    /// The draws, or pairs of draws, that it used.
    pub draws: u64,
    /// The smallest deviation that it could have detected, in the test's own terms.
    pub detectable: f64,
    /// Where it looked, or what it saw.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl TestResult {
    /// Whether the p-value reaches the level.
    pub fn passed(&self) -> bool {
        self.p_value >= self.level
    }
}

/// A histogram and quantiles of the draws, beside the law's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Picture {
    /// The largest value of each bin but the last.
    pub bin_edges: Vec<f32>,
    pub observed_counts: Vec<u64>,
    pub expected_counts: Vec<f32>,
    pub quantile_levels: Vec<f32>,
    pub observed_quantiles: Vec<f32>,
    pub expected_quantiles: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fit {
    pub tests: Vec<TestResult>,
    pub picture: Option<Picture>,
}
