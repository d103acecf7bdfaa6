//! Follows a value that should not have been read, to see whether it reaches anything.

use super::Machine;
use super::strand::Strand;
use crate::lowering::program::{Op, Register, SiteId, Update};

/// Which read a value depends on, as an index into the origins, plus 1.
pub(super) type Taint = u32;
pub(super) const CLEAN: Taint = 0;
/// Marks workgroup memory that the shader has not written.
pub(super) const UNWRITTEN: Taint = Taint::MAX;

/// Past this many in one workgroup, a read shares the origin of an earlier one at its site.
const MOST_ORIGINS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub site: SiteId,
    pub invocation: usize,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// With the marked offset.
    OutOfBounds(u64),
    Unwritten {
        variable: usize,
        byte: usize,
    },
}

/// Where a value starts to matter.
#[derive(Clone, Copy)]
pub(super) enum Sink {
    Output,
    Address,
    Branch,
}

/// Both lists are empty until a workgroup makes its first such read, so a clean shader pays nothing.
#[derive(Default)]
pub(super) struct Taints {
    /// One for each cell of the registers.
    cells: Vec<Taint>,
    origins: Vec<Origin>,
}

impl Taints {
    pub fn forget(&mut self) {
        self.cells.clear();
        self.origins.clear();
    }

    pub fn are_about(&self) -> bool {
        !self.cells.is_empty()
    }

    pub fn of(&self, cell: usize) -> Taint {
        self.cells.get(cell).copied().unwrap_or(CLEAN)
    }

    pub fn set(&mut self, cell: usize, taint: Taint) {
        if let Some(cell) = self.cells.get_mut(cell) {
            *cell = taint;
        }
    }

    pub fn pass_on(&mut self, from: usize, to: usize) {
        self.set(to, self.of(from));
    }
}

impl Machine<'_> {
    #[cold]
    pub(super) fn read_badly(&mut self, cell: usize, origin: Origin) {
        self.witness.bad_read(origin, None);
        // Zeroed memory has a defined value, so what becomes of it does not matter.
        if matches!(origin.cause, Cause::Unwritten { .. }) && self.program.zeroes_workgroup_memory {
            return;
        }
        let Taints { cells, origins } = &mut self.taints;
        cells.resize(self.registers.len(), CLEAN);
        let is_full = origins.len() >= MOST_ORIGINS;
        let shared =
            is_full.then(|| origins.iter().rposition(|it| it.site == origin.site)).flatten();
        let index = shared.unwrap_or_else(|| {
            origins.push(origin);
            origins.len() - 1
        });
        cells[cell] = index as Taint + 1;
    }

    pub(super) fn reach(&mut self, taint: Taint, sink: Sink, site: SiteId) {
        if taint != CLEAN {
            self.witness.bad_read(self.taints.origins[taint as usize - 1], Some((sink, site)));
        }
    }

    /// Comes before the operation. Those that move a value by index pass its taint on themselves.
    #[inline(never)]
    pub(super) fn follow_taints(&mut self, strand: &Strand, op: &Op) {
        self.steps += strand.span.len() as u64;
        let mut merge = |to: Register, from: &[Register]| {
            for lane in strand.lanes() {
                let taints = from.iter().map(|from| self.taints.of(strand.at(*from) + lane));
                self.taints.set(strand.at(to) + lane, taints.max().unwrap_or(CLEAN));
            }
        };
        match *op {
            Op::Compute { to, ref from, .. } => merge(to, from),
            Op::Index { to, base, index, .. } => merge(to, &[base, index]),
            Op::Copy { .. } | Op::Assign { .. } => {
                op.writes().zip(op.reads()).for_each(|(to, from)| merge(to, &[from]));
            }
            Op::Load { to, .. } | Op::Atomic { to, .. } => merge(to, &[]),
            Op::Select { to, condition, accept, reject } => {
                for lane in strand.lanes() {
                    let chosen =
                        if self.row(strand, condition)[lane].get() != 0 { accept } else { reject };
                    let [one, other] =
                        [condition, chosen].map(|it| self.taints.of(strand.at(it) + lane));
                    self.taints.set(strand.at(to) + lane, one.max(other));
                }
            }
            _ => {}
        }
        let mut check = |register: Register, sink: Sink, site: SiteId| {
            strand.lanes().for_each(|lane| {
                self.reach(self.taints.of(strand.at(register) + lane), sink, site)
            });
        };
        match *op {
            Op::Branch { condition, site, .. } => check(condition, Sink::Branch, site),
            Op::Gather { ref element, .. } | Op::Scatter { ref element, .. } => {
                check(element.offset, Sink::Address, element.site);
            }
            Op::Load { access, .. } | Op::Store { access, .. } | Op::Atomic { access, .. } => {
                check(access.offset, Sink::Address, access.site);
            }
            _ => {}
        }
        if let Op::Atomic { update: Update::ExchangeIf { expected }, access, .. } = *op {
            check(expected, Sink::Branch, access.site);
        }
    }
}
