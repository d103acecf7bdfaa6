//! An entry point, lowered to a flat list of operations on scalars.
//!
//! Calls are inlined, and vectors, matrices and structs are taken apart. A register holds one scalar's
//! bits for each invocation. Code is laid out in source order, so of the invocations that have gone
//! separate ways, those at the earliest operation run first, and all meet again where their paths do.

use std::collections::BTreeMap;
use std::ops::Range;

use naga::{AddressSpace, BuiltIn, CollectiveOperation, Handle, Scalar, Span, Type, UniqueArena};

use super::arithmetic::Arithmetic;
use crate::source_map::{Place, SourceMap};

/// The negative ones keep their values for a whole dispatch.
pub(crate) type Register = i32;

#[derive(Debug)]
pub(crate) struct Program {
    pub source: SourceMap,
    pub types: UniqueArena<Type>,
    pub workgroup_size: [u32; 3],
    pub ops: Vec<Op>,
    /// How many there are from 0 up.
    pub registers: usize,
    /// For the registers from -1 down.
    pub constants: Vec<Constant>,
    /// Each with the first of its registers.
    pub built_ins: Vec<(BuiltIn, Register)>,
    pub variables: Vec<Variable>,
    pub sites: Vec<Site>,
    /// The first operation of each statement, once for every call that was inlined.
    pub statements: BTreeMap<Place, Vec<usize>>,
    pub has_atomics: bool,
    pub has_subgroups: bool,
    pub zeroes_workgroup_memory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    /// An integer, a truth, or a zero of any type.
    Bits(u64),
    /// A float's bits.
    Real(u64, Scalar),
    /// The value of one of the overrides that were left open, by its place among them.
    Override(usize),
    /// Of the array that starts at this byte of a variable, and fills the rest of its binding.
    Length { variable: usize, start: u32, stride: u32 },
}

/// One that invocations share. Function and private variables are registers.
#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub space: AddressSpace,
    pub binding: Option<naga::ResourceBinding>,
    pub ty: Handle<Type>,
    pub bytes: usize,
    /// The size of its smallest scalar, which is what counts as one location.
    pub grain: usize,
    pub is_written: bool,
}

/// Something in the source that a hazard can point to.
#[derive(Debug)]
pub(crate) struct Site {
    pub span: Span,
    /// The variable that it accesses, if it does.
    pub name: String,
    pub is_atomic: bool,
}

/// An index into [`Program::sites`].
pub(crate) type SiteId = u32;

pub(crate) const MOST_SITES: usize = 1 << 17;

/// One scalar of a [`Variable`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub variable: usize,
    /// In bytes. The value of `offset` is added to it.
    pub start: u32,
    pub offset: Register,
    pub width: u8,
    pub is_atomic: bool,
    pub site: SiteId,
}

impl Access {
    /// Within the variable.
    pub fn byte(&self, offset: u64) -> usize {
        self.start as usize + offset as usize
    }
}

/// The register that is `offset` places after `start`, in the block of one variable or value.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub block: Range<Register>,
    pub start: Register,
    pub offset: Register,
    pub site: SiteId,
}

/// An operation that fills a fresh register may fill it for idle invocations too, which is quicker
/// than picking out the active ones. `Assign` and `Scatter` change variables, so they do not.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    Compute {
        to: Register,
        from: [Register; 3],
        arithmetic: Arithmetic,
    },
    Select {
        to: Register,
        condition: Register,
        accept: Register,
        reject: Register,
    },
    Copy {
        to: Register,
        from: Range<Register>,
    },
    /// A `step` of 0 gives all of `to` one value.
    Assign {
        to: Range<Register>,
        from: Register,
        step: Register,
    },
    /// `base + index * stride`, or a mark that `index` is not less than `length`.
    Index {
        to: Register,
        base: Register,
        index: Register,
        length: Register,
        stride: u32,
        is_signed: bool,
    },
    Gather {
        to: Register,
        element: Element,
    },
    Scatter {
        from: Register,
        element: Element,
    },
    Load {
        to: Register,
        access: Access,
    },
    Store {
        from: Register,
        access: Access,
    },
    /// `to` gets the old value.
    Atomic {
        to: Register,
        from: Register,
        update: Update,
        access: Access,
    },
    Subgroup {
        to: Register,
        from: Register,
        exchange: Exchange,
    },
    /// The invocations whose condition is false go to `otherwise`.
    Branch {
        condition: Register,
        otherwise: usize,
        site: SiteId,
    },
    Jump(usize),
    /// `laps` counts the iterations. The registers after it are the loop's own.
    EnterLoop {
        laps: Register,
    },
    Repeat {
        start: usize,
        laps: Register,
        site: SiteId,
    },
    Barrier {
        orders: naga::Barrier,
        site: SiteId,
    },
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    Combine(Arithmetic),
    Exchange,
    ExchangeIf { expected: Register },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Exchange {
    /// Fills four registers.
    Ballot,
    Fold {
        arithmetic: Arithmetic,
        identity: u64,
        shape: CollectiveOperation,
    },
    First,
    /// Each invocation reads the one that `lane` gives, from its own id and its `argument`. It gets
    /// `indeterminate` from one that is idle or does not exist.
    Read {
        lane: fn(u32, u32) -> u32,
        argument: Register,
        indeterminate: u64,
    },
}

impl Op {
    /// The registers that it fills or changes.
    pub fn writes(&self) -> Range<Register> {
        match self {
            Self::Assign { to, .. } => to.clone(),
            Self::Scatter { element, .. } => element.block.clone(),
            Self::Copy { to, from } => *to..to + from.len() as Register,
            Self::Subgroup { to, exchange: Exchange::Ballot, .. } => *to..to + 4,
            Self::Compute { to, .. }
            | Self::Select { to, .. }
            | Self::Index { to, .. }
            | Self::Gather { to, .. }
            | Self::Load { to, .. }
            | Self::Atomic { to, .. }
            | Self::Subgroup { to, .. } => *to..to + 1,
            Self::Store { .. }
            | Self::Branch { .. }
            | Self::Jump(_)
            | Self::EnterLoop { .. }
            | Self::Repeat { .. }
            | Self::Barrier { .. }
            | Self::End => 0..0,
        }
    }

    pub fn reads(&self) -> Vec<Register> {
        match self.clone() {
            Self::Compute { from, .. } => from.into(),
            Self::Select { condition, accept, reject, .. } => vec![condition, accept, reject],
            Self::Copy { from, .. } => from.collect(),
            Self::Assign { to, from, step } => {
                (0..).zip(to).map(|(n, _)| from + n * step).collect()
            }
            Self::Index { base, index, .. } => vec![base, index],
            Self::Gather { element, .. } => element.block.chain([element.offset]).collect(),
            Self::Scatter { from, element } => vec![from, element.offset],
            Self::Load { access, .. } => vec![access.offset],
            Self::Atomic { from, update: Update::ExchangeIf { expected }, access, .. } => {
                vec![from, expected, access.offset]
            }
            Self::Store { from, access } | Self::Atomic { from, access, .. } => {
                vec![from, access.offset]
            }
            Self::Subgroup { from, exchange: Exchange::Read { argument, .. }, .. } => {
                vec![from, argument]
            }
            Self::Subgroup { from, .. } => vec![from],
            Self::Branch { condition, .. } => vec![condition],
            Self::Jump(_)
            | Self::EnterLoop { .. }
            | Self::Repeat { .. }
            | Self::Barrier { .. }
            | Self::End => Vec::new(),
        }
    }
}
