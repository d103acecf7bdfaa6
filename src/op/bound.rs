//! The error bound of one element. docs/verdicts.md derives it.

use std::num::FpCategory;

use rayon::prelude::*;

use super::Half;
use crate::scalar::Scalar;
use crate::spec::Dtype;

/// The rounding of one `f64` operation, to nearest.
const REFERENCE_UNIT: f64 = f64::EPSILON / 2.0;

/// What can be asked of one element of a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Demand {
    /// No order of evaluation rounds.
    Equal,
    WithinBound,
    /// The bound holds and is enforced, but would also pass an answer of 0.
    Vacuous,
    /// The sum may overflow, and then WGSL promises nothing.
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Expectation {
    pub value: f64,
    pub bound: f64,
    pub demand: Demand,
}

impl Expectation {
    /// What a reference holds until each element is computed.
    pub const UNSET: Self = Self { value: f64::NAN, bound: 0.0, demand: Demand::Equal };

    /// Once it has been rounded either way to f16, or flushed. `total` is that of its terms.
    fn narrowed(self, total: f64) -> Self {
        let Self { value, bound, demand } = self;
        let (least, most) = (value.abs() - bound, value.abs() + bound);
        if demand == Demand::Nothing || most > Half::LARGEST {
            return Self { value, bound: f64::INFINITY, demand: Demand::Nothing };
        }
        // An exact sum is 0 or at least the quantum, which is normal.
        if demand == Demand::Equal && Half::round(value) == value {
            return self;
        }
        let flushed = if least < Half::SMALLEST_NORMAL { Half::SMALLEST_NORMAL } else { 0.0 };
        let bound = bound + (Half::EPSILON * most).max(flushed);
        let is_vacuous = total > 0.0 && bound >= total;
        Self {
            value,
            bound,
            demand: if is_vacuous { Demand::Vacuous } else { Demand::WithinBound },
        }
    }

    /// Of a value that is only moved. WGSL may flush a subnormal even then.
    pub fn copy_of<T: Scalar>(original: T) -> Self {
        let value = original.widen();
        let (bound, demand) = match original.classify() {
            FpCategory::Zero | FpCategory::Normal => (0.0, Demand::Equal),
            FpCategory::Subnormal => (value.abs(), Demand::Vacuous),
            FpCategory::Infinite | FpCategory::Nan => (f64::INFINITY, Demand::Nothing),
        };
        Self { value, bound, demand }
    }
}

/// The magnitudes that go into one element.
#[derive(Clone, Copy, Default)]
pub(super) struct Magnitudes {
    /// The sum of the terms' magnitudes, scales included.
    pub total: f64,
    /// The part of `total` from terms with a factor that may be flushed to zero.
    pub flushable: f64,
    /// The largest intermediate value, if that can exceed `total`.
    pub peak: f64,
}

/// How far rounding can carry a sum of a given number of terms, relative to their magnitudes.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    roundings: f64,
    kernel: f64,
    reference: f64,
}

/// The arithmetic of one case.
pub(super) struct Arithmetic {
    unit: f64,
    pub smallest_normal: f64,
    /// An operand below this may be flushed as it is read.
    pub smallest_operand: f64,
    pub largest: f64,
    /// What an underflow can be multiplied by afterwards.
    scale: f64,
    /// Sums of magnitudes up to this are exact in any order.
    exact_up_to: f64,
    /// The finished sum is rounded once more, to f16.
    narrows_result: bool,
}

impl Arithmetic {
    /// `quantum` is a power of two that divides every term and partial product, or 0.
    pub fn new<T: Scalar>(scale: f64, quantum: f64) -> Self {
        Self {
            // A whole ULP, not half of one: WGSL may round in either direction.
            unit: T::epsilon().widen(),
            smallest_normal: T::min_positive_value().widen(),
            smallest_operand: T::min_positive_value().widen(),
            narrows_result: false,
            largest: T::max_value().widen(),
            scale: scale.abs().max(1.0),
            exact_up_to: libm::scalbn(quantum, T::PRECISION),
        }
    }

    /// As `new`, for operands in f16.
    pub fn of_half(half: Half, scale: f64, quantum: f64) -> Self {
        let quantum = if quantum < Half::SMALLEST_NORMAL { 0.0 } else { quantum };
        let single =
            Self { smallest_operand: Half::SMALLEST_NORMAL, ..Self::new::<f32>(scale, quantum) };
        if half.sums != Dtype::F16 {
            return Self { narrows_result: half.stores_f16(), ..single };
        }
        Self {
            unit: Half::EPSILON,
            smallest_normal: Half::SMALLEST_NORMAL,
            largest: Half::LARGEST,
            exact_up_to: libm::scalbn(quantum, Half::PRECISION),
            ..single
        }
    }

