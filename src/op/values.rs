//! Value modes: what fills a pattern and the operands beside it.

use std::sync::atomic::{AtomicBool, Ordering};

use rand::RngExt;

use super::{Dense, Half, Input};
use crate::error::Result;
use crate::matrix::{Csr, Matrix};
use crate::scalar::Scalar;
use crate::spec::{Irregularity, named_enum};
use crate::stream::{Rng, Stream};

named_enum! {
    pub(crate) enum ValueMode as "value mode" {
        /// Non-zero integers, small enough that every partial sum is exact.
        Exact = "exact",
        /// As `Exact`, but a third of the sparse entries are explicit zeros.
        Zeros = "zeros",
        Ones = "ones",
        /// Uniform in (-1, 1).
        Uniform = "uniform",
        /// Large terms in pairs that nearly cancel.
        Cancelling = "cancelling",
        /// Rows whose magnitudes run from subnormal to nearly the largest finite value.
        Wide = "wide",
        /// The values that the matrix came with.
        Given = "given",
    }
}

/// Fills the operands of one case.
pub(super) struct Filler {
    mode: ValueMode,
    stream: Stream,
    /// The largest integers in the first operand and in the others.
    largest: (i32, i32),
    has_non_finite: bool,
    is_half: bool,
    has_clamped: AtomicBool,
}

impl Filler {
    /// `max_terms` is the most products that one element of the result sums.
    pub fn new(input: &Input, seed: u64, max_terms: usize) -> Self {
        let per_term = largest_term(input, max_terms);
        let first = per_term.isqrt().min(15);
        let stream = Stream::new(seed, "values");
        Self {
            mode: input.values,
            stream,
            is_half: input.half.is_some(),
            has_clamped: false.into(),
            largest: (first as i32, (per_term / first).min(63) as i32),
            has_non_finite: input.with.has(Irregularity::NonFinite),
        }
    }

    /// The nearest value that the case's type has.
    pub fn rounded<T: Scalar>(&self, value: f64) -> T {
        if self.is_half && value.is_finite() && half::f16::from_f64(value).is_infinite() {
            self.has_clamped.store(true, Ordering::Relaxed);
        }
        T::from_f64(if self.is_half { Half::round(value) } else { value })
    }

    /// Whether any value so far was past the range of f16, in a case of that type.
    pub fn has_clamped(&self) -> bool {
        self.has_clamped.load(Ordering::Relaxed)
    }

    /// The first and last values are those that padding and clamped indices tend to reach.
    fn spoil<T: Scalar>(&self, name: &str, values: &mut [T]) {
        const ONE_IN: u32 = 64;
        // A smaller operand would leave nothing to check.
        if !self.has_non_finite || values.len() < 4 {
            return;
        }
        let (mut rng, len) = (self.stream.fork("non-finite").fork(name).block(0), values.len());
        for (at, value) in values.iter_mut().enumerate() {
            if at == 0 || at + 1 == len || rng.random_ratio(1, ONE_IN) {
                *value = [T::nan(), T::infinity(), T::neg_infinity()][at % 3];
            }
        }
    }

    /// For sums of `terms` products of two other operands, which the leading one scales as alpha would.
    pub fn for_scaled_dots(input: &Input, seed: u64, terms: usize) -> Self {
        let plain = Self::new(input, seed, 1);
        let factor = plain.largest.1.min(largest_term(input, terms).isqrt() as i32);
        Self { largest: (plain.largest.0, factor), ..plain }
    }

