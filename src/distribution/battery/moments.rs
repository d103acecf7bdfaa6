//! Mean, variance and skewness, by Chernoff's bound.
//!
//! A normal approximation fails at the level for skewed statistics, such as the mean of
//! Poisson(1e-6). So each moment is taken as the mean of a score that depends only on a draw's cell,
//! whose moment generating function is known exactly. Scores are orthonormal polynomials, so that
//! each test sees its own moment and not the noise of the lower ones.

use super::cells::Cells;
use super::{LEVEL, Sample, bisect, result};
use crate::record::TestResult;

const NAMES: [&str; 3] = ["mean", "variance", "skewness"];
/// Values are clamped where the tail is this thin. The tail counts see what lies beyond.
const THINNEST_TAIL: f64 = 1e-8;

pub(super) struct Moments {
    chances: Vec<f64>,
    /// For each moment, each cell's score.
    scores: Vec<Vec<f64>>,
}

impl Moments {
    pub fn new(cells: &Cells, count: usize, is_whole: bool) -> Self {
        let chances: Vec<f64> =
            (0..cells.len()).map(|cell| cells.chance_between(cell, cell + 1).nominal).collect();
        let mean_of_product = |left: &[f64], right: &[f64]| -> f64 {
            chances
                .iter()
                .zip(left)
                .zip(right)
                .map(|((chance, left), right)| chance * left * right)
                .sum()
        };
        let values = values_of(cells, is_whole);
        let mut scores = vec![vec![1.0; cells.len()]];
        for order in 0..count.min(cells.len() - 1) {
            let factor = if order == 0 { &values } else { &scores[1] };
            let mut score: Vec<f64> =
                scores[order].iter().zip(factor).map(|(lower, factor)| lower * factor).collect();
            let before = mean_of_product(&score, &score);
            // Twice, since the first pass can cancel nearly everything.
            for lower in scores.iter().chain(&scores) {
                let overlap = mean_of_product(&score, lower);
                score.iter_mut().zip(lower).for_each(|(score, lower)| *score -= overlap * lower);
            }
            let after = mean_of_product(&score, &score);
            if after <= 1e-20 * before {
                break;
            }
            scores.push(score.iter().map(|score| score / after.sqrt()).collect());
        }
        Self { scores: scores.split_off(1), chances }
    }

    /// Statistics and detectable deviations are in standard deviations of one draw's score.
    pub fn tests(&self, cells: &Cells, sample: &Sample<'_>) -> Vec<TestResult> {
        let n = sample.len() as f64;
        let test = |(name, scores): (&str, &Vec<f64>)| {
            let total: f64 = scores
                .iter()
                .enumerate()
                .map(|(cell, score)| sample.between(cell, cell + 1) as f64 * score)
                .sum();
            let width = |edge: &super::cells::Edge| {
                let spread = |[least, most]: [f64; 2]| most - least;
                spread(edge.below.range).min(spread(edge.above.range)) / 2.0
            };
            let slack: f64 = scores
                .windows(2)
                .zip(&cells.edges[1..])
                .map(|(pair, edge)| (pair[1] - pair[0]).abs() * width(edge))
                .sum();
            let (mean, sign) = (total / n, total.signum());
            let excess = (mean.abs() - slack).max(0.0);
            let tilt = self.tilt_where(scores, sign, |_, tilted_mean| tilted_mean >= excess);
            let exponent = n * (tilt * excess - self.cumulant(scores, sign * tilt).0);
            let reach = |sign: f64| {
                let tilt = self.tilt_where(scores, sign, |rate, _| n * rate >= (2.0 / LEVEL).ln());
                self.cumulant(scores, sign * tilt).1.abs()
            };
            result(
                name,
                sample.len(),
                mean,
                2.0 * (-exponent).exp(),
                slack + reach(1.0).max(reach(-1.0)),
            )
        };
        NAMES.into_iter().zip(&self.scores).map(test).collect()
    }

    /// The logarithm of E exp(tilt·score), and the mean score under that tilt.
    fn cumulant(&self, scores: &[f64], tilt: f64) -> (f64, f64) {
        let peak = scores.iter().map(|score| tilt * score).fold(0.0, f64::max);
        let weigh = |(total, moment): (f64, f64), (chance, score): (&f64, &f64)| {
            let weight = chance * (tilt * score - peak).exp();
            (total + weight, moment + weight * score)
        };
        let (total, moment) = self.chances.iter().zip(scores).fold((0.0, 0.0), weigh);
        (total.ln() + peak, moment / total)
    }

    /// The size of tilt at which a condition on the rate and the tilted mean turns true. Any tilt
    /// gives a valid bound, so this need not be exact.
    fn tilt_where(&self, scores: &[f64], sign: f64, is_past: impl Fn(f64, f64) -> bool) -> f64 {
        let log_tilt = bisect(-25.0, 5.0, |log_tilt| {
            let (cumulant, mean) = self.cumulant(scores, sign * log_tilt.exp());
            is_past(sign * log_tilt.exp() * mean - cumulant, sign * mean)
        });
        log_tilt.exp()
    }
}

/// The middle of each cell, less the median.
fn values_of(cells: &Cells, is_whole: bool) -> Vec<f64> {
    let (edges, step) = (&cells.edges, f64::from(is_whole));
    let first = edges.iter().position(|edge| edge.below.nominal > THINNEST_TAIL).unwrap_or(1) - 1;
    let last = edges.iter().rposition(|edge| edge.above.nominal > THINNEST_TAIL).unwrap_or(0);
    let middle = |cell: usize| {
        let (start, end) = (f64::from(edges[cell].value) + step, f64::from(edges[cell + 1].value));
        match cell {
            0 => end,
            _ if cell + 1 == cells.len() => start,
            _ => start.midpoint(end),
        }
    };
    let median = middle(edges.partition_point(|edge| edge.below.nominal < 0.5) - 1);
    (0..cells.len()).map(|cell| middle(cell.clamp(first, last)) - median).collect()
}
