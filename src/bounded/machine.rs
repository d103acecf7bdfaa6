//! Runs a reference's one invocation.

use naga::{AddressSpace, BuiltIn};

use super::memory::{MOST_SCRATCH, Memory};
use super::number::{Bounded, Reals};
use super::step::{Slot, Step, slot};
use super::{Fault, Interpreter, Run};
use crate::lowering::arithmetic::real;
use crate::lowering::program::{Access, Constant, Element, Op, Register, SiteId, Update};

/// An offset with this bit is of an index that is out of bounds. The rest of it says which operation's.
const OUT_OF_BOUNDS: u64 = 1 << 63;

type Registers = [Bounded; 1 << Slot::BITS];

pub(super) struct Machine<'a> {
    pub code: &'a Interpreter,
    pub registers: Box<Registers>,
    pub memories: Vec<Memory<'a>>,
    pub reals: Reals,
    pub laps_left: u64,
    /// How many branches in doubt are being explored, one inside another.
    pub doubts: u32,
    pub exploring_laps_left: u64,
    /// The first operation whose result was in doubt.
    pub first_doubt: Option<usize>,
}

/// Why a run stopped early.
pub(super) enum Stop {
    Fault(Fault),
    /// At this operation.
    OutOfLaps(usize),
}

impl<'a> Machine<'a> {
    pub fn new(code: &'a Interpreter, run: &Run<'a>) -> Self {
        let program = &code.program;
        let memories = program.variables.iter();
        let memories: Vec<_> =
            memories.map(|one| Memory::new(run.binding(one), one.grain)).collect();
        let registers = vec![Bounded::default(); 1 << Slot::BITS].into_boxed_slice();
        let mut registers: Box<Registers> = registers.try_into().expect("it has that length");
        for (index, constant) in (0..).zip(&program.constants) {
            registers[slot(!index)] = match *constant {
                Constant::Bits(bits) => Bounded::integer(bits, 0.0),
                Constant::Real(bits, scalar) => Bounded::real(real(bits, scalar), 0.0),
                Constant::Override(place) => code.value_of_override(place, run),
                Constant::Length { variable, start, stride } => {
                    let bytes = memories[variable].bytes().saturating_sub(start.into());
                    Bounded::integer(bytes / u64::from(stride), 0.0)
                }
            };
        }
        for &(built_in, first) in &program.built_ins {
            if matches!(built_in, BuiltIn::NumWorkGroups | BuiltIn::WorkGroupSize) {
                registers[slot(first)..][..3].fill(Bounded::integer(1, 0.0));
            }
        }
        let reals = Reals { format: run.format, most_terms: run.most_terms() };
        let (laps_left, exploring_laps_left) = (run.most_laps, run.most_laps / 4);
        Self {
            code,
            registers,
            memories,
            reals,
            laps_left,
            doubts: 0,
            exploring_laps_left,
            first_doubt: None,
        }
    }