    /// An operand whose rows decide the result's magnitudes, told apart by `name`.
    pub fn leading_matrix<T: Scalar>(&self, name: &str, matrix: &Matrix) -> Csr<T> {
        let (pattern, stream) = (&matrix.pattern, self.stream.fork(name));
        let draws = |draw: &(dyn Fn(&mut Rng) -> f64 + Sync)| {
            stream.draws(pattern.nnz(), |rng| self.rounded::<T>(draw(rng)))
        };
        let mut values = match (self.mode, &matrix.values) {
            (ValueMode::Given, Some(given)) => given.iter().map(|v| self.rounded(*v)).collect(),
            (ValueMode::Given | ValueMode::Ones, _) => vec![T::one(); pattern.nnz()],
            (ValueMode::Exact, _) => draws(&|rng| integer(rng, self.largest.0)),
            (ValueMode::Zeros, _) => draws(&|rng| match rng.random_ratio(1, 3) {
                true => 0.0,
                false => integer(rng, self.largest.0),
            }),
            (ValueMode::Uniform, _) => draws(&uniform),
            (ValueMode::Cancelling, _) => {
                draws(&|rng| if self.is_half { 1e2 } else { 1e4 } * uniform(rng))
            }
            (ValueMode::Wide, _) => draws(&|rng| spread(rng, if self.is_half { 2 } else { 8 })),
        };
        if self.mode == ValueMode::Cancelling {
            for row in 0..pattern.rows() {
                values[pattern.span(row)].chunks_exact_mut(2).for_each(|pair| pair[1] = -pair[0]);
            }
        }
        if self.mode == ValueMode::Wide {
            // A sum hides its small terms, so it is whole rows that are made tiny or huge.
            let (lowest, highest) = match self.is_half {
                true => (libm::ilogb(Half::SMALLEST_NORMAL) - 2, libm::ilogb(Half::LARGEST) - 8),
                false => (
                    libm::ilogb(T::min_positive_value().widen()) - 8,
                    libm::ilogb(T::max_value().widen()) - 24,
                ),
            };
            let mut rng = self.stream.fork("rows").block(0);
            for row in 0..pattern.rows() {
                let exponent = rng.random_range(lowest..=highest);
                for value in &mut values[pattern.span(row)] {
                    *value = self.rounded(libm::scalbn(value.widen(), exponent));
                }
            }
        }
        if self.mode != ValueMode::Given {
            self.spoil(name, &mut values);
        }
        Csr::new(pattern.clone(), values).expect("one value per entry")
    }

    /// The right operand of a sparse product.
    pub fn other_matrix<T: Scalar>(&self, matrix: &Matrix) -> Csr<T> {
        if self.mode == ValueMode::Given {
            return self.leading_matrix("b", matrix);
        }
        let values = self.other_operand("b", matrix.pattern.nnz());
        Csr::new(matrix.pattern.clone(), values).expect("one value per entry")
    }

    /// As `other_operand`, unless the case fixes its values.
    pub fn unless_fixed<T: Scalar>(
        &self,
        name: &str,
        fixed: Option<&Dense>,
        len: usize,
    ) -> Result<Vec<T>> {
        let Some(fixed) = fixed else { return Ok(self.other_operand(name, len)) };
        Ok(fixed.values::<f64>(len)?.into_iter().map(|value| self.rounded(value)).collect())
    }

    /// The values of any other operand, told apart by `name`.
    pub fn other_operand<T: Scalar>(&self, name: &str, len: usize) -> Vec<T> {
        let mut values = self.stream.fork(name).draws(len, |rng| {
            self.rounded(match self.mode {
                ValueMode::Exact | ValueMode::Zeros => integer(rng, self.largest.1),
                ValueMode::Ones => 1.0,
                ValueMode::Uniform | ValueMode::Given => uniform(rng),
                ValueMode::Cancelling => 1.0 + uniform(rng) / 1024.0,
                ValueMode::Wide => spread(rng, if self.is_half { 2 } else { 10 }),
            })
        });
        self.spoil(name, &mut values);
        values
    }
}

/// f32 holds integers up to 2^24, and f16 up to 2^11. A few bits are left for the scales.
fn largest_term(input: &Input, terms: usize) -> usize {
    let largest_sum = if input.half.is_some() { 1 << 8 } else { 1 << 20 };
    (largest_sum / terms.max(1)).max(1)
}

pub(super) fn integer(rng: &mut Rng, largest: i32) -> f64 {
    let value = rng.random_range(-largest..largest);
    f64::from(value + i32::from(value >= 0))
}

pub(super) fn uniform(rng: &mut Rng) -> f64 {
    rng.random_range(-1.0..1.0)
}

/// Either sign, with an exponent of at most `octaves` either way.
pub(super) fn spread(rng: &mut Rng, octaves: i32) -> f64 {
    let fraction = uniform(rng);
    libm::scalbn(fraction + fraction.signum(), rng.random_range(-octaves..=octaves))
}

/// What an output holds before a run. NaN shows an output that is read when it should not be.
/// Some compilers fold NaN times zero away, so every other run gets a finite value.
pub(super) fn poison<T: Scalar>(run: usize) -> T {
    poison_of(run, None)
}

/// As [`poison`], for a result that may be stored as f16.
pub(super) fn poison_of<T: Scalar>(run: usize, half: Option<Half>) -> T {
    let finite = if half.is_some_and(Half::stores_f16) { Half::POISON } else { -7.777e33 };
    if run.is_multiple_of(2) { T::nan() } else { T::from_f64(finite) }
}
