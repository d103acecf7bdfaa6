//! Some invocations of a workgroup that run together, and the loop that runs them.

use std::cell::Cell;
use std::ops::Range;

use super::access::out_of_bounds;
use super::{Machine, Stop};
use crate::lowering::program::{Op, Program, Register};

/// A bit for each invocation of a strand, which is one of its lanes.
pub(super) type Mask = u128;

/// What it costs to start an operation, in steps.
const STEPS_TO_START: u64 = 8;

pub(super) struct Strand {
    /// The local invocation index of lane 0.
    pub first: usize,
    /// The cells of each register.
    pub width: usize,
    /// Where register 0 starts.
    origin: usize,
    all: Mask,
    /// The lanes that are about to run the operation `next`.
    pub active: Mask,
    /// From the first active lane to the last.
    pub span: Range<usize>,
    pub next: usize,
    /// The other lanes, by the operation that they wait at. The earliest is last.
    parked: Vec<(usize, Mask)>,
}

/// The lowest `count` lanes.
pub(super) fn lowest(count: usize) -> Mask {
    !Mask::MAX.unbounded_shl(count as u32)
}

pub(super) fn lanes_of(mask: Mask) -> impl Iterator<Item = usize> {
    // In halves, since a machine word's bits are quicker to walk.
    let (mut bits, mut rest, mut first) = (mask as u64, (mask >> 64) as u64, 0);
    std::iter::from_fn(move || {
        if bits == 0 {
            (bits, rest, first) = (rest, 0, 64);
        }
        let lane = (bits != 0).then(|| first + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Strand {
    pub fn dividing(invocations: usize, width: usize, program: &Program) -> Vec<Self> {
        let (constants, registers) = (program.constants.len(), program.registers);
        let strand = |first: usize| Self {
            first,
            width,
            origin: first * (constants + registers) + constants * width,
            all: lowest(width.min(invocations - first)),
            active: 0,
            span: 0..0,
            next: 0,
            parked: Vec::new(),
        };
        (0..invocations).step_by(width).map(strand).collect()
    }

    pub fn restart(&mut self) {
        self.next = 0;
        self.activate(self.all);
    }

    /// The index of a register's first cell.
    pub fn at(&self, register: Register) -> usize {
        self.origin.wrapping_add_signed(register as isize * self.width as isize)
    }

    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        lanes_of(self.active)
    }

    /// An invocation that is not about to run this operation.
    pub fn absent_from(&self, op: usize) -> Option<usize> {
        let present = if self.next == op { self.active } else { 0 };
        lanes_of(self.all & !present).next().map(|lane| self.first + lane)
    }

    fn activate(&mut self, lanes: Mask) {
        self.active = lanes;
        self.span = lanes.trailing_zeros() as usize..(Mask::BITS - lanes.leading_zeros()) as usize;
    }

    /// Sends some active lanes forwards. If no others are left, the earliest that wait take over.
    fn divert(&mut self, lanes: Mask, target: usize) {
        let place = self.parked.iter().rposition(|(op, _)| *op >= target);
        match place {
            Some(place) if self.parked[place].0 == target => self.parked[place].1 |= lanes,
            _ => self.parked.insert(place.map_or(0, |place| place + 1), (target, lanes)),
        }
        let mut staying = self.active & !lanes;
        if staying == 0 {
            (self.next, staying) = self.parked.pop().expect("some were just parked");
        }
        self.activate(staying);
    }

    fn rejoin(&mut self) {
        if let Some((_, lanes)) = self.parked.pop_if(|(op, _)| *op == self.next) {
            self.activate(self.active | lanes);
        }
    }
}

impl<'a> Machine<'a> {
    /// A register's cells, by lane.
    pub(super) fn row(&self, strand: &Strand, register: Register) -> &'a [Cell<u64>] {
        &self.registers[strand.at(register)..][..strand.width]
    }

    /// Those from the first active lane to the last.
    fn stretch(&self, strand: &Strand, register: Register) -> &'a [Cell<u64>] {
        let first = strand.at(register);
        &self.registers[first + strand.span.start..first + strand.span.end]
    }

    fn copy(&self, strand: &Strand, to: Register, from: Register) {
        let pairs = self.stretch(strand, to).iter().zip(self.stretch(strand, from));
        pairs.for_each(|(to, from)| to.set(from.get()));
    }

    /// Leaves the strand at a barrier or at the end.
    pub(super) fn run_to_a_barrier(&mut self, strand: &mut Strand) -> Result<(), Stop> {
        let program = self.program;
        loop {
            strand.rejoin();
            let op = &program.ops[strand.next];
            self.reached[strand.next] = true;
            self.steps += strand.span.len() as u64 + STEPS_TO_START;
            if self.taints.are_about() {
                self.follow_taints(strand, op);
            }
            if matches!(op, Op::Barrier { .. } | Op::End) {
                return Ok(());
            }
            strand.next += 1;
            self.perform(strand, op)?;
        }
    }

    #[inline(always)]
    fn perform(&mut self, strand: &mut Strand, op: &Op) -> Result<(), Stop> {
        match *op {
            Op::Compute { to, from: [a, b, c], ref arithmetic } => {
                let operands =
                    [self.stretch(strand, a), self.stretch(strand, b), self.stretch(strand, c)];
                arithmetic.on((self.stretch(strand, to), operands));
            }
            Op::Select { to, condition, accept, reject } => {
                let choices = self.stretch(strand, accept).iter().zip(self.stretch(strand, reject));
                let cells = self.stretch(strand, to).iter().zip(self.stretch(strand, condition));
                for ((to, condition), (accept, reject)) in cells.zip(choices) {
                    to.set(if condition.get() != 0 { accept.get() } else { reject.get() });
                }
            }
            Op::Copy { to, ref from } => {
                (to..).zip(from.clone()).for_each(|(to, from)| self.copy(strand, to, from));
            }
            Op::Assign { ref to, from, step } => {
                let is_unbroken = strand.active >> strand.span.start == lowest(strand.span.len());
                self.steps += (strand.span.len() * (to.len() - 1)) as u64;
                for (to, from) in to.clone().zip((0..).map(|done| from + done * step)) {
                    if is_unbroken {
                        self.copy(strand, to, from);
                    } else {
                        let (to, from) = (self.row(strand, to), self.row(strand, from));
                        strand.lanes().for_each(|lane| to[lane].set(from[lane].get()));
                    }
                }
            }
            Op::Index { to, base, index, length, stride, is_signed } => {
                let length = self.registers[strand.at(length)].get();
                let operands = self.stretch(strand, base).iter().zip(self.stretch(strand, index));
                for (to, (base, index)) in self.stretch(strand, to).iter().zip(operands) {
                    let (base, index) = (base.get(), index.get());
                    to.set(match (out_of_bounds::is_marked(base), index < length) {
                        (true, _) => base,
                        (false, true) => base + index * u64::from(stride),
                        (false, false) => out_of_bounds::mark(index, length, is_signed),
                    });
                }
            }
            Op::Gather { to, ref element } => self.gather(strand, to, element),
            Op::Scatter { from, ref element } => self.scatter(strand, from, element),
            Op::Load { to, ref access } => self.load(strand, to, access),
            Op::Store { from, ref access } => self.store(strand, from, access),
            Op::Atomic { to, from, ref update, ref access } => {
                self.atomic(strand, [to, from], update, access);
            }
            Op::Subgroup { to, from, ref exchange } => self.exchange(strand, [to, from], exchange),
            Op::Branch { condition, otherwise, .. } => {
                let vote = |votes: u64, cell: &Cell<u64>| votes << 1 | u64::from(cell.get() == 0);
                let halves = self.stretch(strand, condition).chunks(64).rev();
                let halves = halves.map(|half| half.iter().rfold(0, vote));
                let against = halves.fold(0, |votes: Mask, half| votes << 64 | Mask::from(half));
                let leaving = against << strand.span.start & strand.active;
                if leaving != 0 {
                    strand.divert(leaving, otherwise);
                }
            }
            Op::Jump(target) => strand.divert(strand.active, target),
            Op::EnterLoop { laps } => self.enter_loop(strand, laps),
            Op::Repeat { start, laps, site } => {
                self.finish_lap(strand, start..strand.next, laps, site)?;
                self.check_budget()?;
                strand.next = start;
            }
            Op::Barrier { .. } | Op::End => {}
        }
        Ok(())
    }
}
