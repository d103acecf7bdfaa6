//! A number with a bound on its error, and what sums, products and quotients make of the bound.

/// A floating-point type, as far as rounding goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Format {
    /// One unit in the last place of 1. WGSL lets a result be rounded either way, so a whole unit may be lost.
    pub(super) unit: f64,
    /// The least normal number. Anything smaller may be flushed to zero.
    pub(super) tiny: f64,
    most: f64,
}

impl Format {
    pub const F16: Self = Self { unit: 1.0 / 1024.0, tiny: 1.0 / 16384.0, most: 65504.0 };
    pub const F32: Self =
        Self { unit: f32::EPSILON as f64, tiny: f32::MIN_POSITIVE as f64, most: f32::MAX as f64 };
    pub const F64: Self = Self { unit: f64::EPSILON, tiny: f64::MIN_POSITIVE, most: f64::MAX };

    /// Whether it holds, as normal numbers, all the multiples of a grain up to `reach`.
    #[inline]
    fn holds(&self, reach: f64, fineness: u32) -> bool {
        let grain = grain(fineness);
        reach * self.unit <= 2.0 * grain && grain >= self.tiny
    }

    /// The result of an operation that is off by `spread` for its operands' errors and by `units` in
    /// the last place for its own.
    #[inline]
    pub(super) fn inexact(&self, value: f64, spread: f64, units: f64) -> Bounded {
        let error = spread + units * self.unit * (value.abs() + spread);
        let flushed = if value.abs() - error < self.tiny { self.tiny } else { 0.0 };
        self.in_range(value, error + flushed)
    }

    /// The result of a correctly rounded operation.
    #[inline]
    pub(super) fn rounded(&self, value: f64, spread: f64) -> Bounded {
        match spread == 0.0 && self.holds(value.abs(), fineness(value)) {
            true => self.in_range(value, 0.0),
            false => self.inexact(value, spread, 1.0),
        }
    }

    /// WGSL does not say what an overflow gives.
    #[inline]
    fn in_range(&self, value: f64, error: f64) -> Bounded {
        Bounded::real(value, if value.abs() + error <= self.most { error } else { f64::INFINITY })
    }
}

/// Past the exponent of any f64's lowest bit, with its bias.
const COARSEST: u32 = 2100;
/// For terms that are not known to be multiples of anything.
const FINEST: u32 = 2 * COARSEST;

/// Grows by 1 as the largest power of 2 that divides `value` is halved. That of 0 is 0.
#[inline]
fn fineness(value: f64) -> u32 {
    let bits = value.abs().to_bits();
    if bits == 0 { 0 } else { COARSEST - (bits >> 52) as u32 - (bits | 1 << 52).trailing_zeros() }
}

#[inline]
fn grain(fineness: u32) -> f64 {
    f64::from_bits(u64::from((COARSEST - 52).saturating_sub(fineness).min(2046)) << 52)
}

/// A scalar of any type. The default is a zero that is known exactly.
///
/// A float may be a sum whose additions have not been charged yet. They are charged together once it
/// is used for something else, so that the bound holds for every order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Bounded {
    /// An integer's own, or those of the f64 that exact arithmetic gives.
    pub bits: u64,
    /// Infinite if the value is in doubt. For a sum, what its terms brought with them.
    pub error: f64,
    /// For a sum, the most that its terms' magnitudes add up to.
    mass: f64,
    additions: u32,
    /// For a sum, that of its finest term.
    fineness: u32,
}

impl Bounded {
    pub const DOUBT: Self = Self::integer(0, f64::INFINITY);

    #[inline]
    pub const fn integer(bits: u64, error: f64) -> Self {
        Self { bits, error, mass: 0.0, additions: 0, fineness: 0 }
    }

    #[inline]
    pub fn real(value: f64, error: f64) -> Self {
        Self::integer(value.to_bits(), error)
    }

