//! Dependence between draws, and between seeds. These use the sample's own margins, so they do not
//! depend on the slack.

use rayon::prelude::*;

use super::cells::Cells;
use super::shape::LEAST_EXPECTED;
use super::{LEVEL, Sample, chi_squared, histogram, result};
use crate::record::TestResult;

/// Neighbours, the words of one block, and the usual subgroup and workgroup sizes.
const LAGS: [usize; 8] = [1, 2, 3, 4, 8, 32, 64, 256];
const MOST_CLASSES: f64 = 16.0;

pub(super) fn tests(cells: &Cells, own: &Sample<'_>, others: &[Sample<'_>]) -> Vec<TestResult> {
    let ranks = Ranks::new(own);
    let lagged = LAGS.into_iter().filter(|lag| *lag < own.len());
    let mut tests: Vec<_> =
        lagged.filter_map(|lag| correlation(&format!("lag_{lag}"), &ranks, &ranks, lag)).collect();
    tests.extend(pairs("even_pairs", cells, &own.cells));
    tests.extend(pairs("odd_pairs", cells, &own.cells[1..]));
    for (number, other) in others.iter().enumerate() {
        tests.extend(correlation(
            &format!("other_seed_{}", number + 1),
            &ranks,
            &Ranks::new(other),
            0,
        ));
    }
    tests
}

/// Each draw's mid-rank in its sample, from -1/2 to 1/2.
struct Ranks {
    ranks: Vec<f32>,
    variance: f64,
    largest: f64,
}

impl Ranks {
    fn new(sample: &Sample<'_>) -> Self {
        let n = sample.len() as f64;
        let by_cell: Vec<f64> = sample
            .below
            .windows(2)
            .map(|ends| (ends[0] + ends[1]) as f64 / (2.0 * n) - 0.5)
            .collect();
        let held = || {
            by_cell
                .iter()
                .enumerate()
                .map(|(cell, rank)| (sample.between(cell, cell + 1), rank))
                .filter(|(count, _)| *count > 0)
        };
        Self {
            ranks: sample
                .cells
                .par_iter()
                .with_min_len(1 << 16)
                .map(|cell| by_cell[usize::from(*cell)] as f32)
                .collect(),
            variance: held().map(|(count, rank)| count as f64 * rank * rank).sum::<f64>() / n,
            largest: held().map(|(_, rank)| rank.abs()).fold(0.0, f64::max),
        }
    }
}

/// Spearman's correlation, by Bernstein's inequality, which also holds where draws are nearly all
/// alike. There is no test where they are wholly so.
fn correlation(name: &str, left: &Ranks, right: &Ranks, lag: usize) -> Option<TestResult> {
    const BLOCK: usize = 1 << 16;
    const LANES: usize = 8;
    let pairs = left.ranks.len().min(right.ranks.len() - lag);
    let variance =
        Some(pairs as f64 * left.variance * right.variance).filter(|variance| *variance > 0.0)?;
    let dot = |(left, right): (&[f32], &[f32])| {
        let mut sums = [0.0; LANES];
        for (left, right) in left.chunks(LANES).zip(right.chunks(LANES)) {
            sums.iter_mut()
                .zip(left)
                .zip(right)
                .for_each(|((sum, left), right)| *sum += f64::from(left * right));
        }
        sums.iter().sum::<f64>()
    };
    // Collected, so that the sum's order is the same on any number of threads.
    let blocks: Vec<f64> = left.ranks[..pairs]
        .par_chunks(BLOCK)
        .zip(right.ranks[lag..][..pairs].par_chunks(BLOCK))
        .map(dot)
        .collect();
    let (sum, step) = (blocks.iter().sum::<f64>(), left.largest * right.largest / 3.0);
    let p_value = 2.0 * (-sum * sum / (2.0 * (variance + step * sum.abs()))).exp();
    let exponent = (2.0 / LEVEL).ln();
    let critical = step * exponent + ((step * exponent).powi(2) + 2.0 * variance * exponent).sqrt();
    let perfect = (pairs as f64 * variance).sqrt();
    Some(result(name, pairs, sum / perfect, p_value, critical / perfect))
}

/// The table of disjoint neighbouring pairs by class, which shows dependence that is not monotone.
fn pairs(name: &str, cells: &Cells, sequence: &[u16]) -> Option<TestResult> {
    let count = sequence.len() / 2;
    let cuts = cells.pool((LEAST_EXPECTED / count as f64).sqrt().max(1.0 / MOST_CLASSES));
    let classes = cuts.len() - 1;
    let class_of: Vec<usize> =
        (0..cells.len()).map(|cell| cuts.partition_point(|cut| *cut <= cell) - 1).collect();
    let table = histogram(sequence, 2, classes * classes, |pair| {
        class_of[usize::from(pair[0])] * classes + class_of[usize::from(pair[1])]
    });
    let firsts: Vec<u64> = table.chunks(classes).map(|row| row.iter().sum()).collect();
    let seconds: Vec<u64> =
        (0..classes).map(|class| table[class..].iter().step_by(classes).sum()).collect();
    let expected =
        |at: usize| firsts[at / classes] as f64 * seconds[at % classes] as f64 / count as f64;
    chi_squared(
        name,
        count,
        table.iter().enumerate().map(|(at, observed)| (*observed, expected(at))),
        (classes - 1).pow(2),
    )
}
