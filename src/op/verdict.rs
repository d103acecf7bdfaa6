//! Judges a result's values against the reference, element by element.

use rayon::prelude::*;

use super::arrays::number_in;
use super::bound::{Demand, Expectation};
use super::values::poison_of;
use super::{Half, Output, Reference};
use crate::record::{Accuracy, Check};
use crate::scalar::Scalar;

pub(crate) struct Verdict {
    /// Absent where the result is too malformed to compare.
    pub accuracy: Option<Accuracy>,
    /// The first thing that is wrong.
    pub fault: Option<String>,
    /// The rule that `fault` breaks.
    pub check: Check,
    /// Whether a result of zeros would have been wrong.
    pub is_telling: bool,
}

impl Verdict {
    pub fn malformed(fault: String) -> Self {
        Self { accuracy: None, fault: Some(fault), check: Check::Structure, is_telling: true }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    exact: u64,
    unchecked: u64,
    /// Checked elements that are not simply zero.
    telling: u64,
    wrong: u64,
    first_wrong: Option<usize>,
    over_bound: f64,
    ulps: f64,
    error: f64,
    magnitude: f64,
}

impl Tally {
    #[inline]
    fn add(&mut self, index: usize, expected: &Expectation, got: f64, spacing: Spacing) {
        if expected.demand == Demand::Nothing {
            self.unchecked += 1;
            return;
        }
        self.exact += u64::from(expected.demand == Demand::Equal);
        self.unchecked += u64::from(expected.demand == Demand::Vacuous);
        let is_plain_zero = expected.demand == Demand::Equal && expected.value == 0.0;
        self.telling += u64::from(expected.demand != Demand::Vacuous && !is_plain_zero);
        self.magnitude = self.magnitude.max(expected.value.abs());
        // `min` also turns a NaN into the largest error.
        let error = (got - expected.value).abs().min(f64::MAX);
        if error == 0.0 {
            return;
        }
        if error > expected.bound {
            self.wrong += 1;
            self.first_wrong.get_or_insert(index);
        }
        self.error = self.error.max(error);
        self.over_bound = self.over_bound.max(error / expected.bound);
        if expected.demand != Demand::Vacuous {
            self.ulps = self.ulps.max(error / spacing.at(expected.value));
        }
    }

    /// `later` covers elements after this one's.
    fn join(self, later: Self) -> Self {
        Self {
            exact: self.exact + later.exact,
            unchecked: self.unchecked + later.unchecked,
            telling: self.telling + later.telling,
            wrong: self.wrong + later.wrong,
            first_wrong: self.first_wrong.or(later.first_wrong),
            over_bound: self.over_bound.max(later.over_bound),
            ulps: self.ulps.max(later.ulps),
            error: self.error.max(later.error),
            magnitude: self.magnitude.max(later.magnitude),
        }
    }
}

/// How far apart the values of the result's type are.
#[derive(Clone, Copy)]
struct Spacing {
    smallest_normal: f64,
    epsilon: f64,
}

impl Spacing {
    fn at(self, value: f64) -> f64 {
        const EXPONENT_BITS: u64 = 0x7ff << 52;
        let power_of_two = f64::from_bits(value.to_bits() & EXPONENT_BITS);
        power_of_two.max(self.smallest_normal) * self.epsilon
    }
}

impl Reference {
    pub(super) fn judge_dense<T: Scalar>(
        &self,
        output: &Output<T>,
        describe: impl Fn(usize) -> String,
    ) -> Verdict {
        match output {
            Output::Dense(values) => self.judge(values, describe),
            Output::Sparse(_) => Verdict::malformed("the result should be dense".into()),
        }
    }

    /// What an element of the result stands for, if it holds an integer's bits.
    #[inline]
    fn integer_at<T: Scalar>(&self, index: usize, got: T) -> Option<f64> {
        let (_, dtype) = self.integers.iter().find(|(range, _)| range.contains(&index))?;
        Some(number_in(bytemuck::try_cast(got).ok()?, Some(*dtype)))
    }

    /// `describe` names the element at an index.
    pub(super) fn judge<T: Scalar>(
        &self,
        got: &[T],
        describe: impl Fn(usize) -> String,
    ) -> Verdict {
        const BLOCK: usize = 1 << 15;
        let elements = self.elements.len();
        if got.len() != elements {
            return Verdict::malformed(format!(
                "the result has {} elements, not {elements}",
                got.len()
            ));
        }
        let spacing = match self.half.is_some_and(Half::stores_f16) {
            true => Spacing { smallest_normal: Half::SMALLEST_NORMAL, epsilon: Half::EPSILON },
            false => Spacing {
                smallest_normal: T::min_positive_value().widen(),
                epsilon: T::epsilon().widen(),
            },
        };
        let poison: T = poison_of(1, self.half);
        let tally_block = |(block, (expected, got)): (usize, (&[Expectation], &[T]))| {
            let mut tally = Tally::default();
            for (offset, (expected, got)) in expected.iter().zip(got).enumerate() {
                let index = block * BLOCK + offset;
                tally.add(
                    index,
                    expected,
                    self.integer_at(index, *got).unwrap_or(got.widen()),
                    spacing,
                );
            }
            tally
        };
        let blocks = self.elements.par_chunks(BLOCK).zip(got.par_chunks(BLOCK)).enumerate();
        let tally = blocks.map(tally_block).reduce(Tally::default, Tally::join);

        let fault = tally.first_wrong.map(|index| {
            let mismatch = describe_mismatch(
                &self.elements[index],
                got[index],
                self.integer_at(index, got[index]),
                poison,
                self.exact_because,
            );
            format!(
                "{}: {mismatch}; {} of {elements} elements are wrong",
                describe(index),
                tally.wrong
            )
        });
        let check = match tally.first_wrong {
            Some(index) if got[index].is_nan() && self.integer_at(index, got[index]).is_none() => {
                Check::Nan
            }
            Some(index) if got[index] == poison => Check::Poison,
            Some(index) if self.elements[index].demand == Demand::Equal => Check::Exact,
            _ => Check::Bound,
        };
        let normwise = if tally.error == 0.0 { 0.0 } else { tally.error / tally.magnitude };
        let accuracy = Accuracy {
            elements: elements as u64,
            exact: tally.exact,
            unchecked: tally.unchecked,
            wrong: tally.wrong,
            max_error_over_bound: tally.over_bound.min(f64::MAX),
            max_ulps: tally.ulps.min(f64::MAX),
            normwise_error: normwise.min(f64::MAX),
        };
        Verdict { accuracy: Some(accuracy), fault, check, is_telling: tally.telling > 0 }
    }
}

fn describe_mismatch<T: Scalar>(
    expected: &Expectation,
    got: T,
    integer: Option<f64>,
    poison: T,
    exact_because: &str,
) -> String {
    let bound = match expected.demand {
        Demand::Equal => format!("0 ({exact_because})"),
        _ => format!("{:.3e}", expected.bound),
    };
    let hint = if got == poison {
        " (the output's poison: it was never written, or only added to)"
    } else {
        ""
    };
    match integer {
        Some(got) => format!("got {got}{hint}, expected {}", expected.value),
        None => format!("got {got:?}{hint}, expected {:?}, bound {bound}", expected.value),
    }
}
