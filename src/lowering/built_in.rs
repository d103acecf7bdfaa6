//! WGSL's numeric built-in functions, by the definitions in its specification.

use naga::{MathFunction as Math, Scalar, ScalarKind, TypeInner};

use super::arithmetic::Function::{self, Add, Divide, Less, Max, Min, Multiply, Subtract};
use super::arithmetic::{all_bits, bit_count, on_reals, real, rounded, signed};
use super::program::Register;
use super::{Lowering, Result, Scalars};

/// Those that work on each component alone, in one step.
fn componentwise(function: Math, scalar: Scalar) -> Option<Function> {
    let bits = Function::OfBits;
    Some(match (function, scalar.kind) {
        (Math::Min, _) => Min,
        (Math::Max, _) => Max,
        (_, ScalarKind::Float) if on_reals(function, [0.0; 3]).is_some() => {
            Function::Math(function)
        }
        (Math::Abs, ScalarKind::Sint) => bits(|[x, ..], ty| signed(x, ty).unsigned_abs()),
        (Math::Abs, _) => Max,
        (Math::Sign, _) => bits(|[x, ..], ty| signed(x, ty).signum() as u64 & all_bits(ty)),
        (Math::Ldexp, _) => Function::Ldexp,
        (Math::CountOneBits, _) => bits(|[x, ..], _| x.count_ones().into()),
        (Math::CountLeadingZeros, _) => {
            bits(|[x, ..], ty| (x.leading_zeros() + bit_count(ty) - 64).into())
        }
        (Math::CountTrailingZeros, _) => {
            bits(|[x, ..], ty| x.trailing_zeros().min(bit_count(ty)).into())
        }
        (Math::ReverseBits, _) => bits(|[x, ..], ty| x.reverse_bits() >> (64 - bit_count(ty))),
        (Math::FirstTrailingBit, _) => {
            bits(|[x, ..], ty| if x == 0 { all_bits(ty) } else { x.trailing_zeros().into() })
        }
        (Math::FirstLeadingBit, _) => bits(|[x, ..], ty| {
            let is_negative = ty.kind == ScalarKind::Sint && signed(x, ty) < 0;
            let x = if is_negative { x ^ all_bits(ty) } else { x };
            x.checked_ilog2().map_or(all_bits(ty), u64::from)
        }),
        (Math::ExtractBits, _) => bits(|[x, offset, count], ty| {
            let (field, is_signed) = (bit_field(offset, count, ty), ty.kind == ScalarKind::Sint);
            let Some(top) = field.checked_ilog2() else { return 0 };
            let (raised, drop) = ((x & field) << (63 - top), 64 - field.count_ones());
            if is_signed { (raised as i64 >> drop) as u64 & all_bits(ty) } else { raised >> drop }
        }),
        _ => return None,
    })
}

/// The `count` bits from `offset` on, of those that the type has.
fn bit_field(offset: u64, count: u64, scalar: Scalar) -> u64 {
    (((1_u128 << count.min(64)) - 1) << offset.min(64)) as u64 & all_bits(scalar)
}

