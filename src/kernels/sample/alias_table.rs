//! The table of sample/alias_table.wgsl.
//!
//! A law's masses come from the ratios of neighbouring probabilities, outwards from the mode, so nothing
//! underflows or cancels. The battery gets its own from statrs's log-pmf, and shares no code here.

use crate::kernels::engine::Planner;
use crate::kernels::error::Result;

/// Values less likely than this, relative to the mode, are past the table's 64 bits.
const NEGLIGIBLE: f64 = 1e-20;
/// In a probability of 1.
const UNITS: i128 = 1 << 64;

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

    /// One of `weights` is positive, and none is negative.
    pub fn categorical(weights: &[f32]) -> Self {
        let has_weight = |weight: &f32| *weight > 0.0;
        let first = weights.iter().position(has_weight).unwrap_or(0);
        let last = weights.iter().rposition(has_weight).unwrap_or(0);
        Self::of_masses(first as u32, &weights[first..=last])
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
        Self::of_masses(mode - below_mode as u32, &masses)
    }

    fn of_masses<M: Copy + Into<f64>>(lowest: u32, masses: &[M]) -> Self {
        // In units of 2^-64. The mode takes up the rounding, so that the slots fill exactly.
        let (total, slots) = (pairwise_sum(masses), masses.len().next_power_of_two().max(2));
        let in_units = |mass: &M| ((*mass).into() / total * UNITS as f64 + 0.5) as u64;
        let mut units = Vec::with_capacity(slots);
        units.extend(masses.iter().map(|mass| i128::from(in_units(mass))));
        let shortfall = UNITS - units.iter().sum::<i128>();
        *units.iter_mut().max().expect("there is a mass") += shortfall;
        units.resize(slots, 0);
        Self::of_units(lowest, units)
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
        let (mut light, mut heavy): (Vec<u32>, Vec<u32>) =
            (0..slots as u32).partition(|slot| units[*slot as usize] < full);
        while let (Some(slot), Some(&donor)) = (light.pop(), heavy.last()) {
            let (slot, donor) = (slot as usize, donor as usize);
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

/// One category takes up this sum's error, which for a running sum of millions would show.
fn pairwise_sum<M: Copy + Into<f64>>(masses: &[M]) -> f64 {
    if masses.len() <= 16 {
        return masses.iter().map(|mass| (*mass).into()).sum();
    }
    let (left, right) = masses.split_at(masses.len() / 2);
    pairwise_sum(left) + pairwise_sum(right)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::Cdf;

    /// How many of the 2^64 random numbers give each value.
    fn units_of(table: &AliasTable) -> Vec<u128> {
        let slots = table.high_words.len();
        let mut units = vec![0_u128; slots];
        for (slot, (high, low)) in table.high_words.iter().zip(&table.low_words).enumerate() {
            let threshold = u128::from(high >> table.slot_bits) << 32 | u128::from(*low);
            units[slot] += threshold;
            units[*high as usize % slots] += (1 << (64 - table.slot_bits)) - threshold;
        }
        units
    }

    #[test]
    fn each_category_gets_its_share_and_one_without_weight_gets_none() {
        let power_law = (0..300_000).map(|rank| f32::from(rank % 7 != 0) / (rank + 1) as f32);
        for weights in
            [vec![0.0, 0.0, 3.0, 0.0], vec![f32::MAX, 0.0, f32::MAX, 1e25], power_law.collect()]
        {
            let table = AliasTable::categorical(&weights);
            let (units, total) = (
                units_of(&table),
                weights.iter().rev().fold(0.0, |sum, weight| sum + f64::from(*weight)),
            );
            for (category, weight) in weights.iter().enumerate() {
                let slot = category.checked_sub(table.lowest as usize);
                let found = slot.and_then(|slot| units.get(slot)).map_or(0.0, |it| *it as f64);
                let expected = f64::from(*weight) / total * UNITS as f64;
                let allowed = if *weight == 0.0 { 0.0 } else { 1.0 + 1e-12 * expected };
                assert!((found - expected).abs() <= allowed, "{category}: {found}, not {expected}");
            }
        }
    }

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
            let (cdf, mut below) = (Cdf::new(&spec.parse().unwrap()), 0);
            for (slot, mass) in units_of(&table).into_iter().enumerate() {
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
