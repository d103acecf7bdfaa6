//! Statements, and the branches and jumps that control flow becomes.

use std::mem::{replace, take};

use naga::{
    AtomicFunction, Barrier, Block, Expression, Handle, Scalar, Statement, SwitchCase, SwitchValue,
};

use super::arithmetic::Function;
use super::program::{Op, Register};
use super::{Frame, Lowering, Result, Value};

impl<'a> Lowering<'a> {
    /// Its values go out of scope with it.
    pub(super) fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Result<()> {
        let free = self.free;
        self.statements(frame, block)?;
        self.free = free;
        Ok(())
    }

    fn statements(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Result<()> {
        let outer = self.span;
        for (statement, span) in block.span_iter() {
            self.span = if span.is_defined() { *span } else { outer };
            let first = self.program.ops.len();
            self.statement(frame, statement)?;
            self.check_size()?;
            let counts =
                !matches!(statement, Statement::Block(_)) && first < self.program.ops.len();
            if let Some(text) = span.to_range().filter(|_| counts) {
                self.statements.entry((text.start, text.end)).or_default().push(first);
            }
        }
        self.span = outer;
        Ok(())
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement) -> Result<()> {
        let mut outcome = None;
        match *statement {
            Statement::Emit(ref range) => {
                for expression in range.clone() {
                    let value = self.expression(frame, expression)?;
                    frame.values.insert(expression, value);
                    self.check_size()?;
                }
            }
            Statement::Block(ref block) => self.block(frame, block)?,
            Statement::If { condition, ref accept, ref reject } => {
                let condition = self.scalars(frame, condition)?[0];
                let mut past = self.branch(condition);
                self.block(frame, accept)?;
                if !reject.is_empty() {
                    let to_reject = replace(&mut past, self.push(Op::Jump(0)));
                    self.land([to_reject]);
                    self.block(frame, reject)?;
                }
                self.land([past]);
            }
            Statement::Switch { selector, ref cases } => self.switch(frame, selector, cases)?,
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.repetition(frame, [body, continuing], break_if)?;
            }
            Statement::Break => frame.breaks.push(self.push(Op::Jump(0))),
            Statement::Continue => frame.continues.push(self.push(Op::Jump(0))),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.scalars(frame, value)?;
                    self.assign(frame.result, &value);
                }
                frame.returns.push(self.push(Op::Jump(0)));
            }
            Statement::ControlBarrier(Barrier::SUB_GROUP) => self.program.has_subgroups = true,
            Statement::ControlBarrier(orders) => self.barrier(orders),
            Statement::Store { pointer, value } => {
                let (ty, value) =
                    (self.pointee(self.type_of(frame, pointer)), self.scalars(frame, value)?);
                let pointer = self.pointer(frame, pointer)?;
                self.store(&pointer, &ty, &value);
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let expected = match fun {
                    AtomicFunction::Exchange { compare: Some(it) } => {
                        Some(self.scalars(frame, it)?[0])
                    }
                    _ => None,
                };
                let value = (self.scalars(frame, value)?[0], self.scalar_of(frame, value));
                let pointer = self.pointer(frame, pointer)?;
                outcome = result.zip(Some(self.atomic(&pointer, fun, value, expected)?));
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let (ty, pointer) =
                    (self.pointee(self.type_of(frame, pointer)), self.pointer(frame, pointer)?);
                self.barrier(Barrier::WORK_GROUP);
                outcome = Some((result, self.load(&pointer, &ty, self.span)?));
                self.barrier(Barrier::WORK_GROUP);
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|argument| self.value(frame, *argument));
                let arguments = arguments.collect::<Result<_>>()?;
                let (callee, info) = (&self.module.functions[function], &self.info[function]);
                outcome = result.zip(Some(self.inline(callee, info, arguments)?));
            }
            Statement::SubgroupBallot { result, predicate } => {
                outcome = Some((result, self.ballot(frame, predicate)?));
            }
            Statement::SubgroupGather { mode, argument, result } => {
                outcome = Some((result, self.gather(frame, mode, argument)?));
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                outcome = Some((result, self.collective(frame, op, collective_op, argument)?));
            }
            Statement::DebugPrintf { .. } => {}
            Statement::Kill | Statement::ImageStore { .. } | Statement::ImageAtomic { .. } => {
                return Err("textures or rendering".into());
            }
            Statement::RayQuery { .. }
            | Statement::RayPipelineFunction(_)
            | Statement::HitObject { .. } => return Err("ray tracing".into()),
            Statement::CooperativeStore { .. } => return Err("cooperative matrices".into()),
            Statement::MemoryBarrier(_) | Statement::SubgroupBallotFindBit { .. } => {
                return Err("statements that WGSL does not have".into());
            }
        }
        frame.values.extend(outcome.map(|(result, value)| (result, Value::Scalars(value))));
        Ok(())
    }

    /// Its target is for [`Self::land`] to set.
    fn branch(&mut self, condition: Register) -> usize {
        let site = self.site(self.span, "", false);
        self.push(Op::Branch { condition, otherwise: 0, site })
    }

    fn barrier(&mut self, orders: Barrier) {
        let site = self.site(self.span, "", false);
        self.push(Op::Barrier { orders, site });
    }

    fn switch(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Handle<Expression>,
        cases: &'a [SwitchCase],
    ) -> Result<()> {
        let selector = self.scalars(frame, selector)?[0];
        let mut entrance = |case: &SwitchCase| {
            let value = match case.value {
                SwitchValue::I32(value) => self.bits((value as u32).into()),
                SwitchValue::U32(value) => self.bits(value.into()),
                SwitchValue::Default => return None,
            };
            let differs = self.compute(Function::NotEqual, Scalar::U32, &[selector, value]);
            Some(self.branch(differs))
        };
        let entrances: Vec<_> = cases.iter().map(&mut entrance).collect();
        let (to_default, outer) = (self.push(Op::Jump(0)), take(&mut frame.breaks));
        for (case, entrance) in cases.iter().zip(entrances) {
            self.land([entrance.unwrap_or(to_default)]);
            self.block(frame, &case.body)?;
            if !case.fall_through {
                frame.breaks.push(self.push(Op::Jump(0)));
            }
        }
        self.land(replace(&mut frame.breaks, outer));
        Ok(())
    }

    fn repetition(
        &mut self,
        frame: &mut Frame<'a>,
        [body, continuing]: [&'a Block; 2],
        break_if: Option<Handle<Expression>>,
    ) -> Result<()> {
        let (breaks, continues) = (take(&mut frame.breaks), take(&mut frame.continues));
        let laps = self.fresh(1);
        let start = self.push(Op::EnterLoop { laps }) + 1;
        // The continuing block can use the body's values, so they share a scope.
        self.statements(frame, body)?;
        self.land(replace(&mut frame.continues, continues));
        self.statements(frame, continuing)?;
        if let Some(condition) = break_if {
            let (condition, one) = (self.scalars(frame, condition)?[0], self.bits(1));
            let goes_on = self.compute(Function::Xor, Scalar::BOOL, &[condition, one]);
            frame.breaks.push(self.branch(goes_on));
        }
        let site = self.site(self.span, "", false);
        self.push(Op::Repeat { start, laps, site });
        self.land(replace(&mut frame.breaks, breaks));
        self.free = laps;
        Ok(())
    }
}