    #[inline]
    pub fn value(&self) -> f64 {
        f64::from_bits(self.bits)
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.value() - self.error, self.value() + self.error]
    }

    #[inline]
    pub fn negated(self) -> Self {
        Self { bits: self.bits ^ 1 << 63, ..self }
    }

    /// The mass and fineness that it brings to a sum.
    #[inline]
    fn as_terms(&self) -> (f64, u32) {
        match self.additions {
            0 => (self.value().abs() + self.error, fineness(self.value())),
            _ => (self.mass, self.fineness),
        }
    }

    /// With its additions charged.
    #[inline]
    pub fn settled(self, format: &Format) -> Self {
        if self.additions == 0 { self } else { self.charged(format) }
    }

    fn charged(self, format: &Format) -> Self {
        let (value, count) = (self.value(), f64::from(self.additions));
        // No partial sum is further from 0 than all the terms of one sign together.
        let reach = if self.additions == 1 { value.abs() } else { (self.mass + value.abs()) / 2.0 };
        if self.error == 0.0 && reach <= format.most && format.holds(reach, self.fineness) {
            return Self::real(value, 0.0);
        }
        if self.additions == 1 {
            return format.inexact(value, self.error, 1.0);
        }
        // Both are at least (1 + unit)^count - 1.
        let units = count * format.unit;
        let growth = if units < 1.0 / 64.0 { units * (1.0 + units) } else { units.exp_m1() };
        let error = self.error + growth * self.mass + count * format.tiny;
        Self::real(value, if reach + error <= format.most { error } else { f64::INFINITY })
    }
}

/// Floating-point arithmetic in one format, for one case.
#[derive(Clone, Copy)]
pub(super) struct Reals {
    pub format: Format,
    /// Two sums that are longer than this together have terms in common, as a sum of deviations from
    /// a mean has. No kernel takes those apart to add them up in another order.
    pub most_terms: u32,
}

impl Reals {
    #[inline]
    pub fn settle(&self, number: Bounded) -> Bounded {
        number.settled(&self.format)
    }

    #[inline]
    fn longer_first(&self, a: Bounded, b: Bounded) -> (Bounded, Bounded) {
        if a.additions >= b.additions { (a, self.settle(b)) } else { (b, self.settle(a)) }
    }

    #[inline]
    pub fn add(&self, mut a: Bounded, mut b: Bounded) -> Bounded {
        if a.additions.saturating_add(b.additions) > self.most_terms {
            (a, b) = self.longer_first(a, b);
        }
        let (of_a, of_b) = (a.as_terms(), b.as_terms());
        Bounded {
            bits: (a.value() + b.value()).to_bits(),
            error: a.error + b.error,
            mass: of_a.0 + of_b.0,
            additions: a.additions.saturating_add(b.additions).saturating_add(1),
            fineness: of_a.1.max(of_b.1),
        }
    }

    pub fn subtract(&self, a: Bounded, b: Bounded) -> Bounded {
        self.add(a, b.negated())
    }

    /// A multiple of a long sum is still a sum, since a kernel may scale each term in place of the total.
    #[inline]
    pub fn multiply(&self, a: Bounded, b: Bounded) -> Bounded {
        // A squared deviation would bring all the mean's terms to the variance again, each time.
        let are_both_sums = a.additions > 1 && b.additions > 1;
        let (a, b) = self.longer_first(a, b);
        if a.additions > 1 && !are_both_sums {
            let finest = a.fineness + fineness(b.value());
            return scaled(a, b, 1, finest.saturating_sub(fineness(1.0)).min(FINEST));
        }
        let a = self.settle(a);
        let spread = a.error * (b.value().abs() + b.error) + a.value().abs() * b.error;
        self.format.rounded(a.value() * b.value(), spread)
    }

    pub fn divide(&self, a: Bounded, b: Bounded) -> Bounded {
        const UNITS: f64 = 2.5;
        let (b, tiny) = (self.settle(b), self.format.tiny);
        let [least, most] = [-b.error, b.error].map(|error| b.value().abs() + error);
        // WGSL states no accuracy for other divisors.
        if !(least >= tiny && most <= tiny.recip()) {
            return Bounded::real(a.value() / b.value(), f64::INFINITY);
        }
        if a.additions > 1 {
            let reciprocal = Bounded::real(b.value().recip(), b.error / (least * b.value().abs()));
            return scaled(a, reciprocal, UNITS.ceil() as u32, FINEST);
        }
        let (a, quotient) = (self.settle(a), a.value() / b.value());
        self.format.inexact(quotient, (a.error + quotient.abs() * b.error) / least, UNITS)
    }
}

fn scaled(sum: Bounded, by: Bounded, roundings: u32, fineness: u32) -> Bounded {
    let reach = by.value().abs() + by.error;
    Bounded {
        bits: (sum.value() * by.value()).to_bits(),
        error: sum.error * reach + sum.value().abs() * by.error,
        mass: sum.mass * reach,
        additions: sum.additions.saturating_add(roundings),
        fineness,
    }
}
