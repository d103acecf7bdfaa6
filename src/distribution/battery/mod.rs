//! The goodness-of-fit battery. docs/statistics.md describes each test.

pub(super) mod categories;
mod cells;
mod dependence;
mod moments;
mod picture;
mod repeats;
mod shape;

use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use self::cells::Cells;
use self::moments::Moments;
use super::{Cdf, Law, Support};
use crate::record::{Picture, TestResult};

/// A test fails below this p-value. It is fixed, so that a filter or a shard changes no verdict,
/// and small enough that a correct `suite all` fails on less than one seed in a thousand.
pub const LEVEL: f64 = 1e-7;

/// Tests of whether draws are independent samples of one law.
///
/// ```
/// use kernel_assay::Battery;
///
/// let battery = Battery::new(&"bernoulli:p=0.5".parse()?);
/// let alternating: Vec<f32> = (0..10_000).map(|index| (index % 2) as f32).collect();
/// let findings = battery.judge(&alternating, &[]);
/// assert!(findings.failures().any(|test| test.name == "lag_1"));
/// # Ok::<(), kernel_assay::Error>(())
/// ```
pub struct Battery {
    support: Support,
    cells: Cells,
    moments: Moments,
}

/// What the battery found.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    /// Every test that applied.
    pub tests: Vec<TestResult>,
    pub(crate) picture: Option<Picture>,
}

impl Findings {
    /// The tests that the draws did not pass.
    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| !test.passed())
    }
}

impl Battery {
    /// Prepares the tests, which takes some milliseconds. They can then judge any number of samples.
    pub fn new(law: &Law) -> Self {
        Self::of(&Cdf::new(law), law.moments(), law.grain())
    }

    /// `moments` and `grain` are as a [`Law`] gives them.
    pub(super) fn of(cdf: &Cdf, moments: usize, grain: f64) -> Self {
        let (support, cells) = (cdf.attainable(), Cells::new(cdf, grain));
        Self { support, moments: Moments::new(&cells, moments, support.is_whole), cells }
    }

    /// Judges `draws`, in the order that they were made. `other_seeds` are the first draws of other
    /// seeds, if there are any, and should be independent of them.
    ///
    /// If any draw is outside the support, that is the only finding.
    pub fn judge(&self, draws: &[f32], other_seeds: &[&[f32]]) -> Findings {
        self.judge_within(|draw| self.support.contains(draw), draws, other_seeds)
    }

    /// As `judge`, for a support that may have holes.
    pub(super) fn judge_within(
        &self,
        is_possible: impl Fn(f32) -> bool + Sync,
        draws: &[f32],
        other_seeds: &[&[f32]],
    ) -> Findings {
        let all = || [draws].into_iter().chain(other_seeds.iter().copied());
        let support = test_support(&Vec::from_iter(all()), is_possible);
        if !support.passed() || draws.is_empty() {
            return Findings { tests: vec![support], picture: None };
        }
        let samples: Vec<Sample<'_>> = all().map(|draws| Sample::new(&self.cells, draws)).collect();
        let (own, others) = (&samples[0], &samples[1..]);
        let mut tests = vec![support];
        tests.extend(shape::tests(&self.cells, own));
        tests.extend(self.moments.tests(&self.cells, own));
        tests.extend(dependence::tests(&self.cells, own, others));
        tests.extend(repeats::tests(&self.cells, own, others));
        Findings { tests, picture: Some(picture::of(&self.cells, own, self.support.is_whole)) }
    }
}

fn test_support(samples: &[&[f32]], is_possible: impl Fn(f32) -> bool + Sync) -> TestResult {
    let is_stray = |draw: &&f32| !is_possible(**draw);
    let strays = samples.iter().map(|draws| draws.par_iter().filter(is_stray).count()).sum();
    let mut support = exact_check("support", strays, samples.iter().map(|it| it.len()).sum());
    if strays > 0
        && let Some(first) = samples.iter().copied().flatten().find(is_stray)
    {
        let share = 100.0 * strays as f64 / support.draws as f64;
        let share = if share < 0.1 { String::new() } else { format!("{share:.1}%, ") };
        support.detail = format!("{share}first {first:?}");
    }
    support
}

