//! Value modes: what fills a pattern and the operands beside it.

use rand::RngExt;

use crate::matrix::{Csr, Matrix};
use crate::scalar::Scalar;
use crate::spec::named_enum;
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
}

impl Filler {
    /// `max_terms` is the most products that one element of the result sums.
    pub fn new(mode: ValueMode, seed: u64, max_terms: usize) -> Self {
        // f32 holds integers up to 2^24. Four bits are left for alpha and beta.
        let per_term = ((1 << 20) / max_terms.max(1)).max(1);
        let first = per_term.isqrt().min(15);
        let stream = Stream::new(seed, "values");
        Self { mode, stream, largest: (first as i32, (per_term / first).min(63) as i32) }
    }

    /// An operand whose rows decide the result's magnitudes, told apart by `name`.
    pub fn leading_matrix<T: Scalar>(&self, name: &str, matrix: &Matrix) -> Csr<T> {
        let (pattern, stream) = (&matrix.pattern, self.stream.fork(name));
        let draws = |draw: &(dyn Fn(&mut Rng) -> f64 + Sync)| {
            stream.draws(pattern.nnz(), |rng| T::from_f64(draw(rng)))
        };
        let mut values = match (self.mode, &matrix.values) {
            (ValueMode::Given, Some(given)) => given.iter().map(|v| T::from_f64(*v)).collect(),
            (ValueMode::Given | ValueMode::Ones, _) => vec![T::one(); pattern.nnz()],
            (ValueMode::Exact, _) => draws(&|rng| integer(rng, self.largest.0)),
            (ValueMode::Zeros, _) => draws(&|rng| match rng.random_ratio(1, 3) {
                true => 0.0,
                false => integer(rng, self.largest.0),
            }),
            (ValueMode::Uniform, _) => draws(&uniform),
            (ValueMode::Cancelling, _) => draws(&|rng| 1e4 * uniform(rng)),
            (ValueMode::Wide, _) => draws(&|rng| spread(rng, 8)),
        };
        if self.mode == ValueMode::Cancelling {
            for row in 0..pattern.rows() {
                values[pattern.span(row)].chunks_exact_mut(2).for_each(|pair| pair[1] = -pair[0]);
            }
        }
        if self.mode == ValueMode::Wide {
            // A sum hides its small terms, so it is whole rows that are made tiny or huge.
            let lowest = libm::ilogb(T::min_positive_value().widen()) - 8;
            let highest = libm::ilogb(T::max_value().widen()) - 24;
            let mut rng = self.stream.fork("rows").block(0);
            for row in 0..pattern.rows() {
                let exponent = rng.random_range(lowest..=highest);
                for value in &mut values[pattern.span(row)] {
                    *value = T::from_f64(libm::scalbn(value.widen(), exponent));
                }
            }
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

    /// The values of any other operand, told apart by `name`.
    pub fn other_operand<T: Scalar>(&self, name: &str, len: usize) -> Vec<T> {
        self.stream.fork(name).draws(len, |rng| {
            T::from_f64(match self.mode {
                ValueMode::Exact | ValueMode::Zeros => integer(rng, self.largest.1),
                ValueMode::Ones => 1.0,
                ValueMode::Uniform | ValueMode::Given => uniform(rng),
                ValueMode::Cancelling => 1.0 + uniform(rng) / 1024.0,
                ValueMode::Wide => spread(rng, 10),
            })
        })
    }
}

fn integer(rng: &mut Rng, largest: i32) -> f64 {
    let value = rng.random_range(-largest..largest);
    f64::from(value + i32::from(value >= 0))
}

fn uniform(rng: &mut Rng) -> f64 {
    rng.random_range(-1.0..1.0)
}

/// Either sign, with an exponent of at most `octaves` either way.
fn spread(rng: &mut Rng, octaves: i32) -> f64 {
    let fraction = uniform(rng);
    libm::scalbn(fraction + fraction.signum(), rng.random_range(-octaves..=octaves))
}

/// What an output holds before a run. NaN shows an output that is read when it should not be.
/// Some compilers fold NaN times zero away, so every other run gets a finite value.
pub(super) fn poison<T: Scalar>(run: usize) -> T {
    if run.is_multiple_of(2) { T::nan() } else { T::from_f64(-7.777e33) }
}
