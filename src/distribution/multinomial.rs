//! The multinomial law, and how its draws are judged.

use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;

use super::battery::exact_check;
use super::law::read_trials;
use super::special::binomial_p_value;
use super::weights;
use super::{Battery, Findings, Law, Support};
use crate::error::{Error, Result, ensure};
use crate::kernels::Sampler;
use crate::record::TestResult;
use crate::spec::{Args, Numbers, Op, split_spec};

/// The most marginals, and the most sums of two, that go through the whole battery.
const EXAMINED: usize = 4;

/// Counts of `trials` independent choices among weighted categories.
///
/// Parse one from a spec such as `multinomial:weights=1_0_2.5,trials=10`.
#[derive(Clone, Debug, PartialEq)]
pub struct Multinomial {
    op: Op,
    weights: Vec<f32>,
    trials: u32,
    arguments: String,
}

impl Multinomial {
    /// Each category's weight. They need not sum to 1.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The sum of each draw's counts.
    pub fn trials(&self) -> u32 {
        self.trials
    }

    /// `multinomial` or `multinomial_count`, as its spec said.
    pub(crate) fn op(&self) -> Op {
        self.op
    }

    pub(crate) fn support(&self) -> Support {
        Support { lowest: 0.0, highest: self.trials as f32, is_whole: true }
    }

    /// The laws with half the trials, or with fewer or plainer weights.
    pub(crate) fn plainer(&self) -> impl Iterator<Item = Self> {
        let fewer_trials = (self.trials > 0).then(|| (self.weights.clone(), self.trials / 2));
        let other_weights = weights::plainer(&self.weights).map(|weights| (weights, self.trials));
        fewer_trials.into_iter().chain(other_weights).filter_map(|(weights, trials)| {
            format!("{}:weights={},trials={trials}", self.op, weights::spell(&weights)).parse().ok()
        })
    }

    fn chance_of(&self, categories: &[usize]) -> f64 {
        let total: f64 = self.weights.iter().copied().map(f64::from).sum();
        (categories.iter().map(|category| f64::from(self.weights[*category])).sum::<f64>() / total)
            .min(1.0)
    }

    /// Judges draws of one count per category each, as [`Battery::judge`] does scalar ones.
    ///
    /// Any one count is binomial, and so is the sum of two. Given the marginals, that sum's variance
    /// fixes their covariance.
    pub fn judge(&self, draws: &[f32], other_seeds: &[&[f32]]) -> Findings {
        let (width, support) = (self.weights.len(), self.support());
        let samples = || draws.par_chunks(width);
        let is_stray = |counts: &&[f32]| {
            let is_allowed = |(count, weight): (&f32, &f32)| {
                support.contains(*count) && (*weight > 0.0 || *count == 0.0)
            };
            counts.len() < width || !counts.iter().zip(&self.weights).all(is_allowed)
        };
        let has_wrong_total = |counts: &&[f32]| {
            counts.iter().copied().map(f64::from).sum::<f64>() != f64::from(self.trials)
        };
        let check = |name, is_broken: &(dyn Fn(&&[f32]) -> bool + Sync)| {
            let detail = samples()
                .find_first(is_broken)
                .map_or(String::new(), |counts| format!("first in {counts:?}"));
            TestResult {
                detail,
                ..exact_check(name, samples().filter(is_broken).count(), samples().len())
            }
        };
        let mut findings = Findings {
            tests: vec![check("support", &is_stray), check("totals", &has_wrong_total)],
            picture: None,
        };
        if findings.failures().count() > 0 || draws.is_empty() {
            return findings;
        }
        findings.tests.push(self.test_category_totals(draws));

        let live: Vec<usize> =
            (0..width).filter(|category| self.weights[*category] > 0.0).collect();
        let last = live.len() - 1;
        let mut chosen: Vec<usize> =
            (0..EXAMINED).map(|pick| live[pick * last / (EXAMINED - 1)]).collect();
        chosen.dedup();
        let marginals: Vec<Vec<usize>> = chosen.iter().map(|category| vec![*category]).collect();
        // With two categories, the total has fixed the covariance already.
        let pairs = (0..chosen.len())
            .filter(|_| last > 1)
            .map(|at| vec![chosen[at], chosen[(at + 1) % chosen.len()]]);
        for (group, sums) in [("marginal", marginals), ("covariance", pairs.collect())] {
            let mut worst: Vec<TestResult> = Vec::new();
            for categories in &sums {
                let found = self.judge_sum(categories, draws, other_seeds);
                findings.picture = findings.picture.or(found.picture);
                for test in found.tests {
                    let (name, p_value) = (
                        format!("{group}_{}", test.name),
                        (test.p_value * sums.len() as f64).min(1.0),
                    );
                    let detail =
                        format!("categories {categories:?} {}", test.detail).trim_end().to_owned();
                    match worst.iter_mut().find(|kept| kept.name == name) {
                        Some(kept) if kept.p_value <= p_value => {}
                        Some(kept) => *kept = TestResult { name, p_value, detail, ..test },
                        None => worst.push(TestResult { name, p_value, detail, ..test }),
                    }
                }
            }
            findings.tests.extend(worst);
        }
        findings
    }

