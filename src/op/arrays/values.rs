//! What fills the inputs of an operation that is data. docs/operations.md lists the modes.

use rand::RngExt;
use rayon::prelude::*;

use super::input::ArrayInput;
use crate::op::Half;
use crate::op::values::{integer, spread, uniform};
use crate::spec::{Dtype, named_enum};
use crate::stream::{Rng, Stream};

named_enum! {
    pub(crate) enum Mode as "value mode" {
        Exact = "exact",
        Uniform = "uniform",
        Zeros = "zeros",
        Ones = "ones",
        Cancelling = "cancelling",
        Wide = "wide",
        Negative = "negative",
        Offset = "offset",
        Spikes = "spikes",
        Ascending = "ascending",
        Descending = "descending",
    }
}

/// `exp` of it overflows f32, and its square fits f16.
const SPIKE: f64 = 100.0;
/// A prime, so that it shares no factor with the length of a row.
const SPIKE_STEP: usize = 7919;

/// The number that a word of an array stands for.
pub(in crate::op) fn number_in(word: u32, integers: Option<Dtype>) -> f64 {
    match integers {
        None => f32::from_bits(word).into(),
        Some(Dtype::I32) => (word as i32).into(),
        Some(_) => word.into(),
    }
}

impl ArrayInput {
    /// The words of one of its inputs. A value in f16 is held as an f32.
    pub(super) fn fill(&self, at: usize, seed: u64) -> Vec<u32> {
        let array = &self.definition.inputs[at];
        let (len, integers, range) =
            (self.len_of(array), self.integers_of(array), self.range_of(array));
        let stream = Stream::new(seed, "values").fork(array.name);
        let draw = |rng: &mut Rng| match integers {
            Some(dtype) => self.whole(rng, dtype, array.integer.is_none()),
            None => self.real(rng, at == 0, len),
        };
        let mut values: Vec<f64> = match &self.given[at] {
            Some(given) => {
                return given
                    .0
                    .iter()
                    .cycle()
                    .take(len)
                    .map(|it| self.word(*it, integers))
                    .collect();
            }
            None => stream.draws(len, draw),
        };
        if integers.is_none() && at == 0 {
            let row_len = self.shape_of(array).last().copied().filter(|_| array.shape.len() > 1);
            self.shape_rows(
                &mut values,
                row_len.unwrap_or(len).max(1),
                stream.fork("rows").block(0),
            );
        }
        if let Some(range) = range {
            self.confine(&mut values, range, integers.is_some(), stream.fork("range").block(0));
        }
        match self.mode {
            Mode::Ascending => values.par_sort_unstable_by(f64::total_cmp),
            Mode::Descending => values.par_sort_unstable_by(|a, b| b.total_cmp(a)),
            _ => {}
        }
        values.into_par_iter().map(|value| self.word(value, integers)).collect()
    }

    /// A device may flush a subnormal number as it reads it, so none is given one.
    fn word(&self, value: f64, integers: Option<Dtype>) -> u32 {
        let (rounded, least) = match (integers, self.half) {
            (Some(_), _) => return value as i64 as u32,
            (None, Some(_)) => (Half::round(value) as f32, Half::SMALLEST_NORMAL as f32),
            (None, None) => (value as f32, f32::MIN_POSITIVE),
        };
        if rounded.abs() < least { 0 } else { rounded.to_bits() }
    }

    fn real(&self, rng: &mut Rng, is_first: bool, len: usize) -> f64 {
        let (exact_up_to, far, octaves) =
            if self.half.is_some() { (1 << 11, 100.0, 2) } else { (1 << 24, 1000.0, 8) };
        // The sum of the whole array is then exact, for as long as it can be.
        let largest = (exact_up_to / len).clamp(1, if self.half.is_some() { 3 } else { 8 }) as i32;

        match self.mode {
            Mode::Zeros if rng.random_ratio(1, 3) => 0.0,
            Mode::Exact | Mode::Zeros => integer(rng, largest),
            Mode::Ones => 1.0,
            Mode::Cancelling if is_first => far * uniform(rng),
            Mode::Cancelling => 1.0 + uniform(rng) / 1024.0,
            Mode::Wide => spread(rng, octaves),
            Mode::Negative if is_first => -far + 4.0 * uniform(rng),
            Mode::Offset if is_first => far + 4.0 * uniform(rng),
            Mode::Ascending | Mode::Descending => 2.0 + 4.0 * uniform(rng),
            Mode::Uniform | Mode::Negative | Mode::Offset | Mode::Spikes => uniform(rng),
        }
    }

    /// Where the reference has floats in their place, they are counts, and most modes keep them small.
    fn whole(&self, rng: &mut Rng, dtype: Dtype, are_counts: bool) -> f64 {
        let word = match self.mode {
            Mode::Zeros if rng.random_ratio(1, 3) => 0,
            Mode::Exact | Mode::Zeros if dtype == Dtype::I32 => return integer(rng, 8),
            Mode::Exact | Mode::Zeros => rng.random_range(1..=16),
            Mode::Ones => 1,
            Mode::Cancelling => u32::from(rng.random::<bool>()).wrapping_neg(),
            Mode::Wide => rng.random::<u32>() >> rng.random_range(0..32),
            Mode::Negative => u32::MAX - rng.random_range(0..1000),
            Mode::Offset => (1 << 31) - 500 + rng.random_range(0..1000),
            _ if are_counts => rng.random_range(0..256),
            _ => rng.random(),
        };
        number_in(word, Some(dtype))
    }

    fn shape_rows(&self, values: &mut [f64], row_len: usize, mut rng: Rng) {
        // A square of the largest still fits, and a sum hides small terms, so whole rows are scaled.
        let octaves = if self.half.is_some() { 3 } else { 44 };
        // With as many rows as columns, each column then has a spike in some row.
        let first_spike = rng.random_range(0..row_len);
        for (at, row) in values.chunks_mut(row_len).enumerate() {
            match self.mode {
                Mode::Spikes => row[(first_spike + at * SPIKE_STEP) % row_len] += SPIKE,
                Mode::Cancelling => row.chunks_exact_mut(2).for_each(|pair| pair[1] = -pair[0]),
                Mode::Wide => {
                    let scale = libm::scalbn(1.0, rng.random_range(-octaves..=octaves));
                    row.iter_mut().for_each(|value| *value *= scale);
                }
                _ => {}
            }
        }
    }

    /// Draws anew, from all of the range, what is outside it and what has no form of its own to keep.
    fn confine(&self, values: &mut [f64], [least, most]: [f64; 2], is_whole: bool, mut rng: Rng) {
        let is_formless = matches!(self.mode, Mode::Uniform | Mode::Ascending | Mode::Descending);
        let has_integers = least.ceil() <= most.floor();
        let is_whole = is_whole || (has_integers && matches!(self.mode, Mode::Exact | Mode::Zeros));
        for value in values.iter_mut().filter(|it| is_formless || !(least..=most).contains(it)) {
            *value = match is_whole {
                true => rng.random_range(least.ceil() as i64..=most.floor() as i64) as f64,
                false => rng.random_range(least..=most),
            };
        }
    }
}
