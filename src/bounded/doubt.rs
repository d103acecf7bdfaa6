//! A branch that rounding could send either way. Whatever either way changes is in doubt afterwards.

use std::mem::swap;
use std::ops::Range;

use naga::MathFunction as Math;

use super::machine::Machine;
use super::number::Bounded;
use crate::lowering::arithmetic::Function;
use crate::lowering::program::Op;

/// Each doubles the work.
const MOST_NESTED_DOUBTS: u32 = 8;

/// The fewest operations around a branch that control can leave only at their end.
fn region(ops: &[Op], branch: usize) -> Range<usize> {
    let mut region = branch..branch + 1;
    loop {
        let grown = ops[region.clone()].iter().fold(region.clone(), |region, op| match *op {
            Op::Jump(target) | Op::Branch { otherwise: target, .. } => {
                region.start..region.end.max(target)
            }
            Op::Repeat { start, .. } => region.start.min(start)..region.end,
            _ => region,
        });
        if grown == region {
            return region;
        }
        region = grown;
    }
}

fn variable_written_by(op: &Op) -> Option<usize> {
    match op {
        Op::Store { access, .. } | Op::Atomic { access, .. } => Some(access.variable),
        _ => None,
    }
}

fn cause_of_doubt(function: Function) -> String {
    match function {
        Function::Add | Function::Subtract | Function::Multiply => "a result may overflow".into(),
        Function::Divide => "a divisor may be zero, or an operand or the quotient overflow".into(),
        Function::Math(Math::Sin | Math::Cos | Math::Tan) => {
            "WGSL states no accuracy for an angle past π".into()
        }
        Function::Math(
            Math::Sign
            | Math::Ceil
            | Math::Floor
            | Math::Round
            | Math::Trunc
            | Math::Fract
            | Math::Step,
        ) => "a value is within rounding of a step".into(),
        Function::Math(other) => {
            format!("`{other:?}` may overflow, or its argument be outside its domain")
                .to_lowercase()
        }
        _ => "a value may overflow, or is within rounding of a threshold".into(),
    }
}

impl Machine<'_> {
    /// Where doubt first arose, as `file:line`, and why.
    pub fn origin_of_doubt(&self) -> Option<String> {
        let (at, program) = (self.first_doubt?, &self.code.program);
        let Op::Compute { arithmetic, .. } = program.ops[at] else { return None };
        let starts = program.statements.iter();
        let starts =
            starts.flat_map(|(place, firsts)| firsts.iter().map(move |first| (first, place)));
        let (_, place) = starts.filter(|(first, _)| **first <= at).max()?;
        Some(format!("{}:{}: {}", place.file, place.line, cause_of_doubt(arithmetic.function)))
    }

    /// Returns the operation at which its ways meet again.
    #[cold]
    pub fn pass_branch_in_doubt(&mut self, branch: usize) -> usize {
        let ops = &self.code.program.ops;
        let region = region(ops, branch);
        let mut written = ops[region.clone()].iter().filter_map(variable_written_by).peekable();
        if written.peek().is_some() && !self.explore(branch, region.end) {
            written.for_each(|variable| self.memories[variable].lose());
        }
        for register in ops[region.clone()].iter().flat_map(Op::writes) {
            self.set(register, Bounded::DOUBT);
        }
        region.end
    }

    /// Goes both ways, only to mark the elements that either writes. False if one did not come to `end`.
    fn explore(&mut self, branch: usize, end: usize) -> bool {
        let Op::Branch { otherwise, .. } = self.code.program.ops[branch] else { return false };
        if self.doubts == MOST_NESTED_DOUBTS {
            return false;
        }
        let before = self.registers[..self.code.program.registers].to_vec();
        self.change_budgets();
        self.doubts += 1;
        let came_to_the_end = [branch + 1, otherwise].into_iter().all(|way| {
            let Some(left) = self.laps_left.checked_sub(1) else { return false };
            self.laps_left = left;
            let outcome = self.run(way, end);
            self.registers[..before.len()].copy_from_slice(&before);
            outcome.is_ok()
        });
        self.doubts -= 1;
        self.change_budgets();
        came_to_the_end
    }

    /// Exploring has laps of its own, so that it never makes a sound reference look endless.
    fn change_budgets(&mut self) {
        if self.doubts == 0 {
            swap(&mut self.laps_left, &mut self.exploring_laps_left);
        }
    }
}
