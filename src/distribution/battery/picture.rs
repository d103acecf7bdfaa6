//! What a histogram and a Q-Q plot of the draws need.

use rayon::prelude::*;

use super::Sample;
use super::cells::Cells;
use crate::record::Picture;

const MOST_BINS: f64 = 48.0;
/// A law of whole numbers with no more cells than this gets a bin for each, however rare.
const FEW_VALUES: usize = 24;

pub(super) fn of(cells: &Cells, sample: &Sample<'_>, is_whole: bool) -> Picture {
    let (n, last) = (sample.len() as f64, cells.len() - 1);
    let cuts = match is_whole && cells.len() <= FEW_VALUES {
        true => (0..=cells.len()).collect(),
        false => cells.pool(1.0 / MOST_BINS),
    };
    let tails =
        (1..=6).rev().map(|digits| 0.1_f64.powi(digits) / 2.0).filter(|chance| chance * n >= 1.0);
    let levels: Vec<f64> = tails
        .clone()
        .chain((2..19).map(|step| f64::from(step) / 20.0))
        .chain(tails.rev().map(|chance| 1.0 - chance))
        .collect();

    // A cell stands for its upper edge. The last has none, and stands for the least that it holds.
    let floor = cells.edges[last].value;
    let least_possible = match (last, is_whole) {
        (0, _) => floor,
        (_, true) => floor + 1.0,
        (_, false) => floor.next_up(),
    };
    let in_last =
        sample.draws.par_iter().zip(&sample.cells).filter(|(_, cell)| usize::from(**cell) == last);
    let least_drawn = in_last.map(|(draw, _)| *draw).reduce(|| f32::MAX, f32::min).max(f32::MIN);
    let value_at = |edge: usize, of_last: f32| {
        if edge > last { of_last } else { cells.edges[edge.max(1)].value }
    };
    let expected = |level: &f64| {
        value_at(cells.edges.partition_point(|edge| edge.below.nominal < *level), least_possible)
    };
    let observed = |level: &f64| {
        value_at(sample.below.partition_point(|below| (*below as f64) < level * n), least_drawn)
    };
    Picture {
        bin_edges: cuts[1..cuts.len() - 1].iter().map(|cut| cells.edges[*cut].value).collect(),
        observed_counts: cuts.windows(2).map(|ends| sample.between(ends[0], ends[1])).collect(),
        expected_counts: cuts
            .windows(2)
            .map(|ends| (n * cells.chance_between(ends[0], ends[1]).nominal) as f32)
            .collect(),
        expected_quantiles: levels.iter().map(expected).collect(),
        observed_quantiles: levels.iter().map(observed).collect(),
        quantile_levels: levels.iter().map(|level| *level as f32).collect(),
    }
}

#[cfg(test)]
mod tests {
    use crate::distribution::Battery;
    use crate::record::Picture;

    fn picture(law: &str, draws: &[f32]) -> Picture {
        Battery::new(&law.parse().unwrap()).judge(draws, &[]).picture.unwrap()
    }

    #[test]
    fn a_rare_value_has_a_bin_and_the_highest_value_is_a_quantile() {
        let draws: Vec<f32> = (0..10_000).map(|index| f32::from(index % 100 == 0)).collect();
        let found = picture("bernoulli:p=0.01", &draws);
        assert_eq!(found.observed_counts, [9900, 100]);
        assert_eq!(found.expected_quantiles.last(), Some(&1.0));
        assert_eq!(found.observed_quantiles, found.expected_quantiles);
    }

    #[test]
    fn draws_beyond_every_edge_keep_their_own_size() {
        let found = picture("exponential:rate=1", &[1e6; 1000]);
        assert!(found.observed_quantiles.iter().all(|quantile| *quantile == 1e6));
    }
}
