//! WGSL's operations on scalars. A scalar is held as its bits, with zeros above them.
//!
//! Floats are computed in f64 and rounded once, which gives the correctly rounded sum, product,
//! quotient and square root. Subnormal numbers are kept.

use std::cell::Cell;

use half::f16;
use naga::{MathFunction as Math, Scalar, ScalarKind};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Convert(Scalar),
    /// Of a float.
    Negate,
    /// From a float to its bits. They are one and the same only where a float is held as its bits.
    ToBits,
    FromBits,
    /// Of a float and an i32.
    Ldexp,
    /// One that [`on_reals`] has.
    Math(Math),
    /// Is given the operands' bits and their type.
    OfBits(fn([u64; 3], Scalar) -> u64),
}

/// A result's register and three operands' registers, for some invocations.
pub(crate) type Lanes<'a> = (&'a [Cell<u64>], [&'a [Cell<u64>]; 3]);

/// A function on one type, with a loop that applies it to many invocations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic {
    pub function: Function,
    pub scalar: Scalar,
    each: fn(Lanes<'_>, &Arithmetic),
}

impl Arithmetic {
    pub fn new(function: Function, scalar: Scalar) -> Self {
        // In these loops the function and the type are constants, so the choice between them is
        // compiled away.
        macro_rules! specialised {
            ($($scalar:ident: $($function:ident)*;)*) => {
                match (scalar, function) {
                    $($((Scalar::$scalar, Function::$function) => |lanes, _| {
                        each(lanes, |operands| apply(Function::$function, Scalar::$scalar, operands))
                    },)*)*
                    _ => |lanes, arithmetic| each(lanes, |operands| arithmetic.of(operands)),
                }
            };
        }
        let each: fn(Lanes<'_>, &Arithmetic) = specialised! {
            U32: Add Subtract Multiply Divide Remainder Min Max Equal NotEqual Less LessEqual
                And Or Xor ShiftLeft ShiftRight;
            I32: Add Subtract Multiply Equal Less LessEqual;
            U64: Multiply ShiftRight;
            F32: Add Subtract Multiply Less Negate ToBits FromBits;
            BOOL: And Or Xor;
        };
        Self { function, scalar, each }
    }

    #[inline(never)]
    pub fn of(&self, operands: [u64; 3]) -> u64 {
        apply(self.function, self.scalar, operands)
    }

    pub fn on(&self, lanes: Lanes<'_>) {
        (self.each)(lanes, self);
    }
}

#[inline(always)]
fn each((to, [a, b, c]): Lanes<'_>, function: impl Fn([u64; 3]) -> u64) {
    for (((to, a), b), c) in to.iter().zip(a).zip(b).zip(c) {
        to.set(function([a.get(), b.get(), c.get()]));
    }
}

#[inline(always)]
pub(crate) fn apply(function: Function, scalar: Scalar, operands: [u64; 3]) -> u64 {
    match (function, scalar.kind) {
        (Function::Convert(target), _) => convert(operands[0], scalar, target),
        (Function::OfBits(function), _) => function(operands, scalar),
        (Function::ToBits | Function::FromBits, _) => operands[0],
        (Function::Negate, _) => operands[0] ^ 1 << (bit_count(scalar) - 1),
        (Function::Ldexp, _) => {
            rounded(libm::ldexp(real(operands[0], scalar), operands[1] as i32), scalar)
        }
        (_, ScalarKind::Float) => on_floats(function, scalar, operands),
        _ => on_integers(function, scalar, operands) & all_bits(scalar),
    }
}

#[inline(always)]
fn on_floats(function: Function, scalar: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    let (a, b) = (real(a, scalar), real(b, scalar));
    let result = match function {
        Function::Equal => return (a == b).into(),
        Function::NotEqual => return (a != b).into(),
        Function::Less => return (a < b).into(),
        Function::LessEqual => return (a <= b).into(),
        Function::Add => a + b,
        Function::Subtract => a - b,
        Function::Multiply => a * b,
        Function::Divide => a / b,
        Function::Remainder => a % b,
        Function::Min => a.min(b),
        Function::Max => a.max(b),
        Function::Math(function) => {
            on_reals(function, [a, b, real(c, scalar)]).expect("only those that it has are lowered")
        }
        _ => unreachable!("naga allows no bitwise operation on floats"),
    };
    rounded(result, scalar)
}

/// `None` unless it is a built-in function that takes floats and works on each component alone.
#[inline]
pub(crate) fn on_reals(function: Math, [x, y, z]: [f64; 3]) -> Option<f64> {
    Some(match function {
        Math::Abs => x.abs(),
        Math::Sign if x == 0.0 => 0.0,
        Math::Sign => x.signum(),
        Math::Saturate => x.clamp(0.0, 1.0),
        Math::Cos => x.cos(),
        Math::Cosh => x.cosh(),
        Math::Sin => x.sin(),
        Math::Sinh => x.sinh(),
        Math::Tan => x.tan(),
        Math::Tanh => x.tanh(),
        Math::Acos => x.acos(),
        Math::Asin => x.asin(),
        Math::Atan => x.atan(),
        Math::Asinh => x.asinh(),
        Math::Acosh => x.acosh(),
        Math::Atanh => x.atanh(),
        Math::Ceil => x.ceil(),
        Math::Floor => x.floor(),
        Math::Trunc => x.trunc(),
        Math::Exp => x.exp(),
        Math::Exp2 => x.exp2(),
        Math::Log2 => x.log2(),
        Math::Sqrt => x.sqrt(),
        Math::Log => x.ln(),
        Math::Radians => x.to_radians(),
        Math::Degrees => x.to_degrees(),
        Math::Round => x.round_ties_even(),
        Math::Atan2 => x.atan2(y),
        Math::Fract => x - x.floor(),
        // WGSL defines it as exp2(y * log2(x)), so a negative base has no power.
        Math::Pow if x < 0.0 => f64::NAN,
        Math::Pow => x.powf(y),
        Math::InverseSqrt => x.sqrt().recip(),
        Math::Fma => x.mul_add(y, z),
        Math::Mix => x * (1.0 - z) + y * z,
        Math::Step => f64::from(x <= y),
        Math::SmoothStep => {
            let share = ((z - x) / (y - x)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        }
        Math::QuantizeToF16 => f16::from_f64(x).to_f64(),
        _ => return None,
    })
}

#[inline(always)]
fn on_integers(function: Function, scalar: Scalar, [a, b, _]: [u64; 3]) -> u64 {
    let is_signed = scalar.kind == ScalarKind::Sint;
    let (signed_a, signed_b) = (signed(a, scalar), signed(b, scalar));
    let is_less = if is_signed { signed_a < signed_b } else { a < b };
    let shift = b as u32 % bit_count(scalar);
    match function {
        Function::Add => a.wrapping_add(b),
        Function::Subtract => a.wrapping_sub(b),
        Function::Multiply => a.wrapping_mul(b),
        Function::Divide if b == 0 => a,
        Function::Divide if is_signed => signed_a.wrapping_div(signed_b) as u64,
        Function::Divide => a / b,
        Function::Remainder if b == 0 => 0,
        Function::Remainder if is_signed => signed_a.wrapping_rem(signed_b) as u64,
        Function::Remainder => a % b,
        Function::Min if is_less => a,
        Function::Max if !is_less => a,
        Function::Min | Function::Max => b,
        Function::Equal => (a == b).into(),
        Function::NotEqual => (a != b).into(),
        Function::Less => is_less.into(),
        Function::LessEqual => (is_less || a == b).into(),
        Function::And => a & b,
        Function::Or => a | b,
        Function::Xor => a ^ b,
        Function::ShiftLeft => a << shift,
        Function::ShiftRight if is_signed => (signed_a >> shift) as u64,
        Function::ShiftRight => a >> shift,
        _ => unreachable!("naga allows no function of reals on integers"),
    }
}

#[inline(never)]
fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    use ScalarKind::{Bool, Float, Sint};
    match (from.kind, to.kind) {
        (Float, Bool) => (real(bits, from) != 0.0).into(),
        (_, Bool) => (bits != 0).into(),
        (Float, Float) => rounded(real(bits, from), to),
        (Float, _) => truncated(bits, from, to) as u64 & all_bits(to),
        (Sint, Float) => rounded(signed(bits, from) as f64, to),
        (_, Float) => rounded(bits as f64, to),
        (Sint, _) => signed(bits, from) as u64 & all_bits(to),
        _ => bits & all_bits(to),
    }
}

/// WGSL clamps to the integers that the float's own type can hold.
fn truncated(bits: u64, from: Scalar, to: Scalar) -> i128 {
    let is_signed = to.kind == ScalarKind::Sint;
    let past = (1_u128 << (bit_count(to) - u32::from(is_signed))) as f64;
    let most = real(rounded(past, from) - 1, from);
    let least =
        if is_signed { -past.min(real(rounded(f64::INFINITY, from) - 1, from)) } else { 0.0 };
    real(bits, from).clamp(least, most) as i128
}

#[inline(always)]
pub(crate) fn bit_count(scalar: Scalar) -> u32 {
    8 * u32::from(scalar.width)
}

#[inline(always)]
pub(crate) fn all_bits(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - bit_count(scalar))
}

#[inline(always)]
pub(crate) fn signed(bits: u64, scalar: Scalar) -> i64 {
    let spare = 64 - bit_count(scalar);
    (bits << spare) as i64 >> spare
}

#[inline(always)]
pub(crate) fn real(bits: u64, scalar: Scalar) -> f64 {
    match scalar.width {
        2 => f16::from_bits(bits as u16).to_f64(),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

#[inline(always)]
pub(crate) fn rounded(value: f64, scalar: Scalar) -> u64 {
    match scalar.width {
        2 => f16::from_f64(value).to_bits().into(),
        4 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
