//! Tests on the counts alone: Kolmogorov-Smirnov, pooled chi-squared, and both tails.

use super::cells::Cells;
use super::{LEVEL, Sample, bisect, chi_squared, result};
use crate::distribution::special::binomial_p_value;
use crate::record::TestResult;

const MOST_BINS: f64 = 256.0;
/// The least expected count in a bin, for the chi-squared law to hold as far out as the level.
pub(super) const LEAST_EXPECTED: f64 = 100.0;
/// Each tail is counted where about this many draws are expected, at most. In the last, a single
/// draw fails.
const TAILS: [(&str, f64); 4] =
    [("tail", 1024.0), ("far_tail", 32.0), ("outliers", 1.0 / 1024.0), ("extremes", LEVEL / 10.0)];

pub(super) fn tests(cells: &Cells, sample: &Sample<'_>) -> Vec<TestResult> {
    let (draws, n) = (sample.len(), sample.len() as f64);
    let gap = |(edge, below): (&super::cells::Edge, &u64)| {
        let share = *below as f64 / n;
        (share - share.clamp(edge.below.range[0], edge.below.range[1])).abs()
    };
    let gaps = cells.edges.iter().zip(&sample.below).map(gap);
    let distance = gaps.max_by(f64::total_cmp).unwrap_or(0.0);
    // The bound of Dvoretzky, Kiefer and Wolfowitz holds at any size, and with ties.
    let p_value = 2.0 * (-2.0 * n * distance * distance).exp();
    let mut tests =
        vec![result("ks", draws, distance, p_value, ((2.0 / LEVEL).ln() / (2.0 * n)).sqrt())];

    let cuts = cells.pool((LEAST_EXPECTED / n).max(1.0 / MOST_BINS));
    let bins = cuts.windows(2).map(|ends| {
        let (observed, [least, most]) =
            (sample.between(ends[0], ends[1]), cells.chance_between(ends[0], ends[1]).range);
        (observed, (observed as f64).max(n * least).min(n * most))
    });
    tests.extend(chi_squared("chi_squared", draws, bins, cuts.len() - 2));

    for side in ["lower", "upper"] {
        let tail_at = |edge: usize| {
            if side == "lower" { (0, edge) } else { (cells.len() - edge, cells.len()) }
        };
        let chance_of = |(start, end)| cells.chance_between(start, end);
        let mut tested = 0;
        for (name, expected) in TAILS {
            let fits = (1..cells.len())
                .take_while(|edge| n * chance_of(tail_at(*edge)).nominal <= 1.001 * expected);
            let Some(edge) = fits.last().filter(|edge| *edge != tested) else { continue };
            tested = edge;
            let ((start, end), chance) = (tail_at(edge), chance_of(tail_at(edge)));
            let p_value = |count| binomial_p_value(count, draws as u64, chance.range);
            let (count, mean) = (sample.between(start, end), n * chance.nominal);
            let ceiling = (2.0 * n * chance.range[1] + 200.0).min(n);
            let too_many = bisect(mean, ceiling, |count| p_value(count as u64) < LEVEL);
            let mut test = result(
                format!("{side}_{name}"),
                draws,
                count as f64,
                p_value(count),
                (too_many - mean) / n,
            );
            let bound = cells.edges[if side == "lower" { end } else { start }].value;
            test.detail += &format!("{count} draws beyond {bound:?}, expected {mean:.3}");
            tests.push(test);
        }
    }
    tests
}
