//! Tests of a categorical's single categories. The other tests count draws in runs of neighbouring
//! categories, and cannot see how a run shares them out.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::shape::LEAST_EXPECTED;
use super::{LEVEL, bisect, chi_squared, deviance, result};
use crate::record::TestResult;

/// Every draw is the index of a weight that is not 0.
pub(in crate::distribution) fn tests(weights: &[f32], draws: &[f32]) -> Vec<TestResult> {
    let mut counts = vec![0_u32; weights.len()];
    draws.iter().for_each(|draw| counts[*draw as usize] += 1);
    let per_weight = draws.len() as f64 / weights.iter().copied().map(f64::from).sum::<f64>();
    let tally = Tally { weights, counts, per_weight, draws: draws.len() };
    // A bin that expects E draws raises the statistic's mean by 1 / (6 E). With no more bins than
    // this, they together raise it by under a thirtieth of its standard deviation.
    let bins = 1 << ((draws.len() as f64 / 8.0).powf(2.0 / 3.0) as usize).max(1).ilog2();
    let mut tests = vec![tally.worst_category()];
    tests.extend(tally.classes("category_residues", bins, |category| category));
    if weights.len() > bins {
        let hash = |category: usize| xxh3_64(&(category as u32).to_le_bytes()) as usize;
        tests.extend(tally.classes("category_hashes", bins, hash));
    }
    tests
}

struct Tally<'a> {
    weights: &'a [f32],
    counts: Vec<u32>,
    /// The draws that a weight of 1 should get.
    per_weight: f64,
    draws: usize,
}

impl Tally<'_> {
    fn observed_and_expected(&self, category: usize) -> (u64, f64) {
        (self.counts[category].into(), f64::from(self.weights[category]) * self.per_weight)
    }

    /// Chernoff's bound on each count, with Bonferroni's correction. The statistic is that count.
    fn worst_category(&self) -> TestResult {
        let live = || (0..self.weights.len()).into_par_iter().filter(|at| self.weights[*at] > 0.0);
        let (worst, category) = live()
            .map(|category| (deviance(self.observed_and_expected(category)), category))
            .max_by(|left, right| left.0.total_cmp(&right.0).then(right.1.cmp(&left.1)))
            .expect("one weight is positive");
        let (tails, n) = (2.0 * live().count() as f64, self.draws as f64);
        let p_value = |deviance: f64| tails * (-deviance / 2.0).exp();
        let (count, expected) = self.observed_and_expected(category);
        let most = f64::from(self.weights.iter().copied().fold(0.0, f32::max)) * self.per_weight;
        let too_many = bisect(most, 2.0 * most + 200.0, |count| {
            p_value(deviance((count as u64, most))) < LEVEL
        });
        let detectable = ((too_many - most) / n).min(1.0);
        let mut test =
            result("worst_category", self.draws, count as f64, p_value(worst), detectable);
        test.detail += &format!("category {category} has {count} draws, expected {expected:.3e}");
        test
    }

    /// Chi-squared over the categories by `key` modulo `bins`, with light classes joined to the next.
    fn classes(&self, name: &str, bins: usize, key: impl Fn(usize) -> usize) -> Option<TestResult> {
        let join = |sum: &mut (u64, f64), part: (u64, f64)| *sum = (sum.0 + part.0, sum.1 + part.1);
        let mut classes = vec![(0, 0.0); bins];
        for category in 0..self.weights.len() {
            join(&mut classes[key(category) & (bins - 1)], self.observed_and_expected(category));
        }
        let least = LEAST_EXPECTED.max(self.draws as f64 / bins as f64 / 2.0);
        let (mut pooled, mut open) = (Vec::new(), (0, 0.0));
        for class in classes {
            join(&mut open, class);
            if open.1 >= least {
                pooled.push(std::mem::take(&mut open));
            }
        }
        join(pooled.last_mut()?, open);
        chi_squared(name, self.draws, pooled.iter().copied(), pooled.len() - 1)
    }
}
