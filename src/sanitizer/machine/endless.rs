//! Finds a loop that can never end while its workgroup runs alone.
//!
//! If an iteration changes no memory, and none of the registers that steer the loop, then the next
//! will be the same. That is a proof, so a long loop or a bounded wait is never taken for one.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::access::out_of_bounds;
use super::strand::{Mask, Strand};
use super::{Machine, Stop};
use crate::lowering::program::{Access, Op, Register, SiteId};

/// A loop is looked at after this many iterations, and again each time that they double.
const FIRST_LOOK: u64 = 256;

#[derive(Default)]
pub(super) struct Watch {
    pub storage_changes: u64,
    /// The last read of memory that another invocation could change. Storage takes precedence.
    last_read: Option<Poll>,
    /// By the cell that counts the loop's iterations.
    snapshots: HashMap<usize, Snapshot>,
    /// By the loop's first operation.
    steering: HashMap<usize, Vec<Register>>,
}

#[derive(Clone, Copy)]
pub(super) struct Poll {
    pub access: Access,
    pub offset: u64,
    pub invocation: usize,
    pub is_workgroup: bool,
}

#[derive(PartialEq)]
struct Snapshot {
    /// The loop's first operation.
    start: usize,
    active: Mask,
    storage_changes: u64,
    registers: Vec<u64>,
    workgroup_memory: Vec<u8>,
}

impl Watch {
    pub fn note_read(&mut self, strand: &Strand, access: &Access, offset: u64, is_workgroup: bool) {
        let is_news = !is_workgroup || self.last_read.is_none_or(|poll| poll.is_workgroup);
        if is_news && !out_of_bounds::is_marked(offset) {
            let invocation = strand.first + strand.span.start;
            self.last_read = Some(Poll { access: *access, offset, invocation, is_workgroup });
        }
    }
}

impl Machine<'_> {
    pub(super) fn enter_loop(&mut self, strand: &Strand, laps: Register) {
        self.registers[strand.at(laps)].set(0);
    }

    pub(super) fn finish_lap(
        &mut self,
        strand: &Strand,
        ops: Range<usize>,
        laps: Register,
        site: SiteId,
    ) -> Result<(), Stop> {
        let cell = strand.at(laps);
        let done = self.registers[cell].replace(self.registers[cell].get() + 1);
        if done < FIRST_LOOK || !(done.is_power_of_two() || (done - 1).is_power_of_two()) {
            return Ok(());
        }
        let now = self.snapshot(strand, ops, laps);
        if done.is_power_of_two() {
            // A strand that is ahead in this loop may already have made the read that it waits on.
            let is_ahead =
                |(other, taken): (&usize, &Snapshot)| *other != cell && taken.start == now.start;
            if !self.watch.snapshots.iter().any(is_ahead) {
                self.watch.last_read = None;
            }
            self.watch.snapshots.insert(cell, now);
        } else if self.watch.snapshots.remove(&cell) == Some(now) {
            self.witness.stuck(site, strand.first + strand.span.start, self.watch.last_read);
            return Err(Stop::Stuck);
        }
        Ok(())
    }

    /// It has every strand's registers, since a loop with a barrier lets the others run too.
    #[cold]
    fn snapshot(&mut self, strand: &Strand, ops: Range<usize>, laps: Register) -> Snapshot {
        let (program, start) = (self.program, ops.start);
        let steering = self.watch.steering.entry(ops.start);
        let steering = steering.or_insert_with(|| steering_registers(&program.ops[ops], laps));
        let (constants, width) = (program.constants.len(), strand.width);
        let strands = self.registers.chunks((constants + program.registers) * width);
        let rows = strands.flat_map(|cells| {
            steering
                .iter()
                .flat_map(move |at| &cells[(constants + *at as usize) * width..][..width])
        });
        let workgroup = self.memories.all.iter().filter(|memory| memory.is_workgroup());
        Snapshot {
            start,
            active: strand.active,
            storage_changes: self.watch.storage_changes,
            registers: rows.map(|cell| cell.get()).collect(),
            workgroup_memory: workgroup
                .map(|memory| &memory.bytes[..])
                .collect::<Vec<_>>()
                .concat(),
        }
    }
}

/// The registers from outside a loop on which its branches, addresses and stored values depend.
/// A mere count of its iterations is not among them.
fn steering_registers(ops: &[Op], laps: Register) -> Vec<Register> {
    let mut outside = BTreeSet::new();
    loop {
        let mut needed = outside.clone();
        for op in ops.iter().rev() {
            let has_effect = op.writes().is_empty() || matches!(op, Op::Atomic { .. });
            if has_effect || needed.range(op.writes()).next().is_some() {
                // A variable may keep its old value, in lanes or on paths that do not assign it.
                if !matches!(op, Op::Assign { .. } | Op::Scatter { .. }) {
                    op.writes().for_each(|register| _ = needed.remove(&register));
                }
                needed.extend(op.reads());
            }
        }
        needed.retain(|register| (0..laps).contains(register));
        if needed.is_subset(&outside) {
            return outside.into_iter().collect();
        }
        outside.append(&mut needed);
    }
}
