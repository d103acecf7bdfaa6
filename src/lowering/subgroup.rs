//! Operations that exchange values within a subgroup.

use naga::{CollectiveOperation, Expression, GatherMode, Handle, SubgroupOperation};

use super::arithmetic::{Arithmetic, Function, all_bits, rounded};
use super::program::{Exchange, Op, Register};
use super::{Frame, Lowering, Result, Scalars};

impl<'a> Lowering<'a> {
    fn exchange(&mut self, value: &[Register], exchange: Exchange) -> Scalars {
        self.program.has_subgroups = true;
        let each = |&from| {
            let op = Op::Subgroup { to: self.free, from, exchange };
            let filled = op.writes();
            self.fresh(filled.len());
            self.push(op);
            filled
        };
        value.iter().flat_map(each).collect()
    }

    pub(super) fn ballot(
        &mut self,
        frame: &mut Frame<'a>,
        predicate: Option<Handle<Expression>>,
    ) -> Result<Scalars> {
        let votes = match predicate {
            Some(predicate) => self.scalars(frame, predicate)?,
            None => vec![self.bits(1)],
        };
        Ok(self.exchange(&votes, Exchange::Ballot))
    }

    pub(super) fn gather(
        &mut self,
        frame: &mut Frame<'a>,
        mode: GatherMode,
        value: Handle<Expression>,
    ) -> Result<Scalars> {
        // WGSL leaves it open, so it is a value that spoils a result: a NaN, or a large integer.
        let indeterminate = all_bits(self.scalar_of(frame, value)) >> 1;
        let value = self.scalars(frame, value)?;
        let (lane, argument): (fn(u32, u32) -> u32, _) = match mode {
            GatherMode::BroadcastFirst => return Ok(self.exchange(&value, Exchange::First)),
            GatherMode::QuadSwap(direction) => {
                let argument = self.bits(direction as u64 + 1);
                let exchange =
                    Exchange::Read { lane: |own, mask| own ^ mask, argument, indeterminate };
                return Ok(self.exchange(&value, exchange));
            }
            GatherMode::Broadcast(id) | GatherMode::Shuffle(id) => (|_, id| id, id),
            GatherMode::ShuffleDown(delta) => (u32::saturating_add, delta),
            GatherMode::ShuffleUp(delta) => {
                (|own, it| own.checked_sub(it).unwrap_or(u32::MAX), delta)
            }
            GatherMode::ShuffleXor(mask) => (|own, mask| own ^ mask, mask),
            GatherMode::QuadBroadcast(id) => (|own, id| (own & !3) | (id & 3), id),
        };
        let argument = self.scalars(frame, argument)?[0];
        Ok(self.exchange(&value, Exchange::Read { lane, argument, indeterminate }))
    }

    pub(super) fn collective(
        &mut self,
        frame: &mut Frame<'a>,
        operation: SubgroupOperation,
        shape: CollectiveOperation,
        value: Handle<Expression>,
    ) -> Result<Scalars> {
        let (scalar, value) = (self.scalar_of(frame, value), self.scalars(frame, value)?);
        let function = match operation {
            SubgroupOperation::Add => Function::Add,
            SubgroupOperation::Mul => Function::Multiply,
            SubgroupOperation::Min => Function::Min,
            SubgroupOperation::Max => Function::Max,
            SubgroupOperation::All | SubgroupOperation::And => Function::And,
            SubgroupOperation::Any | SubgroupOperation::Or => Function::Or,
            SubgroupOperation::Xor => Function::Xor,
        };
        // Only sums and products have exclusive scans, which start from it.
        let identity = match (operation, scalar.kind) {
            (SubgroupOperation::Mul, naga::ScalarKind::Float) => rounded(1.0, scalar),
            (SubgroupOperation::Mul, _) => 1,
            _ => 0,
        };
        let arithmetic = Arithmetic::new(function, scalar);
        Ok(self.exchange(&value, Exchange::Fold { arithmetic, identity, shape }))
    }
}