    /// Runs from the operation `next` until it comes to `end`, or to one after that.
    pub fn run(&mut self, mut next: usize, end: usize) -> Result<(), Stop> {
        let (steps, reals) = (&self.code.steps[..end], self.reals);
        while let Some(step) = steps.get(next) {
            let (at, registers) = (next, &mut *self.registers);
            next += 1;
            macro_rules! at {
                ($slot:expr) => {
                    registers[usize::from($slot)]
                };
            }
            let mut words = |[to, a, b]: [Slot; 3], function: fn(u32, u32) -> u32| {
                let bits = function(at!(a).bits as u32, at!(b).bits as u32);
                at!(to) = Bounded::integer(bits.into(), at!(a).error + at!(b).error);
            };
            match *step {
                Step::Move([to, from]) => at!(to) = at!(from),
                Step::AddWords(slots) => words(slots, u32::wrapping_add),
                Step::SubtractWords(slots) => words(slots, u32::wrapping_sub),
                Step::MultiplyWords(slots) => words(slots, u32::wrapping_mul),
                Step::LessWords(slots) => words(slots, |a, b| (a < b).into()),
                Step::Add([to, a, b]) => at!(to) = reals.add(at!(a), at!(b)),
                Step::Subtract([to, a, b]) => at!(to) = reals.subtract(at!(a), at!(b)),
                Step::Multiply([to, a, b]) => {
                    at!(to) = reals.multiply(at!(a), at!(b));
                    if !at!(to).error.is_finite() {
                        self.first_doubt.get_or_insert(at);
                    }
                }
                Step::Max([to, a, b]) => at!(to) = reals.max(at!(a), at!(b)),
                Step::Index { to, base, index, length, stride } => {
                    let (start, place) = (at!(base).bits, at!(index).bits);
                    let offset = match (start & OUT_OF_BOUNDS, place < at!(length).bits) {
                        (0, true) => start + place * u64::from(stride),
                        (0, false) => OUT_OF_BOUNDS | (at as u64) << 32 | u64::from(place as u32),
                        _ => start,
                    };
                    at!(to) = Bounded::integer(offset, at!(base).error + at!(index).error);
                }
                Step::Load { to, offset, variable, start } => {
                    let byte = at!(offset).bits + u64::from(start);
                    let is_sound = at!(offset).error == 0.0 && byte & OUT_OF_BOUNDS == 0;
                    let memory = &self.memories[usize::from(variable)];
                    match is_sound.then(|| memory.load(byte as usize)).flatten() {
                        Some(value) => at!(to) = value,
                        None => self.perform(at)?,
                    }
                }
                Step::Branch { condition, then, otherwise } => {
                    next = match (at!(condition).error == 0.0, at!(condition).bits) {
                        (true, 0) => otherwise as usize,
                        (true, _) => then as usize,
                        (false, _) => self.pass_branch_in_doubt(at),
                    }
                }
                Step::Jump(target) => next = target as usize,
                Step::Repeat { laps, start } => {
                    self.laps_left = self.laps_left.checked_sub(1).ok_or(Stop::OutOfLaps(at))?;
                    (at!(laps).bits, next) = (at!(laps).bits + 1, start as usize);
                }
                Step::Other => self.perform(at)?,
            }
        }
        Ok(())
    }

    pub fn get(&self, register: Register) -> Bounded {
        self.registers[slot(register)]
    }

    pub fn set(&mut self, register: Register, value: Bounded) {
        self.registers[slot(register)] = value;
    }

    #[inline(never)]
    fn perform(&mut self, at: usize) -> Result<(), Stop> {
        match &self.code.program.ops[at] {
            Op::Compute { to, from, arithmetic } => {
                let result = self.reals.compute(arithmetic, from.map(|one| self.get(one)));
                self.first_doubt = self.first_doubt.or((!result.error.is_finite()).then_some(at));
                self.set(*to, result);
            }
            &Op::Select { to, condition, accept, reject } => {
                let condition = self.get(condition);
                let chosen = self.get(if condition.bits == 0 { reject } else { accept });
                self.set(to, if condition.error == 0.0 { chosen } else { Bounded::DOUBT });
            }
            Op::Copy { to, from } => {
                (*to..).zip(from.clone()).for_each(|(to, from)| self.set(to, self.get(from)));
            }
            Op::Assign { to, from, step } => {
                (0..).zip(to.clone()).for_each(|(n, to)| self.set(to, self.get(from + n * step)));
            }
            Op::Gather { to, element } => {
                let from = self.locate(element, "reads")?;
                self.set(*to, from.map_or(Bounded::DOUBT, |from| self.get(from)));
            }
            Op::Scatter { from, element } => match self.locate(element, "writes")? {
                Some(to) => self.set(to, self.get(*from)),
                None => element.block.clone().for_each(|to| self.set(to, Bounded::DOUBT)),
            },
            Op::Load { to, access } => self.set(*to, self.load(access)?),
            Op::Store { from, access } => self.store(access, self.get(*from))?,
            Op::Atomic { to, from, update, access } => {
                let (old, given) = (self.load(access)?, self.get(*from));
                let new = match *update {
                    Update::Combine(arithmetic) => {
                        self.reals.compute(&arithmetic, [old, given, old])
                    }
                    Update::Exchange => given,
                    Update::ExchangeIf { expected } => match self.get(expected) {
                        expected if expected.error + old.error != 0.0 => Bounded::DOUBT,
                        expected if expected.bits == old.bits => given,
                        _ => old,
                    },
                };
                self.store(access, new)?;
                self.set(*to, old);
            }
            &Op::EnterLoop { laps } => self.set(laps, Bounded::default()),
            // One invocation has nothing to wait for.
            _ => {}
        }
        Ok(())
    }