struct Sample<'a> {
    draws: &'a [f32],
    /// Each draw's cell.
    cells: Vec<u16>,
    /// The draws at or below each edge.
    below: Vec<u64>,
}

impl<'a> Sample<'a> {
    fn new(null: &Cells, draws: &'a [f32]) -> Self {
        let cells: Vec<u16> =
            draws.par_iter().with_min_len(1 << 14).map(|draw| null.cell_of(*draw)).collect();
        let counts = histogram(&cells, 1, null.len(), |cell| cell[0].into());
        let mut below = vec![0];
        counts.iter().for_each(|count| below.push(below[below.len() - 1] + count));
        Self { draws, cells, below }
    }

    fn len(&self) -> usize {
        self.draws.len()
    }

    fn between(&self, start: usize, end: usize) -> u64 {
        self.below[end] - self.below[start]
    }
}

/// Counts runs of `run` cells by the bin that each falls in.
fn histogram(
    cells: &[u16],
    run: usize,
    bins: usize,
    bin_of: impl Fn(&[u16]) -> usize + Sync,
) -> Vec<u64> {
    let count = |block: &[u16]| {
        let mut counts = vec![0; bins];
        block.chunks_exact(run).for_each(|cells| counts[bin_of(cells)] += 1);
        counts
    };
    let add = |left: Vec<u64>, right: Vec<u64>| {
        left.iter().zip(right).map(|(left, right)| left + right).collect()
    };
    cells.par_chunks(run << 17).map(count).reduce(|| vec![0; bins], add)
}

pub(super) fn result(
    name: impl Into<String>,
    draws: usize,
    statistic: f64,
    p_value: f64,
    detectable: f64,
) -> TestResult {
    // JSON has no NaN, and a test that gives one has failed.
    let is_sound = !(statistic.is_nan() || p_value.is_nan());
    let finite =
        |value: f64| if value.is_nan() { f64::MAX } else { value.clamp(f64::MIN, f64::MAX) };
    TestResult {
        name: name.into(),
        statistic: finite(statistic),
        p_value: if is_sound { p_value.min(1.0) } else { 0.0 },
        level: LEVEL,
        draws: draws as u64,
        detectable: finite(detectable),
        detail: if is_sound { String::new() } else { "the statistic is NaN".into() },
    }
}

/// A rule that no correct draw breaks. It would have caught a fault as rare as `detectable` with a
/// chance of 99%.
pub(crate) fn exact_check(name: &str, broken: usize, draws: usize) -> TestResult {
    result(
        name,
        draws,
        broken as f64,
        f64::from(broken == 0),
        (100_f64.ln() / draws as f64).min(1.0),
    )
}

/// Chi-squared in its likelihood-ratio form, whose far tail is nearer the limit law than Pearson's.
/// Its detectable deviation is Cohen's w, the root mean square relative error of the bins.
fn chi_squared(
    name: &str,
    draws: usize,
    bins: impl Iterator<Item = (u64, f64)>,
    freedom: usize,
) -> Option<TestResult> {
    let (law, statistic) = (ChiSquared::new(freedom as f64).ok()?, bins.map(deviance).sum::<f64>());
    let critical =
        bisect(0.0, 10.0 * freedom as f64 + 100.0, |statistic| law.sf(statistic) < LEVEL);
    let p_value = if statistic.is_nan() { f64::NAN } else { law.sf(statistic) };
    Some(result(
        name,
        draws,
        statistic,
        p_value,
        ((critical - freedom as f64) / draws as f64).sqrt(),
    ))
}

/// Twice the log-likelihood ratio of a count against its mean.
fn deviance((observed, expected): (u64, f64)) -> f64 {
    let observed = observed as f64;
    2.0 * (if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 }
        - (observed - expected))
}

/// Where `is_past` turns true.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..20 {
        let middle = low.midpoint(high);
        (low, high) = if is_past(middle) { (low, middle) } else { (middle, high) };
    }
    high
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_nan_statistic_or_p_value_fails() {
        assert!(!super::result("test", 1, f64::NAN, 1.0, 0.0).passed());
        assert!(!super::result("test", 1, 0.0, f64::NAN, 0.0).passed());
    }
}
