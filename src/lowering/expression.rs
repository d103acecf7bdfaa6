//! Expressions, other than calls of built-in functions.

use naga::{
    BinaryOperator, Expression, Handle, Literal, RelationalFunction, Scalar, ScalarKind, Type,
    TypeInner, UnaryOperator,
};

use super::arithmetic::{Function, all_bits};
use super::pointer::Pointer;
use super::program::{Constant, Register};
use super::{Frame, Lowering, Result, Scalars, Value};

impl<'a> Lowering<'a> {
    /// An expression that no `Emit` covers is a constant or names something, and takes no operation.
    pub(super) fn value(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Value> {
        frame.values.get(&handle).cloned().map_or_else(|| self.expression(frame, handle), Ok)
    }

    pub(super) fn scalars(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Scalars> {
        match self.value(frame, handle)? {
            Value::Scalars(scalars) => Ok(scalars),
            Value::Pointer(_) => Err("a pointer that is used as a value".into()),
        }
    }

    pub(super) fn pointer(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Pointer> {
        match self.value(frame, handle)? {
            Value::Pointer(pointer) => Ok(pointer),
            Value::Scalars(_) => Err("a value that is used as a pointer".into()),
        }
    }

    pub(super) fn zero_value(&mut self, ty: Handle<Type>) -> Result<Scalars> {
        Ok(vec![self.bits(0); self.register_count(ty)?])
    }

    pub(super) fn module_constant(&mut self, handle: Handle<Expression>) -> Result<Scalars> {
        self.scalars(&mut Frame::default(), handle)
    }

    pub(super) fn expression(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Value> {
        let expressions = self.expressions(frame);
        let span = expressions.get_span(handle);
        Ok(Value::Scalars(match expressions[handle] {
            Expression::Literal(literal) => vec![self.table(vec![constant_of(literal)])],
            Expression::Constant(constant) => {
                self.module_constant(self.module.constants[constant].init)?
            }
            Expression::Override(declared) => vec![self.overrides[declared.index()].clone()?],
            Expression::ZeroValue(ty) => self.zero_value(ty)?,
            Expression::Splat { size, value } => self.scalars(frame, value)?.repeat(size as usize),
            Expression::Compose { ty, ref components } => {
                self.register_count(ty)?;
                let parts = components.iter().map(|component| self.scalars(frame, *component));
                parts.collect::<Result<Vec<_>>>()?.concat()
            }
            Expression::FunctionArgument(index) => {
                return Ok(frame.arguments[index as usize].clone());
            }
            Expression::LocalVariable(local) => {
                return Ok(Value::Pointer(frame.locals[local.index()].clone()));
            }
            // One that is named and never accessed, as in `_ = &x`, has not been declared.
            Expression::GlobalVariable(global) => {
                return Ok(Value::Pointer(match self.globals.get(&global) {
                    Some(pointer) => pointer.clone(),
                    None => self.declare(global, naga::valid::GlobalUse::empty())?,
                }));
            }
            Expression::AccessIndex { base, index } => {
                let whole = self.pointee(self.type_of(frame, base));
                match self.value(frame, base)? {
                    Value::Pointer(base) => {
                        return Ok(Value::Pointer(self.member(base, &whole, index)));
                    }
                    Value::Scalars(base) => base[self.part(&whole, index as usize)].to_vec(),
                }
            }
            Expression::Access { base, index } => {
                let whole = self.pointee(self.type_of(frame, base));
                let index = (self.scalars(frame, index)?[0], self.scalar_of(frame, index));
                match self.value(frame, base)? {
                    Value::Pointer(base) => {
                        return Ok(Value::Pointer(self.element(base, &whole, index)));
                    }
                    Value::Scalars(value) => {
                        let spilled = self.spill(&value, self.name_of(frame, base));
                        let element = self.element(spilled, &whole, index);
                        self.load(&element, self.type_of(frame, handle), span)?
                    }
                }
            }
            Expression::Load { pointer } => {
                let ty = self.pointee(self.type_of(frame, pointer));
                let pointer = self.pointer(frame, pointer)?;
                self.load(&pointer, &ty, span)?
            }
            Expression::ArrayLength(array) => {
                let (whole, array) =
                    (self.pointee(self.type_of(frame, array)), self.pointer(frame, array)?);
                vec![self.length(&array, &whole)]
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.scalars(frame, vector)?;
                pattern[..size as usize]
                    .iter()
                    .map(|component| vector[*component as usize])
                    .collect()
            }
            Expression::Unary { op, expr } => {
                let (scalar, value) = (self.scalar_of(frame, expr), self.scalars(frame, expr)?);
                self.unary(op, scalar, &value)
            }
            Expression::Binary { op, left, right } => {
                let types = [left, right].map(|operand| self.type_of(frame, operand));
                let (a, b) = (self.scalars(frame, left)?, self.scalars(frame, right)?);
                self.binary(op, self.scalar_of(frame, left), types, [&a, &b])
            }
            Expression::Select { condition, accept, reject } => {
                let (accept, reject) = (self.scalars(frame, accept)?, self.scalars(frame, reject)?);
                let condition = self.scalars(frame, condition)?;
                self.select(&condition, &accept, &reject)
            }
            Expression::Relational { fun, argument } => {
                let function =
                    if fun == RelationalFunction::All { Function::And } else { Function::Or };
                let terms = self.scalars(frame, argument)?;
                vec![self.fold(function, Scalar::BOOL, &terms)]
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let given = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                let arguments =
                    given.map(|one| self.scalars(frame, one)).collect::<Result<Vec<_>>>()?;
                self.built_in(fun, self.type_of(frame, arg), &arguments)?
            }
            Expression::As { expr, target } => {
                let (scalar, value) = (self.scalar_of(frame, expr), self.scalars(frame, expr)?);
                self.map(Function::Convert(target), scalar, &[&value])
            }
            Expression::Bitcast { expr, .. } => {
                let [from, to] = [expr, handle].map(|one| self.scalar_of(frame, one));
                let value = self.scalars(frame, expr)?;
                self.bitcast(&value, from, to)
            }
            Expression::CooperativeLoad { .. } | Expression::CooperativeMultiplyAdd { .. } => {
                return Err("cooperative matrices".into());
            }
            _ => return Err("textures, rendering or ray tracing".into()),
        }))
    }

    /// What the source calls a value, if anything.
    fn name_of(&self, frame: &Frame<'a>, value: Handle<Expression>) -> &'a str {
        let name = match self.expressions(frame)[value] {
            Expression::Constant(constant) => self.module.constants[constant].name.as_ref(),
            Expression::AccessIndex { base, .. } | Expression::Access { base, .. } => {
                return self.name_of(frame, base);
            }
            _ => frame.function.and_then(|(function, _)| function.named_expressions.get(&value)),
        };
        name.map_or("", |name| name)
    }

    fn unary(&mut self, operator: UnaryOperator, scalar: Scalar, value: &[Register]) -> Scalars {
        let flipped = match (operator, scalar.kind) {
            (UnaryOperator::LogicalNot, _) => 1,
            (UnaryOperator::BitwiseNot, _) => all_bits(scalar),
            (UnaryOperator::Negate, ScalarKind::Float) => {
                return self.map(Function::Negate, scalar, &[value]);
            }
            (UnaryOperator::Negate, _) => {
                let zero = self.bits(0);
                return self.map(Function::Subtract, scalar, &[&[zero], value]);
            }
        };
        let (flipped, bits) =
            (self.bits(flipped), if scalar.width > 4 { Scalar::U64 } else { Scalar::U32 });
        self.map(Function::Xor, bits, &[value, &[flipped]])
    }

    fn binary(
        &mut self,
        operator: BinaryOperator,
        scalar: Scalar,
        types: [&TypeInner; 2],
        [a, b]: [&[Register]; 2],
    ) -> Scalars {
        use TypeInner::{Matrix, Vector};
        let function = match (operator, types) {
            (BinaryOperator::Multiply, [Matrix { columns, .. }, Matrix { .. } | Vector { .. }]) => {
                return self.matrix_product(scalar, a, b, *columns as usize);
            }
            (BinaryOperator::Multiply, [Vector { .. }, Matrix { .. }]) => {
                return self.matrix_product(scalar, a, b, a.len());
            }
            (BinaryOperator::Greater, _) => return self.map(Function::Less, scalar, &[b, a]),
            (BinaryOperator::GreaterEqual, _) => {
                return self.map(Function::LessEqual, scalar, &[b, a]);
            }
            (BinaryOperator::Add, _) => Function::Add,
            (BinaryOperator::Subtract, _) => Function::Subtract,
            (BinaryOperator::Multiply, _) => Function::Multiply,
            (BinaryOperator::Divide, _) => Function::Divide,
            (BinaryOperator::Modulo, _) => Function::Remainder,
            (BinaryOperator::Equal, _) => Function::Equal,
            (BinaryOperator::NotEqual, _) => Function::NotEqual,
            (BinaryOperator::Less, _) => Function::Less,
            (BinaryOperator::LessEqual, _) => Function::LessEqual,
            (BinaryOperator::And | BinaryOperator::LogicalAnd, _) => Function::And,
            (BinaryOperator::InclusiveOr | BinaryOperator::LogicalOr, _) => Function::Or,
            (BinaryOperator::ExclusiveOr, _) => Function::Xor,
            (BinaryOperator::ShiftLeft, _) => Function::ShiftLeft,
            (BinaryOperator::ShiftRight, _) => Function::ShiftRight,
        };
        self.map(function, scalar, &[a, b])
    }

    /// Both are stored column by column. `a` has `inner` columns, and `b` as many rows.
    fn matrix_product(
        &mut self,
        scalar: Scalar,
        a: &[Register],
        b: &[Register],
        inner: usize,
    ) -> Scalars {
        let (rows, mut product) = (a.len() / inner, Vec::new());
        for column in b.chunks(inner) {
            for row in 0..rows {
                let row: Scalars = a[row..].iter().step_by(rows).copied().collect();
                product.push(self.dot(scalar, &row, column));
            }
        }
        product
    }
}

fn constant_of(literal: Literal) -> Constant {
    let bits = match literal {
        Literal::F64(value) | Literal::AbstractFloat(value) => value.to_bits(),
        Literal::F32(value) => value.to_bits().into(),
        Literal::F16(value) => value.to_bits().into(),
        Literal::U16(value) => value.into(),
        Literal::I16(value) => (value as u16).into(),
        Literal::U32(value) => value.into(),
        Literal::I32(value) => (value as u32).into(),
        Literal::U64(value) => value,
        Literal::I64(value) | Literal::AbstractInt(value) => value as u64,
        Literal::Bool(value) => value.into(),
    };
    match literal.scalar() {
        scalar @ Scalar { kind: ScalarKind::Float, .. } => Constant::Real(bits, scalar),
        _ => Constant::Bits(bits),
    }
}
