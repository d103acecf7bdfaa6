//! Loads, stores and atomics, each checked for bounds and races.

use super::Machine;
use super::shadow::{Rival, Stamp};
use super::strand::Strand;
use super::taint::{CLEAN, Cause, Origin, Sink, UNWRITTEN};
use super::witness::Touch;
use crate::lowering::program::{Access, Element, Register, SiteId, Update};
use crate::sanitizer::Order;

/// An offset that no access may use. It keeps the index and the length, for the message.
pub(super) mod out_of_bounds {
    const MARK: u64 = 1 << 63;
    const SIGNED: u64 = 1 << 62;

    pub fn mark(index: u64, length: u64, is_signed: bool) -> u64 {
        let index = if is_signed { index & 0xffff_ffff | SIGNED } else { index.min(0xffff_ffff) };
        MARK | length << 32 | index
    }

    pub fn is_marked(offset: u64) -> bool {
        offset & MARK != 0
    }

    pub fn index_and_length(offset: u64) -> (i64, u64) {
        let index =
            if offset & SIGNED != 0 { (offset as i32).into() } else { (offset as u32).into() };
        (index, (offset & !(MARK | SIGNED)) >> 32)
    }
}

/// What an access costs beyond a computation, in steps for each invocation.
const STEPS_TO_ACCESS: u64 = 3;

