//! The table of sample/alias_table.wgsl.
//!
//! Masses come from the ratios of neighbouring probabilities, outwards from the mode, so nothing
//! underflows or cancels. The battery gets its own from statrs's log-pmf, and shares no code here.

use crate::kernels::engine::Planner;
use crate::kernels::error::Result;

/// Values less likely than this, relative to the mode, are past the table's 64 bits.
const NEGLIGIBLE: f64 = 1e-20;

pub(super) struct AliasTable {
    pub lowest: u32,
    pub slot_bits: u32,
    pub high_words: Vec<u32>,
    pub low_words: Vec<u32>,
}

impl AliasTable {
    pub fn poisson(lambda: f64) -> Self {
        Self::around(lambda as u32, u32::MAX, |count| lambda / (f64::from(count) + 1.0))
    }

    pub fn binomial(trials: u32, p: f64) -> Self {
        let mode = ((f64::from(trials) + 1.0) * p) as u32;
        Self::around(mode.min(trials), trials, |count| {
            f64::from(trials - count) * p / ((f64::from(count) + 1.0) * (1.0 - p))
        })
    }

    /// Gives `planner` the table, and returns the shader that reads it.
    pub fn bind(&self, planner: &mut Planner) -> Result<&'static str> {
        planner.insert(
            "table",
            planner.context.upload_parts("table", &[&self.high_words, &self.low_words])?,
        );
        planner.number("slot_bits", self.slot_bits.into());
        planner.number("lowest", self.lowest.into());
        Ok("sample/alias_table.wgsl")
    }

    /// `ratio(k)` is P(k + 1) / P(k).
    fn around(mode: u32, highest: u32, ratio: impl Fn(u32) -> f64) -> Self {
        let shrink = |mass: &mut f64, factor: f64| {
            *mass *= factor;
            Some(*mass).filter(|mass| *mass > NEGLIGIBLE)
        };
        let mut masses: Vec<f64> =
            (0..mode).rev().map(|count| 1.0 / ratio(count)).scan(1.0, shrink).collect();
        let below_mode = masses.len();
        masses.reverse();
        masses.push(1.0);
        masses.extend((mode..highest).map(&ratio).scan(1.0, shrink));

        // In units of 2^-64. The mode takes up the rounding, so that the slots fill exactly.
        let total: f64 = masses.iter().sum();
        let mut units: Vec<i128> =
            masses.iter().map(|mass| libm::scalbn(mass / total, 64).round() as i128).collect();
        units[below_mode] += (1 << 64) - units.iter().sum::<i128>();
        units.resize(units.len().next_power_of_two().max(2), 0);
        Self::of_units(mode - below_mode as u32, units)
    }

    /// Vose's construction, in integers.
    fn of_units(lowest: u32, mut units: Vec<i128>) -> Self {
        let (slots, slot_bits) = (units.len(), units.len().ilog2());
        let full = 1 << (64 - slot_bits);
        // A slot that is never shared is its own alias.
        let mut table = Self {
            lowest,
            slot_bits,
            high_words: (0..slots as u32).collect(),
            low_words: vec![0; slots],
        };
        let (mut light, mut heavy): (Vec<usize>, Vec<usize>) =
            (0..slots).partition(|slot| units[*slot] < full);
        while let (Some(slot), Some(&donor)) = (light.pop(), heavy.last()) {
            table.high_words[slot] = ((units[slot] >> 32) as u32) << slot_bits | donor as u32;
            table.low_words[slot] = units[slot] as u32;
            units[donor] -= full - units[slot];
            if units[donor] < full {
                light.extend(heavy.pop());
            }
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::Cdf;

    /// No number of draws could see this far out, so the table itself is summed.
    #[test]
    fn both_tails_of_a_table_are_right_down_to_1e_minus_15() {
        for (table, spec) in [
            (AliasTable::poisson(1e7), "poisson:lambda=1e7"),
            (AliasTable::poisson(1.0 / 65_536.0), "poisson:lambda=0.0000152587890625"),
            (AliasTable::binomial(1 << 24, 0.5), "binomial:trials=2^24,p=0.5"),
            (AliasTable::binomial(65, 0.984_375), "binomial:trials=65,p=0.984375"),
            (AliasTable::binomial(9, 1.0), "binomial:trials=9,p=1"),
        ] {
            assert!(table.slot_bits <= 16, "{spec}");
            let (slots, cdf) = (table.high_words.len(), Cdf::new(&spec.parse().unwrap()));
            let mut units = vec![0_u128; slots];
            for (slot, (high, low)) in table.high_words.iter().zip(&table.low_words).enumerate() {
                let threshold = u128::from(high >> table.slot_bits) << 32 | u128::from(*low);
                units[slot] += threshold;
                units[*high as usize % slots] += (1 << (64 - table.slot_bits)) - threshold;
            }
            let mut below = 0;
            for (slot, mass) in units.into_iter().enumerate() {
                below += mass;
                let found = [below, (1 << 64) - below].map(|units| libm::scalbn(units as f64, -64));
                for (found, expected) in
                    found.into_iter().zip(cdf.tails(f64::from(table.lowest) + slot as f64))
                {
                    assert!(
                        (found - expected).abs() <= 1e-6 * expected + 1e-16,
                        "{spec}, slot {slot}: {found:e}, not {expected:e}"
                    );
                }
            }
        }
    }
}
