//! Subgroup operations. A subgroup is a run of consecutive invocations, and a strand holds whole ones.

use naga::CollectiveOperation::{ExclusiveScan, InclusiveScan, Reduce};

use super::Machine;
use super::strand::{Mask, Strand, lanes_of, lowest};
use super::taint::{CLEAN, Taint};
use crate::lowering::program::{Exchange, Register};

impl Machine<'_> {
    pub(super) fn exchange(
        &mut self,
        strand: &Strand,
        registers: [Register; 2],
        exchange: &Exchange,
    ) {
        let size = self.execution.subgroup_size as usize;
        self.steps += 4 * strand.span.len() as u64;
        for first in (0..strand.span.end).step_by(size) {
            let members = strand.active & lowest(size) << first;
            if members != 0 {
                self.exchange_among(strand, (first, members), registers, exchange);
            }
        }
    }

    fn exchange_among(
        &mut self,
        strand: &Strand,
        (first, members): (usize, Mask),
        [to, from]: [Register; 2],
        exchange: &Exchange,
    ) {
        let (values, results) = (self.row(strand, from), self.row(strand, to));
        let taint_of =
            |machine: &Self, register, lane| machine.taints.of(strand.at(register) + lane);
        let give = |machine: &mut Self, lane: usize, (bits, taint): (u64, Taint)| {
            results[lane].set(bits);
            machine.taints.set(strand.at(to) + lane, taint);
        };
        let of_lane =
            |machine: &Self, lane: usize| (values[lane].get(), taint_of(machine, from, lane));
        match *exchange {
            Exchange::Ballot => {
                let voters = lanes_of(members).filter(|lane| values[*lane].get() != 0);
                let votes: Mask = voters.map(|lane| 1 << (lane - first)).sum();
                let taint = lanes_of(members).map(|lane| taint_of(self, from, lane)).max();
                for (word, lane) in
                    (0..4).flat_map(|word| lanes_of(members).map(move |lane| (word, lane)))
                {
                    let cell = strand.at(to + word) + lane;
                    self.registers[cell].set(u64::from((votes >> (32 * word)) as u32));
                    self.taints.set(cell, taint.unwrap_or(CLEAN));
                }
            }
            Exchange::First => {
                let value = of_lane(self, members.trailing_zeros() as usize);
                lanes_of(members).for_each(|lane| give(self, lane, value));
            }
            Exchange::Read { lane: source, argument, indeterminate } => {
                for lane in lanes_of(members) {
                    let id = source(
                        (lane - first) as u32,
                        self.row(strand, argument)[lane].get() as u32,
                    );
                    let is_there = (members >> first).unbounded_shr(id) & 1 != 0;
                    let (bits, taint) = if is_there {
                        of_lane(self, first + id as usize)
                    } else {
                        (indeterminate, CLEAN)
                    };
                    give(self, lane, (bits, taint.max(taint_of(self, argument, lane))));
                }
            }
            Exchange::Fold { arithmetic, identity, shape } => {
                let mut total = None;
                for lane in lanes_of(members) {
                    let (before, (bits, taint)) =
                        (total.unwrap_or((identity, CLEAN)), of_lane(self, lane));
                    let bits = total.map_or(bits, |_| arithmetic.of([before.0, bits, 0]));
                    let after = *total.insert((bits, taint.max(before.1)));
                    match shape {
                        ExclusiveScan => give(self, lane, before),
                        InclusiveScan | Reduce => give(self, lane, after),
                    }
                }
                if let (Reduce, Some(total)) = (shape, total) {
                    lanes_of(members).for_each(|lane| give(self, lane, total));
                }
            }
        }
    }
}
