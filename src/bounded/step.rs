//! The operations that references spend their time in, in a form that is quick to run.

use naga::Scalar;

use crate::lowering::arithmetic::Function;
use crate::lowering::program::{Op, Register};

/// A register's place. The constants, whose registers are negative, wrap round to the end.
pub(super) type Slot = u16;

pub(super) fn slot(register: Register) -> usize {
    usize::from(register as Slot)
}

/// Where there are three slots, the first is for the result.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Move([Slot; 2]),
    AddWords([Slot; 3]),
    SubtractWords([Slot; 3]),
    MultiplyWords([Slot; 3]),
    LessWords([Slot; 3]),
    Add([Slot; 3]),
    Subtract([Slot; 3]),
    Multiply([Slot; 3]),
    Max([Slot; 3]),
    Index {
        to: Slot,
        base: Slot,
        index: Slot,
        length: Slot,
        stride: u32,
    },
    Load {
        to: Slot,
        offset: Slot,
        variable: u16,
        start: u32,
    },
    Branch {
        condition: Slot,
        then: u32,
        otherwise: u32,
    },
    Jump(u32),
    Repeat {
        laps: Slot,
        start: u32,
    },
    /// Its [`Op`] says what to do.
    Other,
}

/// One for each operation, so that both have the same numbers.
pub(super) fn steps(ops: &[Op]) -> Vec<Step> {
    let past_jumps = |mut next: usize| {
        while let Op::Jump(target) = ops[next] {
            next = target;
        }
        next as u32
    };
    let step = |(at, op): (usize, &Op)| match *op {
        Op::Copy { to, ref from } if from.len() == 1 => {
            Step::Move([to as Slot, from.start as Slot])
        }
        Op::Assign { ref to, from, .. } if to.len() == 1 => {
            Step::Move([to.start as Slot, from as Slot])
        }
        Op::Compute { to, from: [a, b, _], arithmetic } => {
            let slots = [to, a, b].map(|register| register as Slot);
            match (arithmetic.scalar, arithmetic.function) {
                (Scalar::U32 | Scalar::I32, Function::Add) => Step::AddWords(slots),
                (Scalar::U32 | Scalar::I32, Function::Subtract) => Step::SubtractWords(slots),
                (Scalar::U32 | Scalar::I32, Function::Multiply) => Step::MultiplyWords(slots),
                (Scalar::U32, Function::Less) => Step::LessWords(slots),
                (Scalar::F32, Function::Add) => Step::Add(slots),
                (Scalar::F32, Function::Subtract) => Step::Subtract(slots),
                (Scalar::F32, Function::Multiply) => Step::Multiply(slots),
                (Scalar::F32, Function::Max) => Step::Max(slots),
                _ => Step::Other,
            }
        }
        Op::Index { to, base, index, length, stride, .. } => {
            let [to, base, index, length] = [to, base, index, length].map(|one| one as Slot);
            Step::Index { to, base, index, length, stride }
        }
        Op::Load { to, access } => {
            u16::try_from(access.variable).map_or(Step::Other, |variable| Step::Load {
                to: to as Slot,
                offset: access.offset as Slot,
                variable,
                start: access.start,
            })
        }
        Op::Branch { condition, otherwise, .. } => {
            let [then, otherwise] = [at + 1, otherwise].map(past_jumps);
            Step::Branch { condition: condition as Slot, then, otherwise }
        }
        Op::Jump(target) => Step::Jump(past_jumps(target)),
        Op::Repeat { start, laps, .. } => Step::Repeat { laps: laps as Slot, start: start as u32 },
        _ => Step::Other,
    };
    ops.iter().enumerate().map(step).collect()
}
