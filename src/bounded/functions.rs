//! Every operation on scalars, with the accuracy that WGSL's specification states for it.

use std::f64::consts::PI;

use naga::{MathFunction as Math, Scalar, ScalarKind};

use super::number::{Bounded, Format, Reals};
use crate::lowering::arithmetic::{Arithmetic, Function, apply, on_reals, real, rounded, signed};

fn exact(value: f64) -> Bounded {
    Bounded::real(value, 0.0)
}

/// An integer or a truth, which is in doubt unless both ends of a bound give the same.
fn agreed([low, high]: [u64; 2], operand: Bounded) -> Bounded {
    let is_sure = low == high && operand.error.is_finite();
    Bounded::integer(low, if is_sure { 0.0 } else { f64::INFINITY })
}

impl Reals {
    /// `self` stands for f32.
    fn of(&self, scalar: Scalar) -> Self {
        match scalar.width {
            2 => Self { format: Format::F16, ..*self },
            4 => *self,
            _ => Self { format: Format::F64, ..*self },
        }
    }

    pub fn compute(&self, arithmetic: &Arithmetic, operands: [Bounded; 3]) -> Bounded {
        let (Arithmetic { function, scalar, .. }, [a, b, c]) = (*arithmetic, operands);
        match (function, scalar.kind) {
            (Function::Convert(to), _) => self.convert(a, scalar, to),
            (Function::FromBits, _) => match real(a.bits, scalar) {
                value if value.is_nan() => Bounded::DOUBT,
                value => Bounded::real(value, a.error),
            },
            (Function::OfBits(_), _)
            | (_, ScalarKind::Uint | ScalarKind::Sint | ScalarKind::Bool) => {
                let bits = arithmetic.of(operands.map(|operand| operand.bits));
                Bounded::integer(bits, a.error + b.error + c.error)
            }
            _ => self.of(scalar).on_floats(function, scalar, operands),
        }
    }

    fn convert(&self, number: Bounded, from: Scalar, to: Scalar) -> Bounded {
        let converted = |bits| apply(Function::Convert(to), from, [bits; 3]);
        let value = match (from.kind, to.kind) {
            (ScalarKind::Float, _) => {
                let number = self.of(from).settle(number);
                return match to.kind {
                    ScalarKind::Float => self.of(to).format.rounded(number.value(), number.error),
                    ScalarKind::Bool => self.compare(Function::NotEqual, number, exact(0.0)),
                    _ => agreed(number.ends().map(|end| converted(rounded(end, from))), number),
                };
            }
            (ScalarKind::Sint, ScalarKind::Float) => signed(number.bits, from) as f64,
            (_, ScalarKind::Float) => number.bits as f64,
            _ => return Bounded::integer(converted(number.bits), number.error),
        };
        self.of(to).format.rounded(value, number.error)
    }

    fn on_floats(&self, function: Function, scalar: Scalar, [a, b, c]: [Bounded; 3]) -> Bounded {
        match function {
            Function::Add => self.add(a, b),
            Function::Subtract => self.subtract(a, b),
            Function::Multiply => self.multiply(a, b),
            Function::Divide => self.divide(a, b),
            Function::Negate => a.negated(),
            Function::Remainder => {
                let times = self.unary(Math::Trunc, self.divide(a, b));
                self.subtract(a, self.multiply(b, times))
            }
            Function::Min => self.max(a.negated(), b.negated()).negated(),
            Function::Max => self.max(a, b),
            Function::ToBits => {
                let a = self.settle(a);
                agreed(a.ends().map(|end| rounded(end, scalar)), a)
            }
            Function::Ldexp => {
                let (a, power) = (self.settle(a), b.bits as i32);
                let [value, error] = [a.value(), a.error].map(|x| libm::ldexp(x, power));
                self.format.rounded(value, error + b.error)
            }
            Function::Math(function) => self.built_in(function, [a, b, c]),
            comparison => self.compare(comparison, a, b),
        }
    }

    fn compare(&self, comparison: Function, a: Bounded, b: Bounded) -> Bounded {
        let (a, b) = (self.settle(a), self.settle(b));
        let error = a.error + b.error;
        let is_sure = error == 0.0 || (a.value() - b.value()).abs() > error;
        let truth = apply(comparison, Scalar::F64, [a.bits, b.bits, 0]);
        Bounded::integer(truth, if is_sure { 0.0 } else { f64::INFINITY })
    }

    #[inline]
    pub fn max(&self, a: Bounded, b: Bounded) -> Bounded {
        let (a, b) = (self.settle(a), self.settle(b));
        let (high, low) = if a.value() >= b.value() { (a, b) } else { (b, a) };
        match a.error + b.error {
            0.0 => high,
            error if error.is_finite() => {
                Bounded::real(high.value(), high.error.max(low.ends()[1] - high.value()))
            }
            _ => Bounded::real(high.value(), f64::INFINITY),
        }
    }

    /// Most of those with several operands are as accurate as the formula that defines them.
    fn built_in(&self, function: Math, [x, y, z]: [Bounded; 3]) -> Bounded {
        match function {
            Math::Fma => self.add(self.multiply(x, y), z),
            Math::Pow => self.power(x, y),
            Math::Atan2 => self.angle(self.settle(x), self.settle(y)),
            Math::Step => {
                let is_past = self.compare(Function::LessEqual, x, y);
                Bounded::real(is_past.bits as f64, is_past.error)
            }
            Math::Mix => {
                let kept = self.multiply(x, self.subtract(exact(1.0), z));
                self.add(kept, self.multiply(y, z))
            }
            Math::SmoothStep => {
                let share = self.divide(self.subtract(z, x), self.subtract(y, x));
                let share = self.unary(Math::Saturate, share);
                let rest = self.subtract(exact(3.0), self.multiply(exact(2.0), share));
                self.multiply(self.multiply(share, share), rest)
            }
            _ => self.unary(function, x),
        }
    }