    fn judge_sum(&self, categories: &[usize], draws: &[f32], other_seeds: &[&[f32]]) -> Findings {
        let sums = |draws: &[f32]| -> Vec<f32> {
            draws
                .par_chunks_exact(self.weights.len())
                .map(|counts| categories.iter().map(|at| counts[*at]).sum())
                .collect()
        };
        let others: Vec<Vec<f32>> = other_seeds.iter().map(|draws| sums(draws)).collect();
        let battery = Battery::new(&Law::binomial(self.trials, self.chance_of(categories)));
        battery.judge(&sums(draws), &others.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// Every category's mean, examined or not. The statistic is the worst one's share of all trials.
    fn test_category_totals(&self, draws: &[f32]) -> TestResult {
        let (width, samples) = (self.weights.len(), draws.len() / self.weights.len());
        let trials = samples as f64 * f64::from(self.trials);
        let test = |category: usize| {
            let total: f64 = draws[category..].iter().step_by(width).copied().map(f64::from).sum();
            let (chance, share) = (self.chance_of(&[category]), total / trials.max(1.0));
            // The chances reach a kernel as `f32`s, a rounding or two per category away.
            let range = [-1.0, 1.0]
                .map(|side| (chance * (1.0 + side * 4.0 * f64::from(f32::EPSILON))).min(1.0));
            let nearest = share.clamp(range[0], range[1]);
            let p_value = match trials < 1e9 {
                true => binomial_p_value(total as u64, trials as u64, range),
                // Bernstein's inequality, where the exact tail would take too many terms.
                false => {
                    let gap = (share - nearest).abs();
                    2.0 * (-trials * gap * gap
                        / (2.0 * (nearest * (1.0 - nearest) + gap / 3.0)).max(f64::MIN_POSITIVE))
                    .exp()
                }
            };
            (p_value, category, share, chance)
        };
        let worst =
            (0..width).into_par_iter().map(test).min_by(|left, right| left.0.total_cmp(&right.0));
        let (p_value, category, share, chance) = worst.expect("there is a category");
        let detectable =
            ((2.0 * width as f64 / super::LEVEL).ln() / (2.0 * trials)).sqrt().min(1.0);
        let detail = format!("category {category} should have a share of {chance:e}");
        TestResult {
            detail,
            ..super::battery::result(
                "category_totals",
                samples,
                share,
                p_value * width as f64,
                detectable,
            )
        }
    }
}

impl FromStr for Multinomial {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        let (name, text) = split_spec(spec);
        let op: Op = name.parse()?;
        ensure!(
            matches!(op, Op::Multinomial | Op::MultinomialCount),
            "`{name}` is not a multinomial"
        );
        let mut args = Args::parse(name, text, &["weights", "trials"])?;
        let Numbers(given) = args.required("weights")?;
        let weights: Vec<f32> = given.iter().map(|weight| *weight as f32).collect();
        // A weight that is too small for an `f32` must not pass for 0.
        let held = |(given, weight): (&f64, &f32)| match *weight == 0.0 && *given != 0.0 {
            true => f32::from_bits(1).copysign(*weight),
            false => *weight,
        };
        Sampler::check_weights(&Vec::from_iter(given.iter().zip(&weights).map(held)))
            .map_err(|error| Error::Invalid(format!("{op}: {error}")))?;
        Ok(Self { op, weights, trials: read_trials(op, &mut args)?, arguments: args.spelling() })
    }
}

impl fmt::Display for Multinomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.op, self.arguments)
    }
}