    /// A term is rounded by its product, by its scale, and by at most `terms` additions.
    pub fn growth(&self, terms: usize) -> Growth {
        let roundings = terms as f64 + 2.0;
        let grown = |unit: f64| (roundings * unit.ln_1p()).exp_m1();
        Growth { roundings, kernel: grown(self.unit), reference: grown(REFERENCE_UNIT) }
    }

    #[inline]
    pub fn expect(&self, value: f64, growth: Growth, magnitudes: Magnitudes) -> Expectation {
        let sum = self.expect_sum(value, growth, magnitudes);
        if self.narrows_result { sum.narrowed(magnitudes.total) } else { sum }
    }

    #[inline]
    fn expect_sum(&self, value: f64, growth: Growth, magnitudes: Magnitudes) -> Expectation {
        let Magnitudes { total, flushable, peak } = magnitudes;
        let expectation = |bound, demand| Expectation { value, bound, demand };
        let headroom = self.largest / (1.0 + growth.kernel);
        if !(total <= headroom && peak <= headroom) {
            return expectation(f64::INFINITY, Demand::Nothing);
        }
        let has_no_terms = growth.roundings == 2.0 && total == 0.0 && flushable == 0.0;
        if has_no_terms || (self.exact_up_to > 0.0 && total <= self.exact_up_to) {
            return expectation(0.0, Demand::Equal);
        }
        // `total` was itself summed in f64.
        let rounding = (growth.kernel + growth.reference) * total * (1.0 + 2.0 * growth.reference);
        let bound = rounding + (flushable + self.underflow(growth)) * (1.0 + growth.kernel);
        let is_vacuous = total > 0.0 && bound >= total;
        expectation(bound, if is_vacuous { Demand::Vacuous } else { Demand::WithinBound })
    }

    /// Each of a term's three operations may lose up to the smallest normal number.
    #[inline]
    fn underflow(&self, growth: Growth) -> f64 {
        3.0 * growth.roundings * self.smallest_normal * self.scale
    }

    /// Counts the product of two factors into an element's magnitudes.
    #[inline]
    pub fn add_term(&self, magnitudes: &mut Magnitudes, left: f64, right: f64) {
        let size = (left * right).abs();
        magnitudes.total += size;
        if left.abs().min(right.abs()) < self.smallest_normal {
            magnitudes.flushable += size;
        }
    }

    /// As `expect`, if sprs's value and nalgebra-sparse's are as close as their rounding allows.
    #[inline]
    pub fn expect_of_both(
        &self,
        [value, other]: [f64; 2],
        growth: Growth,
        magnitudes: Magnitudes,
        row: usize,
    ) -> Result<Expectation, String> {
        let expected = self.expect(value, growth, magnitudes);
        let slack = match expected.demand {
            Demand::Nothing => return Ok(expected),
            Demand::Equal => 0.0,
            _ => {
                2.0 * growth.reference * magnitudes.total * (1.0 + 2.0 * growth.reference)
                    + self.underflow(growth)
            }
        };
        if (value - other).abs() <= slack {
            return Ok(expected);
        }
        Err(format!(
            "the references disagree in row {row}: sprs has {value:e}, nalgebra-sparse {other:e}"
        ))
    }
}

/// The largest power of two, at most 1, that divides all the finite `values`. It is 0 where that
/// is too fine for three such factors to stay clear of underflow.
pub(super) fn quantum<T: Scalar>(values: &[T]) -> f64 {
    const FINEST: i32 = 20;
    let fraction_bits = |value: &T| {
        let scaled = value.widen().fract() * f64::from(1 << FINEST);
        (scaled.fract() == 0.0).then(|| scaled.abs() as u32)
    };
    let finite = values.par_iter().filter(|value| value.is_finite());
    let bits = finite.map(fraction_bits).try_reduce(|| 0, |left, right| Some(left | right));
    bits.map_or(0.0, |bits| libm::scalbn(1.0, (bits.trailing_zeros() as i32).min(FINEST) - FINEST))
}

/// The smallest non-zero magnitude and the largest.
pub(super) fn magnitude_range<T: Scalar>(values: &[T]) -> (f64, f64) {
    let magnitudes = values.par_iter().map(|value| value.widen().abs()).filter(|size| *size != 0.0);
    let widest = |left: (f64, f64), right: (f64, f64)| (left.0.min(right.0), left.1.max(right.1));
    magnitudes.map(|size| (size, size)).reduce(|| (f64::INFINITY, 0.0), widest)
}