    /// `None` if it is in doubt.
    fn offset(&self, offset: Register, site: SiteId, verb: &str) -> Result<Option<u64>, Stop> {
        let Bounded { bits, error, .. } = self.get(offset);
        if error != 0.0 || bits & OUT_OF_BOUNDS == 0 {
            return Ok((error == 0.0).then_some(bits));
        }
        let Op::Index { length, is_signed, .. } = self.code.program.ops[(bits << 1 >> 33) as usize]
        else {
            unreachable!("only an index makes such an offset");
        };
        let index = if is_signed { i64::from(bits as i32) } else { i64::from(bits as u32) };
        let length = self.get(length).bits;
        Err(self.fault(site, |name| {
            format!("{verb} `{name}` at index {index}, and its length is {length}")
        }))
    }

    fn fault(&self, site: SiteId, cause: impl FnOnce(&str) -> String) -> Stop {
        let site = &self.code.program.sites[site as usize];
        Stop::Fault(Fault { span: site.span, cause: cause(&site.name), is_out_of_laps: false })
    }

    fn locate(&self, element: &Element, verb: &str) -> Result<Option<Register>, Stop> {
        let offset = self.offset(element.offset, element.site, verb)?;
        Ok(offset.map(|offset| element.start + offset as Register))
    }

    fn load(&self, access: &Access) -> Result<Bounded, Stop> {
        let Some(offset) = self.offset(access.offset, access.site, "reads")? else {
            return Ok(Bounded::DOUBT);
        };
        let value = self.memories[access.variable].load(access.byte(offset));
        value.ok_or_else(|| {
            self.fault(access.site, |name| format!("reads past the end of `{name}`"))
        })
    }

    fn store(&mut self, access: &Access, value: Bounded) -> Result<(), Stop> {
        let offset = self.offset(access.offset, access.site, "writes")?;
        let is_scratch =
            self.code.program.variables[access.variable].space == AddressSpace::WorkGroup;
        let value = if self.doubts == 0 { value } else { Bounded::DOUBT };
        let trouble = match (&mut self.memories[access.variable], offset) {
            (Memory::Input(..), _) => "is an input".to_owned(),
            (Memory::Cells(cells), None) => {
                cells.is_lost = true;
                return Ok(());
            }
            (Memory::Cells(cells), Some(offset)) => {
                match cells.store(access.byte(offset), value, is_scratch) {
                    true => return Ok(()),
                    false if is_scratch => {
                        format!("has more than the {MOST_SCRATCH} scalars allowed")
                    }
                    false => "has fewer elements".to_owned(),
                }
            }
        };
        Err(self.fault(access.site, |name| format!("writes `{name}`, which {trouble}")))
    }

    /// Of the loops that an operation is in, the one that has gone round most often.
    pub fn busiest_loop(&self, at: usize) -> SiteId {
        let loops = self.code.program.ops[at..].iter().filter_map(|op| match *op {
            Op::Repeat { start, laps, site } if start <= at => Some((self.get(laps).bits, site)),
            _ => None,
        });
        loops.max().expect("laps run out only in a loop").1
    }
}
