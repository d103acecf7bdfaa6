//! Pointers, and the accesses made through them. Once calls are inlined, every pointer's variable is
//! known, so only an offset is left to be computed.

use std::ops::Range;
use std::rc::Rc;

use naga::{AtomicFunction, Scalar, ScalarKind, Span, TypeInner};

use super::arithmetic::{Arithmetic, Function};
use super::layout::Sequence;
use super::program::{Access, Constant, Element, Op, Register, SiteId, Update};
use super::{Lowering, Result, Scalars};

#[derive(Clone)]
pub(super) enum Root {
    Registers(Range<Register>),
    Variable(usize),
}

#[derive(Clone)]
pub(super) struct Pointer {
    root: Root,
    name: Rc<str>,
    /// In registers or in bytes, as `offset` is.
    start: u32,
    /// What indices have added.
    offset: Option<Register>,
}

impl Lowering<'_> {
    pub(super) fn pointer_to(&self, root: Root, name: &str) -> Pointer {
        Pointer { root, name: name.into(), start: 0, offset: None }
    }

    pub(super) fn pointee(&self, pointer: &TypeInner) -> TypeInner {
        match *pointer {
            TypeInner::Pointer { base, .. } => self.inner(base).clone(),
            TypeInner::ValuePointer { size: None, scalar, .. } => TypeInner::Scalar(scalar),
            TypeInner::ValuePointer { size: Some(size), scalar, .. } => {
                TypeInner::Vector { size, scalar }
            }
            _ => pointer.clone(),
        }
    }

    /// Which of a value's scalars one of its members or elements has.
    pub(super) fn part(&self, whole: &TypeInner, index: usize) -> Range<usize> {
        let count = |member: &naga::StructMember| self.scalar_count(self.inner(member.ty));
        let (start, count) = match whole {
            TypeInner::Struct { members, .. } => {
                (members[..index].iter().map(count).sum(), count(&members[index]))
            }
            _ => {
                let count = self.sequence(whole).map_or(1, |it| self.scalar_count(&it.element));
                (index * count, count)
            }
        };
        start..start + count
    }

    pub(super) fn member(&mut self, pointer: Pointer, whole: &TypeInner, index: u32) -> Pointer {
        let step = match (&pointer.root, whole, self.sequence(whole)) {
            (Root::Registers(_), ..) => self.part(whole, index as usize).start as u32,
            (_, TypeInner::Struct { members, .. }, _) => members[index as usize].offset,
            (_, _, Some(Sequence { stride, length: Some(_), .. })) => index * stride,
            _ => {
                let index = self.bits(index.into());
                return self.element(pointer, whole, (index, Scalar::U32));
            }
        };
        Pointer { start: pointer.start + step, ..pointer }
    }

    pub(super) fn element(
        &mut self,
        pointer: Pointer,
        whole: &TypeInner,
        (mut index, scalar): (Register, Scalar),
    ) -> Pointer {
        let is_signed = scalar.kind == ScalarKind::Sint;
        if is_signed && scalar.width < 4 {
            index = self.compute(Function::Convert(Scalar::I32), scalar, &[index]);
        }
        let stride = match (&pointer.root, self.sequence(whole)) {
            (Root::Variable(_), Some(sequence)) => sequence.stride,
            _ => self.part(whole, 0).len() as u32,
        };
        let (base, length) = (self.offset_of(&pointer), self.length(&pointer, whole));
        let to = self.fresh(1);
        self.push(Op::Index { to, base, index, length, stride, is_signed });
        Pointer { offset: Some(to), ..pointer }
    }

    pub(super) fn length(&mut self, pointer: &Pointer, whole: &TypeInner) -> Register {
        if let TypeInner::Array { size: naga::ArraySize::Pending(length), .. } = whole {
            return self.overrides[length.index()].clone().unwrap_or_else(|_| self.bits(0));
        }
        match (&pointer.root, self.sequence(whole)) {
            (&Root::Variable(variable), Some(Sequence { stride, length: None, .. })) => {
                self.table(vec![Constant::Length { variable, start: pointer.start, stride }])
            }
            (_, sequence) => self.bits(sequence.and_then(|it| it.length).unwrap_or(1).into()),
        }
    }

    /// A pointer to a value, so that it can be indexed.
    pub(super) fn spill(&mut self, value: &[Register], name: &str) -> Pointer {
        let first = if value.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
            value[0]
        } else if value.iter().all(|register| *register < 0) {
            let constant = |register: &Register| self.program.constants[!register as usize];
            self.table(value.iter().map(constant).collect())
        } else {
            let first = self.fresh(value.len());
            self.assign(first, value);
            first
        };
        self.pointer_to(Root::Registers(first..first + value.len() as Register), name)
    }

    pub(super) fn load(
        &mut self,
        pointer: &Pointer,
        ty: &TypeInner,
        span: Span,
    ) -> Result<Scalars> {
        let count = self.fitting_count(ty)?;
        let (first, end) = (self.fresh(count), self.free);
        if let (Root::Registers(block), None) = (&pointer.root, pointer.offset) {
            let start = block.start + pointer.start as Register;
            self.push(Op::Copy { to: first, from: start..start + count as Register });
        } else {
            for (to, target) in (first..).zip(self.targets(pointer, ty, span)) {
                self.push(match target {
                    Target::Registers(element) => Op::Gather { to, element },
                    Target::Memory(access) => Op::Load { to, access },
                });
            }
        }
        Ok((first..end).collect())
    }

    pub(super) fn store(&mut self, pointer: &Pointer, ty: &TypeInner, value: &[Register]) {
        if let (Root::Registers(block), None) = (&pointer.root, pointer.offset) {
            return self.assign(block.start + pointer.start as Register, value);
        }
        for (&from, target) in value.iter().zip(self.targets(pointer, ty, self.span)) {
            self.push(match target {
                Target::Registers(element) => Op::Scatter { from, element },
                Target::Memory(access) => Op::Store { from, access },
            });
        }
    }

    /// The old value, and for a compare-exchange whether it was replaced.
    pub(super) fn atomic(
        &mut self,
        pointer: &Pointer,
        function: AtomicFunction,
        (from, scalar): (Register, Scalar),
        expected: Option<Register>,
    ) -> Result<Scalars> {
        let combine = |function| Update::Combine(Arithmetic::new(function, scalar));
        let update = match (function, expected) {
            (_, Some(expected)) => Update::ExchangeIf { expected },
            (AtomicFunction::Exchange { .. }, _) => Update::Exchange,
            (AtomicFunction::Add, _) => combine(Function::Add),
            (AtomicFunction::Subtract, _) => combine(Function::Subtract),
            (AtomicFunction::And, _) => combine(Function::And),
            (AtomicFunction::ExclusiveOr, _) => combine(Function::Xor),
            (AtomicFunction::InclusiveOr, _) => combine(Function::Or),
            (AtomicFunction::Min, _) => combine(Function::Min),
            (AtomicFunction::Max, _) => combine(Function::Max),
        };
        let target = self.targets(pointer, &TypeInner::Atomic(scalar), self.span).pop();
        let Some(Target::Memory(access)) = target else {
            return Err("an atomic that invocations do not share".into());
        };
        let to = self.fresh(1);
        self.push(Op::Atomic { to, from, update, access });
        let was_equal = expected.map(|it| self.compute(Function::Equal, Scalar::U64, &[to, it]));
        Ok([to].into_iter().chain(was_equal).collect())
    }

    fn offset_of(&mut self, pointer: &Pointer) -> Register {
        pointer.offset.unwrap_or_else(|| self.bits(0))
    }

    fn targets(&mut self, pointer: &Pointer, ty: &TypeInner, span: Span) -> Vec<Target> {
        let is_atomic = matches!(ty, TypeInner::Atomic(_));
        self.program.has_atomics |= is_atomic;
        let site: SiteId = self.site(span, &pointer.name, is_atomic);
        let offset = self.offset_of(pointer);
        match &pointer.root {
            Root::Registers(block) => (block.start + pointer.start as Register..)
                .take(self.scalar_count(ty))
                .map(|start| {
                    Target::Registers(Element { block: block.clone(), start, offset, site })
                })
                .collect(),
            &Root::Variable(variable) => (self.scalars_in_memory(ty, pointer.start).into_iter())
                .map(|(start, width)| {
                    Target::Memory(Access { variable, start, offset, width, is_atomic, site })
                })
                .collect(),
        }
    }
}

/// Where one scalar is.
enum Target {
    Registers(Element),
    Memory(Access),
}
