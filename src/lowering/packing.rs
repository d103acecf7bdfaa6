//! `bitcast`, and the built-in functions that pack small numbers into a word.

use naga::{MathFunction as Math, Scalar, ScalarKind};

use super::arithmetic::Function::{self, Convert};
use super::arithmetic::{all_bits, bit_count};
use super::program::Register;
use super::{Lowering, Scalars};

const I8: Scalar = Scalar { kind: ScalarKind::Sint, width: 1 };
const U8: Scalar = Scalar { kind: ScalarKind::Uint, width: 1 };

impl Lowering<'_> {
    pub(super) fn bitcast(&mut self, value: &[Register], from: Scalar, to: Scalar) -> Scalars {
        if from == to {
            return value.to_vec();
        }
        let bits = self.reinterpret(Function::ToBits, from, value);
        let bits = self.regroup(&bits, bit_count(from), bit_count(to));
        self.reinterpret(Function::FromBits, to, &bits)
    }

    fn reinterpret(&mut self, way: Function, scalar: Scalar, value: &[Register]) -> Scalars {
        if scalar.kind == ScalarKind::Float {
            self.map(way, scalar, &[value])
        } else {
            value.to_vec()
        }
    }

    /// The same bits, as scalars of `to` bits in place of `from`. The low bits come first.
    fn regroup(&mut self, value: &[Register], from: u32, to: u32) -> Scalars {
        if from == to {
            return value.to_vec();
        }
        let shifts = (0..from.max(to)).step_by(from.min(to) as usize);
        let shifts: Scalars = shifts.map(|shift| self.bits(shift.into())).collect();
        if from < to {
            let join = |parts: &[Register]| {
                let placed = self.map(Function::ShiftLeft, Scalar::U64, &[parts, &shifts]);
                self.fold(Function::Or, Scalar::U64, &placed)
            };
            return value.chunks(shifts.len()).map(join).collect();
        }
        let mask = self.bits((1 << to) - 1);
        let split = |whole: &Register| {
            let lowered = self.map(Function::ShiftRight, Scalar::U64, &[&[*whole], &shifts]);
            self.map(Function::And, Scalar::U64, &[&lowered, &[mask]])
        };
        value.iter().flat_map(split).collect()
    }

    /// `None` if it is not one of these functions.
    pub(super) fn packing(&mut self, function: Math, operands: &[&[Register]]) -> Option<Scalars> {
        let value = operands[0];
        Some(match function {
            Math::Pack4x8snorm => self.pack_normalised(value, I8),
            Math::Pack4x8unorm => self.pack_normalised(value, U8),
            Math::Pack2x16snorm => self.pack_normalised(value, Scalar::I16),
            Math::Pack2x16unorm => self.pack_normalised(value, Scalar::U16),
            Math::Pack2x16float => self.pack(value, Scalar::F32, Scalar::F16),
            Math::Pack4xI8 | Math::Pack4xU8 => self.pack(value, Scalar::U32, U8),
            Math::Pack4xI8Clamp => self.pack_clamped(value, Scalar::I32, [-128.0, 127.0]),
            Math::Pack4xU8Clamp => self.pack_clamped(value, Scalar::U32, [0.0, 255.0]),
            Math::Unpack4x8snorm => self.unpack_normalised(value, I8),
            Math::Unpack4x8unorm => self.unpack_normalised(value, U8),
            Math::Unpack2x16snorm => self.unpack_normalised(value, Scalar::I16),
            Math::Unpack2x16unorm => self.unpack_normalised(value, Scalar::U16),
            Math::Unpack2x16float => self.unpack(value, Scalar::F16, Scalar::F32),
            Math::Unpack4xI8 => self.unpack(value, I8, Scalar::I32),
            Math::Unpack4xU8 => self.unpack(value, U8, Scalar::U32),
            Math::Dot4I8Packed | Math::Dot4U8Packed => {
                let small = if function == Math::Dot4I8Packed { I8 } else { U8 };
                let [a, b] = [value, operands[1]].map(|word| self.unpack(word, small, Scalar::I32));
                vec![self.dot(Scalar::I32, &a, &b)]
            }
            _ => return None,
        })
    }

    fn pack(&mut self, value: &[Register], wide: Scalar, small: Scalar) -> Scalars {
        let narrowed = self.map(Convert(small), wide, &[value]);
        self.bitcast(&narrowed, small, Scalar::U32)
    }

    fn unpack(&mut self, word: &[Register], small: Scalar, wide: Scalar) -> Scalars {
        let parts = self.bitcast(word, Scalar::U32, small);
        self.map(Convert(wide), small, &[&parts])
    }

    fn clamp_to(&mut self, value: &[Register], scalar: Scalar, range: [f64; 2]) -> Scalars {
        let [least, most] = range.map(|end| self.number(end, scalar));
        self.clamp(scalar, value, &[least], &[most])
    }

    fn pack_clamped(&mut self, value: &[Register], wide: Scalar, range: [f64; 2]) -> Scalars {
        let clamped = self.clamp_to(value, wide, range);
        self.pack(&clamped, wide, U8)
    }

    /// The integer that stands for 1.
    fn unit(&mut self, small: Scalar) -> Register {
        let largest = all_bits(small) >> u32::from(small.kind == ScalarKind::Sint);
        self.number(largest as f64, Scalar::F32)
    }

    /// Converting to an unsigned type raises what is negative to 0.
    fn pack_normalised(&mut self, value: &[Register], small: Scalar) -> Scalars {
        let (unit, half) = (self.unit(small), self.number(0.5, Scalar::F32));
        let clamped = self.clamp_to(value, Scalar::F32, [-1.0, 1.0]);
        let scaled =
            self.map(Function::Math(Math::Fma), Scalar::F32, &[&clamped, &[unit], &[half]]);
        let scaled = self.map(Function::Math(Math::Floor), Scalar::F32, &[&scaled]);
        self.pack(&scaled, Scalar::F32, small)
    }

    fn unpack_normalised(&mut self, word: &[Register], small: Scalar) -> Scalars {
        let (whole, unit) = (self.unpack(word, small, Scalar::F32), self.unit(small));
        let scaled = self.map(Function::Divide, Scalar::F32, &[&whole, &[unit]]);
        self.clamp_to(&scaled, Scalar::F32, [-1.0, 1.0])
    }
}
