//! Where the scalars of a type are: in memory by bytes, and in registers by count.

use naga::{ArraySize, Handle, Type, TypeInner, UniqueArena, VectorSize};

use super::{Lowering, MOST_REGISTERS, Result, too_many_registers};

/// A vector, matrix or array, as a row of equal elements.
pub(super) struct Sequence {
    pub element: TypeInner,
    /// In bytes.
    pub stride: u32,
    /// `None` if the binding decides it.
    pub length: Option<u32>,
}

impl Sequence {
    pub fn of(types: &UniqueArena<Type>, inner: &TypeInner) -> Option<Self> {
        let (element, stride, length) = match *inner {
            TypeInner::Vector { size, scalar } => {
                (TypeInner::Scalar(scalar), scalar.width.into(), Some(size.into()))
            }
            TypeInner::Matrix { columns, rows: size, scalar } => {
                let stride = if size == VectorSize::Bi { 2 } else { 4 } * u32::from(scalar.width);
                (TypeInner::Vector { size, scalar }, stride, Some(columns.into()))
            }
            TypeInner::Array { base, size: ArraySize::Constant(length), stride } => {
                (types[base].inner.clone(), stride, Some(length.get()))
            }
            TypeInner::Array { base, stride, .. } => (types[base].inner.clone(), stride, None),
            _ => return None,
        };
        Some(Self { element, stride, length })
    }
}

/// How WGSL would name the scalar at a byte of a value, such as `[3].total`.
pub(crate) fn path_to(types: &UniqueArena<Type>, inner: &TypeInner, byte: u32) -> String {
    if let TypeInner::Struct { members, .. } = inner
        && let Some(member) = members.iter().rfind(|member| member.offset <= byte)
    {
        let rest = path_to(types, &types[member.ty].inner, byte - member.offset);
        return format!(".{}{rest}", member.name.as_deref().unwrap_or_default());
    }
    Sequence::of(types, inner).map_or(String::new(), |Sequence { element, stride, .. }| {
        format!("[{}]{}", byte / stride, path_to(types, &element, byte % stride))
    })
}

impl Lowering<'_> {
    pub(super) fn sequence(&self, inner: &TypeInner) -> Option<Sequence> {
        Sequence::of(&self.module.types, inner)
    }

    pub(super) fn scalar_count(&self, inner: &TypeInner) -> usize {
        match (inner, self.sequence(inner)) {
            (TypeInner::Struct { members, .. }, _) => {
                members.iter().map(|member| self.scalar_count(self.inner(member.ty))).sum()
            }
            (_, Some(Sequence { element, length, .. })) => {
                self.scalar_count(&element) * length.unwrap_or(0) as usize
            }
            _ => 1,
        }
    }

    /// The scalars of a value that is to be held in registers.
    pub(super) fn register_count(&self, ty: Handle<Type>) -> Result<usize> {
        self.fitting_count(self.inner(ty))
    }

    pub(super) fn fitting_count(&self, inner: &TypeInner) -> Result<usize> {
        Some(self.scalar_count(inner))
            .filter(|n| *n <= MOST_REGISTERS)
            .ok_or_else(too_many_registers)
    }

    /// The first byte and the width of each scalar of a value that starts at byte `start`.
    pub(super) fn scalars_in_memory(&self, inner: &TypeInner, start: u32) -> Vec<(u32, u8)> {
        match (inner, self.sequence(inner)) {
            (TypeInner::Struct { members, .. }, _) => (members.iter())
                .flat_map(|one| self.scalars_in_memory(self.inner(one.ty), start + one.offset))
                .collect(),
            (_, Some(Sequence { element, stride, length })) => (0..length.unwrap_or(0))
                .flat_map(|at| self.scalars_in_memory(&element, start + at * stride))
                .collect(),
            _ => vec![(start, self.grain(inner) as u8)],
        }
    }

    /// The width of its smallest scalar.
    pub(super) fn grain(&self, inner: &TypeInner) -> usize {
        match (inner, self.sequence(inner)) {
            (TypeInner::Struct { members, .. }, _) => {
                members.iter().map(|one| self.grain(self.inner(one.ty))).min().unwrap_or(4)
            }
            (_, Some(sequence)) => self.grain(&sequence.element),
            (TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar), _) => scalar.width.into(),
            _ => 4,
        }
    }
}