    fn power(&self, base: Bounded, exponent: Bounded) -> Bounded {
        self.unary(Math::Exp2, self.multiply(exponent, self.unary(Math::Log2, base)))
    }

    fn for_f32_or_f16(&self, f32: f64, f16: f64) -> f64 {
        if self.format == Format::F16 { f16 } else { f32 }
    }

    fn angle(&self, y: Bounded, x: Bounded) -> Bounded {
        let nearest = x.value().hypot(y.value()) - x.error - y.error;
        let may_wrap = x.ends()[0] < 0.0 && y.value().abs() <= y.error;
        let is_stated = x.value().abs() - x.error >= self.format.tiny && nearest > 0.0 && !may_wrap;
        let spread = if is_stated { (x.error + y.error) / nearest } else { f64::INFINITY };
        self.format.inexact(y.value().atan2(x.value()), spread, self.for_f32_or_f16(4096.0, 5.0))
    }

    fn unary(&self, function: Math, x: Bounded) -> Bounded {
        let (x, one, format) = (self.settle(x), exact(1.0), &self.format);
        let of = |x| on_reals(function, [x; 3]).expect("only those that it has are lowered");
        let (value, [low, high]) = (of(x.value()), x.ends());
        if !x.error.is_finite() || value.is_nan() {
            return Bounded::real(value, f64::INFINITY);
        }
        // For a function that only rises or only falls.
        let spread = || match x.error {
            0.0 => 0.0,
            _ => match [low, high].map(|end| (of(end) - value).abs()) {
                [below, above] if (below + above).is_finite() => below.max(above),
                _ => f64::INFINITY,
            },
        };
        let like = |formula: Bounded| Bounded::real(value, self.settle(formula).error);
        let at_least =
            |error: f64, formula| Bounded::real(value, like(formula).error.max(error + spread()));
        let root_of_rest = || self.unary(Math::Sqrt, self.subtract(one, self.multiply(x, x)));
        let log_with_root = |square: Bounded| {
            let root = self.unary(Math::Sqrt, self.add(self.multiply(x, x), square));
            like(self.unary(Math::Log, self.add(x, root)))
        };
        match function {
            Math::Abs | Math::Saturate => Bounded::real(value, x.error),
            Math::Sign | Math::Ceil | Math::Floor | Math::Round | Math::Trunc => {
                Bounded::real(value, if spread() == 0.0 { 0.0 } else { f64::INFINITY })
            }
            Math::Fract => self.subtract(x, self.unary(Math::Floor, x)),
            Math::QuantizeToF16 => Format::F16.rounded(x.value(), x.error),
            Math::Radians | Math::Degrees => format.inexact(value, spread(), 2.0),
            Math::Exp | Math::Exp2 => {
                let units = self.for_f32_or_f16(3.0, 1.0) + 2.0 * (x.value().abs() + x.error);
                format.inexact(value, if x.error == 0.0 { 0.0 } else { of(high) - value }, units)
            }
            Math::Log | Math::Log2 | Math::InverseSqrt if low < format.tiny => like(Bounded::DOUBT),
            Math::Log | Math::Log2 => {
                let near_one = self.for_f32_or_f16(0.5_f64.powi(21), 0.5_f64.powi(7));
                let stated = if low <= 2.0 && high >= 0.5 { near_one } else { 0.0 };
                at_least(stated, format.inexact(value, spread(), 3.0))
            }
            Math::InverseSqrt => format.inexact(value, spread(), 2.0),
            // As 1 / inverseSqrt(x).
            Math::Sqrt => format.inexact(value, spread(), 4.5),
            Math::Sin | Math::Cos if low < -PI || high > PI => like(Bounded::DOUBT),
            Math::Sin | Math::Cos => Bounded::real(
                value,
                x.error + self.for_f32_or_f16(0.5_f64.powi(11), 0.5_f64.powi(7)),
            ),
            Math::Tan => like(self.divide(self.unary(Math::Sin, x), self.unary(Math::Cos, x))),
            Math::Atan => format.inexact(value, spread(), self.for_f32_or_f16(4096.0, 5.0)),
            Math::Asin | Math::Acos => {
                let angle = format.inexact(value, spread(), self.for_f32_or_f16(4096.0, 5.0));
                let by_atan2 = Bounded::real(value, angle.error + root_of_rest().error);
                at_least(self.for_f32_or_f16(6.81e-5, 3.91e-3), by_atan2)
            }
            Math::Sinh | Math::Cosh => {
                let [up, down] = [x, x.negated()].map(|x| self.unary(Math::Exp, x));
                let down = if function == Math::Sinh { down.negated() } else { down };
                like(self.multiply(self.add(up, down), exact(0.5)))
            }
            // Where its formula overflows WGSL allows a NaN, and no user would call that right.
            Math::Tanh if x.value().abs() + x.error > self.for_f32_or_f16(40.0, 5.0) => {
                let at_the_edge = self.unary(Math::Tanh, exact(self.for_f32_or_f16(40.0, 5.0)));
                Bounded::real(value, at_the_edge.error + spread())
            }
            Math::Tanh => {
                at_least(1e-5, self.divide(self.unary(Math::Sinh, x), self.unary(Math::Cosh, x)))
            }
            Math::Asinh => log_with_root(one),
            Math::Acosh => log_with_root(one.negated()),
            Math::Atanh => {
                let ratio = self.divide(self.add(one, x), self.subtract(one, x));
                like(self.multiply(self.unary(Math::Log, ratio), exact(0.5)))
            }
            _ => like(Bounded::DOUBT),
        }
    }
}
