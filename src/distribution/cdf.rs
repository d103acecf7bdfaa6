//! A law's distribution function, accurate in both tails.

use super::definition::{Form, Values};
use super::law::{Law, Support};
use super::table::Table;

/// A law's distribution function.
pub struct Cdf {
    pub(super) support: Support,
    source: Source,
}

enum Source {
    Table(Table),
    Formula(fn(Values, f64) -> [f64; 2], Values),
}

impl Cdf {
    /// Tabulates `law` if it is discrete.
    pub fn new(law: &Law) -> Self {
        let source = match law.definition.form {
            Form::Discrete { table, .. } => Source::Table(table(law.values)),
            Form::Continuous { tails, .. } => Source::Formula(tails, law.values),
            Form::Flat => Source::Formula(flat_tails, law.values),
        };
        Self { support: law.support(), source }
    }

    pub(super) fn tabulated(support: Support, table: Table) -> Self {
        Self { support, source: Source::Table(table) }
    }

    /// P(X ≤ x) and P(X > x).
    pub fn tails(&self, x: f64) -> [f64; 2] {
        match &self.source {
            Source::Table(table) => table.tails(x),
            Source::Formula(..) if x <= 0.0 && self.support.lowest == 0.0 => [0.0, 1.0],
            Source::Formula(tails, values) => tails(*values, x),
        }
    }

    /// The law's support, with infinity at an end where the law itself overflows an `f32`.
    pub(crate) fn attainable(&self) -> Support {
        /// Below this chance of overflowing, a law may not give an infinity.
        const NEGLIGIBLE: f64 = 1e-20;
        let mut support = self.support;
        if self.tails(f32::MAX.into())[1] > NEGLIGIBLE {
            support.highest = f32::INFINITY;
        }
        if self.tails(f32::MIN.into())[0] > NEGLIGIBLE {
            support.lowest = f32::NEG_INFINITY;
        }
        support
    }

    /// P(X = x) for a discrete law, from the smaller tail, which holds more of its digits.
    pub(crate) fn mass(&self, x: f64) -> f64 {
        let (before, at) = (self.tails(x - 1.0), self.tails(x));
        if at[0] < before[1] { at[0] - before[0] } else { before[1] - at[1] }
    }

    /// Rising values that outline the law: all that are tabulated, or its quantiles by thousandths.
    pub(crate) fn landmarks(&self) -> Vec<f64> {
        let mut values = match &self.source {
            Source::Table(table) => table.values(),
            Source::Formula(..) => {
                (1..1000).map(|step| self.quantile(f64::from(step) / 1000.0).into()).collect()
            }
        };
        values.dedup();
        values
    }

    /// The least `f32` of the support that has `chance` at or below it, or else the greatest.
    fn quantile(&self, chance: f64) -> f32 {
        let (mut low, mut high) = (self.support.lowest, self.support.highest);
        loop {
            let middle = low.midpoint(high);
            if middle == low || middle == high {
                return high;
            }
            *(if self.tails(middle.into())[0] < chance { &mut low } else { &mut high }) = middle;
        }
    }
}

fn flat_tails([low, high]: Values, x: f64) -> [f64; 2] {
    [x - low, high - x].map(|part| (part / (high - low)).clamp(0.0, 1.0))
}