impl Lowering<'_> {
    /// `ty` is that of the first argument.
    pub(super) fn built_in(
        &mut self,
        function: Math,
        ty: &TypeInner,
        arguments: &[Scalars],
    ) -> Result<Scalars> {
        let scalar = ty.scalar().ok_or("cooperative matrices")?;
        let operands: Vec<&[Register]> = arguments.iter().map(Vec::as_slice).collect();
        if let Some(function) = componentwise(function, scalar) {
            return Ok(self.map(function, scalar, &operands));
        }
        Ok(match (function, &operands[..]) {
            (Math::Clamp, &[x, low, high]) => self.clamp(scalar, x, low, high),
            (Math::Modf, &[x]) => {
                let whole = self.map(Function::Math(Math::Trunc), scalar, &[x]);
                [self.map(Subtract, scalar, &[x, &whole]), whole].concat()
            }
            (Math::Frexp, &[x]) => {
                let bits = self.map(Function::ToBits, scalar, &[x]);
                let [fraction, exponent] = [
                    Function::OfBits(|[x, ..], ty| rounded(libm::frexp(real(x, ty)).0, ty)),
                    Function::OfBits(|[x, ..], ty| (libm::frexp(real(x, ty)).1 as u32).into()),
                ]
                .map(|part| self.map(part, scalar, &[&bits]));
                [self.map(Function::FromBits, scalar, &[&fraction]), exponent].concat()
            }
            (Math::InsertBits, &[x, new, offset, count]) => {
                let field = Function::OfBits(|[offset, count, _], ty| bit_field(offset, count, ty));
                let field = self.map(field, scalar, &[offset, count]);
                let insert = Function::OfBits(|[x, new, field], _| {
                    (x & !field) | (new.unbounded_shl(field.trailing_zeros()) & field)
                });
                self.map(insert, scalar, &[x, new, &field])
            }
            (Math::Dot, &[a, b]) => vec![self.dot(scalar, a, b)],
            (Math::Length, &[x]) => vec![self.norm(scalar, x)],
            (Math::Distance, &[a, b]) => {
                let difference = self.map(Subtract, scalar, &[a, b]);
                vec![self.norm(scalar, &difference)]
            }
            (Math::Normalize, &[x]) => {
                let norm = self.norm(scalar, x);
                self.map(Divide, scalar, &[x, &[norm]])
            }
            (Math::Cross, &[a, b]) => [[1, 2], [2, 0], [0, 1]]
                .map(|[i, j]| self.determinant(scalar, &[a[i], a[j], b[i], b[j]]))
                .into(),
            (Math::FaceForward, &[x, a, b]) => {
                let (dot, zero) = (self.dot(scalar, a, b), self.bits(0));
                let faces = self.compute(Less, scalar, &[dot, zero]);
                let opposite = self.map(Function::Negate, scalar, &[x]);
                self.select(&[faces], x, &opposite)
            }
            (Math::Reflect, &[ray, normal]) => {
                let dot = self.dot(scalar, normal, ray);
                let twice = self.compute(Add, scalar, &[dot, dot]);
                let across = self.map(Multiply, scalar, &[normal, &[twice]]);
                self.map(Subtract, scalar, &[ray, &across])
            }
            (Math::Refract, &[ray, normal, &[ratio]]) => self.refract(scalar, ray, normal, ratio),
            (Math::Transpose, &[matrix]) => {
                let rows = self.part(ty, 0).len();
                (0..rows).flat_map(|row| matrix[row..].iter().step_by(rows).copied()).collect()
            }
            (Math::Determinant, &[matrix]) => vec![self.determinant(scalar, matrix)],
            _ => self
                .packing(function, &operands)
                .ok_or_else(|| format!("the function {function:?}"))?,
        })
    }

    pub(super) fn clamp(
        &mut self,
        scalar: Scalar,
        x: &[Register],
        low: &[Register],
        high: &[Register],
    ) -> Scalars {
        let raised = self.map(Max, scalar, &[x, low]);
        self.map(Min, scalar, &[&raised, high])
    }

    pub(super) fn dot(&mut self, scalar: Scalar, a: &[Register], b: &[Register]) -> Register {
        let products = self.map(Multiply, scalar, &[a, b]);
        self.fold(Add, scalar, &products)
    }

    fn norm(&mut self, scalar: Scalar, x: &[Register]) -> Register {
        if x.len() == 1 {
            return self.compute(Function::Math(Math::Abs), scalar, x);
        }
        let square = self.dot(scalar, x, x);
        self.compute(Function::Math(Math::Sqrt), scalar, &[square])
    }

    fn refract(
        &mut self,
        scalar: Scalar,
        ray: &[Register],
        normal: &[Register],
        ratio: Register,
    ) -> Scalars {
        let (dot, zero) = (self.dot(scalar, normal, ray), self.bits(0));
        let one = self.number(1.0, scalar);
        let mut rest_of_one = |factors: &[Register]| {
            let product = self.fold(Multiply, scalar, factors);
            self.compute(Subtract, scalar, &[one, product])
        };
        let sine_squared = rest_of_one(&[dot, dot]);
        let square = rest_of_one(&[ratio, ratio, sine_squared]);
        let root = self.compute(Function::Math(Math::Sqrt), scalar, &[square]);
        let bend = self.compute(Function::Math(Math::Fma), scalar, &[ratio, dot, root]);
        let along = self.map(Multiply, scalar, &[ray, &[ratio]]);
        let across = self.map(Multiply, scalar, &[normal, &[bend]]);
        let refracted = self.map(Subtract, scalar, &[&along, &across]);
        let is_reflected = self.compute(Less, scalar, &[square, zero]);
        self.select(&[is_reflected], &vec![zero; ray.len()], &refracted)
    }

    /// By expansion along the first column.
    fn determinant(&mut self, scalar: Scalar, matrix: &[Register]) -> Register {
        let size = matrix.len().isqrt();
        if size == 1 {
            return matrix[0];
        }
        (0..size).fold(self.bits(0), |total, row| {
            let kept = (size..matrix.len()).filter(|at| at % size != row);
            let minor = self.determinant(scalar, &kept.map(|at| matrix[at]).collect::<Scalars>());
            let term = self.compute(Multiply, scalar, &[matrix[row], minor]);
            self.compute(if row % 2 == 0 { Add } else { Subtract }, scalar, &[total, term])
        })
    }
}