impl Machine<'_> {
    pub(super) fn gather(&mut self, strand: &Strand, to: Register, element: &Element) {
        let (values, offsets) = (self.row(strand, to), self.row(strand, element.offset));
        for lane in strand.lanes() {
            let offset = offsets[lane].get();
            if out_of_bounds::is_marked(offset) {
                self.read_outside(strand, (to, lane), element.site, offset);
                continue;
            }
            let cell = strand.at(element.start + offset as Register) + lane;
            values[lane].set(self.registers[cell].get());
            self.taints.pass_on(cell, strand.at(to) + lane);
        }
    }

    pub(super) fn scatter(&mut self, strand: &Strand, from: Register, element: &Element) {
        let (values, offsets) = (self.row(strand, from), self.row(strand, element.offset));
        for lane in strand.lanes() {
            let offset = offsets[lane].get();
            if out_of_bounds::is_marked(offset) {
                self.witness.write_outside(element.site, strand.first + lane, offset);
                continue;
            }
            let cell = strand.at(element.start + offset as Register) + lane;
            self.registers[cell].set(values[lane].get());
            self.taints.pass_on(strand.at(from) + lane, cell);
        }
    }

    pub(super) fn load(&mut self, strand: &Strand, to: Register, access: &Access) {
        let (values, offsets) = (self.row(strand, to), self.row(strand, access.offset));
        let (memory, start) = self.memories.of(access.variable);
        let is_plain = memory.shadow.is_none() && !memory.is_workgroup();
        let mut is_done = is_plain;
        if is_plain {
            // Nothing writes it, so only its bounds can be at fault.
            for lane in strand.lanes() {
                match offsets[lane].get() {
                    offset if out_of_bounds::is_marked(offset) => is_done = false,
                    offset => {
                        values[lane].set(memory.get(start + access.byte(offset), access.width))
                    }
                }
            }
        } else {
            self.watch.note_read(
                strand,
                access,
                offsets[strand.span.start].get(),
                memory.is_workgroup(),
            );
        }
        if !is_done {
            self.steps += STEPS_TO_ACCESS * strand.span.len() as u64;
            strand
                .lanes()
                .for_each(|lane| _ = self.read(strand, (to, lane), access, offsets[lane].get()));
        }
    }

    pub(super) fn store(&mut self, strand: &Strand, from: Register, access: &Access) {
        let (values, offsets) = (self.row(strand, from), self.row(strand, access.offset));
        self.steps += STEPS_TO_ACCESS * strand.span.len() as u64;
        for lane in strand.lanes() {
            let taint = self.taints.of(strand.at(from) + lane);
            self.write(
                strand.first + lane,
                access,
                offsets[lane].get(),
                (values[lane].get(), taint),
            );
        }
    }

    pub(super) fn atomic(
        &mut self,
        strand: &Strand,
        [to, from]: [Register; 2],
        update: &Update,
        access: &Access,
    ) {
        let (values, offsets) = (self.row(strand, from), self.row(strand, access.offset));
        let is_workgroup = self.memories.of(access.variable).0.is_workgroup();
        self.watch.note_read(strand, access, offsets[strand.span.start].get(), is_workgroup);
        self.steps += 2 * STEPS_TO_ACCESS * strand.span.len() as u64;
        let is_backwards = self.execution.order == Order::Backwards;
        for turn in strand.span.clone() {
            let lane =
                if is_backwards { strand.span.start + strand.span.end - 1 - turn } else { turn };
            if strand.active >> lane & 1 == 0 {
                continue;
            }
            let (offset, value) = (offsets[lane].get(), values[lane].get());
            let old = self.read(strand, (to, lane), access, offset);
            let [old_taint, taint] =
                [to, from].map(|register| self.taints.of(strand.at(register) + lane));
            let new = match *update {
                Update::Combine(arithmetic) => {
                    (arithmetic.of([old, value, 0]), taint.max(old_taint))
                }
                Update::ExchangeIf { expected }
                    if self.row(strand, expected)[lane].get() != old =>
                {
                    (old, old_taint)
                }
                Update::Exchange | Update::ExchangeIf { .. } => (value, taint),
            };
            self.write(strand.first + lane, access, offset, new);
        }
    }

    /// Puts the value in a register's lane, and returns it.
    #[inline(always)]
    fn read(
        &mut self,
        strand: &Strand,
        (to, lane): (Register, usize),
        access: &Access,
        offset: u64,
    ) -> u64 {
        if out_of_bounds::is_marked(offset) {
            self.read_outside(strand, (to, lane), access.site, offset);
            return 0;
        }
        let (memory, start) = self.memories.of(access.variable);
        let (byte, cell) = (access.byte(offset), strand.at(to) + lane);
        let (bits, location) =
            (memory.get(start + byte, access.width), memory.location(start + byte));
        self.registers[cell].set(bits);
        let taint = memory.taints.get(location).copied().unwrap_or(CLEAN);
        let (horizon, is_aliased) = (self.clock.horizon(!memory.is_workgroup()), memory.is_aliased);
        let stamp = Stamp::new(self.clock.now, access.site, strand.first + lane, false);
        let shadow = memory.shadow.as_mut().filter(|_| is_aliased || !access.is_atomic);
        if let Some(rival) = shadow.and_then(|shadow| shadow.read(location, stamp, horizon)) {
            self.race(access, byte, (stamp, false), rival);
        }
        if taint == UNWRITTEN {
            let cause = Cause::Unwritten { variable: access.variable, byte };
            self.read_badly(
                cell,
                Origin { site: access.site, invocation: strand.first + lane, cause },
            );
        } else if taint != CLEAN {
            self.taints.set(cell, taint);
        }
        bits
    }

    #[inline(always)]
    fn write(
        &mut self,
        invocation: usize,
        access: &Access,
        offset: u64,
        (bits, taint): (u64, u32),
    ) {
        if out_of_bounds::is_marked(offset) {
            return self.witness.write_outside(access.site, invocation, offset);
        }
        let (memory, start) = self.memories.of(access.variable);
        let byte = access.byte(offset);
        let (location, is_storage) = (memory.location(start + byte), !memory.is_workgroup());
        let has_changed = memory.get(start + byte, access.width) != bits;
        memory.set(start + byte, access.width, bits);
        let is_first =
            !is_storage && std::mem::replace(&mut memory.taints[location], taint) == UNWRITTEN;
        let stamp = Stamp::new(self.clock.now, access.site, invocation, has_changed);
        let is_aliased = memory.is_aliased;
        let shadow = memory.shadow.as_mut().filter(|_| is_aliased || !access.is_atomic);
        let rivals = shadow
            .map(|shadow| shadow.write(location, stamp, is_first, self.clock.horizon(is_storage)));
        if let Some(rivals @ ([Some(_), _] | [_, Some(_)])) = rivals {
            rivals
                .into_iter()
                .flatten()
                .for_each(|rival| self.race(access, byte, (stamp, true), rival));
        }
        self.watch.storage_changes += u64::from(is_storage && has_changed);
        if is_storage && taint != CLEAN {
            self.reach(taint, Sink::Output, access.site);
        }
    }

    #[cold]
    fn race(
        &mut self,
        access: &Access,
        byte: usize,
        (stamp, is_write): (Stamp, bool),
        rival: Rival,
    ) {
        if !(access.is_atomic && self.program.sites[rival.stamp.site() as usize].is_atomic) {
            let earlier = Touch { stamp: rival.stamp, is_write: rival.is_write };
            let later = Touch { stamp, is_write };
            self.witness.race((access.variable, byte), [earlier, later], rival.is_harmless);
        }
    }

    #[cold]
    fn read_outside(
        &mut self,
        strand: &Strand,
        (to, lane): (Register, usize),
        site: SiteId,
        offset: u64,
    ) {
        let (cell, cause) = (strand.at(to) + lane, Cause::OutOfBounds(offset));
        self.registers[cell].set(0);
        self.read_badly(cell, Origin { site, invocation: strand.first + lane, cause });
    }
}
