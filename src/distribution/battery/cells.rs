//! The null law as `f32` can hold it: the line cut into cells, each with a range of probabilities.

use rayon::prelude::*;

use crate::distribution::Cdf;

/// Cells of equal probability, where the law has that many values.
const BODY_CELLS: usize = 4096;
/// Each tail is cut further, every half octave of probability down to 2^-56.
const TAIL_CUTS: i32 = 88;
/// How far rounding in a sampler may move a draw.
const SLACK_ULPS: i32 = 4;
/// Relative error of the cdf itself.
const CDF_ERROR: f64 = 1e-7;
const INDEX_BITS: u32 = 16;

/// Numbers the `f32`s in order, with zero and all subnormals as 0.
#[inline]
fn rank_of(value: f32) -> i32 {
    let magnitude =
        (value.abs().to_bits() as i32 - (f32::MIN_POSITIVE.to_bits() as i32 - 1)).max(0);
    if value < 0.0 { -magnitude } else { magnitude }
}

fn value_of(rank: i32) -> f32 {
    let magnitude = if rank == 0 {
        0.0
    } else {
        f32::from_bits(rank.unsigned_abs() + f32::MIN_POSITIVE.to_bits() - 1)
    };
    magnitude.copysign(rank as f32)
}

/// A probability, and the least and most that slack allows it to be.
#[derive(Clone, Copy)]
pub(super) struct Chance {
    pub nominal: f64,
    pub range: [f64; 2],
}

/// The chances of a draw at or below an edge, and above it.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub value: f32,
    pub below: Chance,
    pub above: Chance,
}

pub(super) struct Cells {
    /// Cell i lies above edge i and up to edge i + 1. The first and last edges bound nothing.
    pub edges: Vec<Edge>,
    /// Of the inner edges.
    ranks: Vec<i32>,
    /// The first cell that each value of a rank's top bits can fall in.
    index: Vec<u16>,
}

impl Cells {
    /// A draw may be off by `grain`, if that is more than the usual slack.
    pub fn new(cdf: &Cdf, grain: f64) -> Self {
        let (support, last) = (cdf.support, rank_of(f32::MAX));
        // The largest `f32` takes in all beyond it, and every other value what rounds to it.
        let tails = |rank: i32| match rank {
            _ if rank >= last => [1.0, 0.0],
            _ if rank < -last => [0.0, 1.0],
            _ if support.is_whole => cdf.tails(value_of(rank).into()),
            -1 | 0 => cdf.tails(f64::from(f32::MIN_POSITIVE).copysign(rank.into())),
            _ => cdf.tails(f64::from(value_of(rank)).midpoint(value_of(rank + 1).into())),
        };
        let edge_at = |&(side, chance): &(usize, f64)| {
            let (mut low, mut high) = (-last, last);
            while low < high {
                let middle = ((i64::from(low) + i64::from(high)) >> 1) as i32;
                let [below, above] = tails(middle);
                (low, high) = if [below >= chance, above <= chance][side] {
                    (low, middle)
                } else {
                    (middle + 1, high)
                };
            }
            // A value with much mass of its own gets a cell of its own.
            let before = if support.is_whole { rank_of(value_of(low) - 1.0) } else { low - 1 };
            let is_atom = (tails(low)[side] - tails(before)[side]).abs()
                > chance.min(1.0 / BODY_CELLS as f64) / 2.0;
            [low, if is_atom { before } else { low }]
        };
        let body = (1..=BODY_CELLS / 2).map(|cut| cut as f64 / BODY_CELLS as f64);
        let chances =
            body.chain((1..=TAIL_CUTS).map(|cut| 0.5_f64.sqrt().powi(cut) / BODY_CELLS as f64));
        let targets: Vec<(usize, f64)> =
            chances.flat_map(|chance| [(0, chance), (1, chance)]).collect();
        let mut ranks: Vec<i32> = targets.par_iter().flat_map_iter(edge_at).collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks.retain(|rank| !tails(*rank).contains(&0.0));
        if support.is_whole {
            // Categories without weight would make a cell that has no chance.
            ranks.dedup_by_key(|rank| tails(*rank));
        }

        let slack = if support.is_whole { 0 } else { SLACK_ULPS };
        let edge = |[early, nominal, late]: [i32; 3], value: f32| {
            let [early, nominal, late] = [early, nominal, late].map(tails);
            let chance = |nominal, least: f64, most: f64| Chance {
                nominal,
                range: [least * (1.0 - CDF_ERROR), (most * (1.0 + CDF_ERROR)).min(1.0)],
            };
            Edge {
                value,
                below: chance(nominal[0], early[0], late[0]),
                above: chance(nominal[1], late[1], early[1]),
            }
        };
        let inner_edge = |&rank: &i32| {
            let value = value_of(rank);
            let [early, late] = [-grain, grain].map(|by| rank_of((f64::from(value) + by) as f32));
            edge([early.min(rank - slack), rank, late.max(rank + slack)], value)
        };
        let mut edges = vec![edge([-last - 1; 3], support.lowest)];
        edges.par_extend(ranks.par_iter().map(inner_edge));
        edges.push(edge([last; 3], support.highest));

        let first_cell = |top: i64| {
            ranks.partition_point(|rank| {
                i64::from(*rank) < (top << (32 - INDEX_BITS)) + i64::from(i32::MIN)
            })
        };
        let index = (0..=1 << INDEX_BITS).map(|top| first_cell(top) as u16).collect();
        Self { edges, ranks, index }
    }

    pub fn len(&self) -> usize {
        self.edges.len() - 1
    }

    #[inline]
    pub fn cell_of(&self, value: f32) -> u16 {
        let rank = rank_of(value);
        let top = (rank.wrapping_sub(i32::MIN) as u32 >> (32 - INDEX_BITS)) as usize;
        let (first, last) = (self.index[top], self.index[top + 1]);
        first + self.ranks[first.into()..last.into()].partition_point(|edge| *edge < rank) as u16
    }

    /// The chance of a draw between two edges, from whichever tail gives it more accurately.
    pub fn chance_between(&self, start: usize, end: usize) -> Chance {
        let (start, end) = (self.edges[start], self.edges[end]);
        let (whole, part) = if end.below.nominal <= start.above.nominal {
            (end.below, start.below)
        } else {
            (start.above, end.above)
        };
        let range = [whole.range[0] - part.range[1], whole.range[1] - part.range[0]]
            .map(|chance| chance.max(0.0));
        Chance { nominal: (whole.nominal - part.nominal).max(0.0), range }
    }

    /// The edges of bins that each have a chance of at least `least`.
    pub fn pool(&self, least: f64) -> Vec<usize> {
        let mut cuts = vec![0];
        for edge in 1..self.len() {
            let fills =
                |start, end| self.chance_between(start, end).nominal >= least * (1.0 - 1e-3);
            if fills(cuts[cuts.len() - 1], edge) && fills(edge, self.len()) {
                cuts.push(edge);
            }
        }
        cuts.push(self.len());
        cuts
    }
}
