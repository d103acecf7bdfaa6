//! Runs one dispatch of a [`Program`], a workgroup at a time, and watches every access.

mod access;
mod endless;
mod memory;
mod shadow;
mod strand;
mod subgroup;
mod taint;
mod witness;

use std::cell::Cell;

use naga::{Barrier, BuiltIn};
pub(super) use shadow::MOST_INVOCATIONS;

use self::endless::Watch;
use self::memory::Memories;
use self::shadow::Clock;
use self::strand::{Mask, Strand};
use self::taint::Taints;
use self::witness::Witness;
use super::engine::Buffer;
use super::{Execution, Order, Report};
use crate::lowering::program::{Constant, Op, Program};
use crate::virtual_device::Region;

pub(super) struct Launch<'a> {
    pub program: &'a Program,
    pub workgroups: [u32; 3],
    pub execution: Execution,
    pub bindings: &'a [(naga::ResourceBinding, Region<Buffer>)],
    pub immediates: &'a [u8],
}

/// Why a dispatch was abandoned.
pub(super) enum Stop {
    Stuck,
    OverBudget,
}

struct Machine<'a> {
    program: &'a Program,
    execution: Execution,
    /// Strand by strand, then register by register, with a cell for each invocation.
    registers: &'a [Cell<u64>],
    memories: Memories<'a>,
    clock: Clock,
    taints: Taints,
    watch: Watch,
    witness: Witness<'a>,
    reached: &'a mut [bool],
    steps: u64,
    budget: u64,
}

impl Launch<'_> {
    pub fn run(
        &self,
        report: &mut Report,
        reached: &mut [bool],
        budget: &mut u64,
    ) -> Result<(), Stop> {
        let (program, execution) = (self.program, self.execution);
        let mut strands = self.strands();
        let cells =
            strands.len() * strands[0].width * (program.constants.len() + program.registers);
        let mut registers = vec![0; cells];
        let mut machine = Machine {
            program,
            execution,
            registers: Cell::from_mut(&mut registers[..]).as_slice_of_cells(),
            memories: Memories::new(self),
            clock: Clock::default(),
            taints: Taints::default(),
            watch: Watch::default(),
            witness: Witness::new(program, self.workgroups, report),
            reached,
            steps: 0,
            budget: *budget,
        };
        strands.iter().for_each(|strand| machine.load_constants(strand));
        let count: u64 = self.workgroups.map(u64::from).iter().product();
        let outcome = (0..count).try_for_each(|turn| {
            let index = if execution.order == Order::Backwards { count - 1 - turn } else { turn };
            machine.run_workgroup(&mut strands, index, self.workgroups)
        });
        let steps = machine.steps;
        drop(machine);
        (*budget, report.steps) = (budget.saturating_sub(steps), report.steps + steps);
        outcome
    }

    /// In the order in which they run.
    fn strands(&self) -> Vec<Strand> {
        let (program, Execution { subgroup_size, order }) = (self.program, self.execution);
        let invocations = program.workgroup_size.iter().product::<u32>() as usize;
        // Without atomics or a race, no invocation can tell when another ran.
        let width = match (order != Order::InStep && program.has_atomics, program.has_subgroups) {
            (true, true) => subgroup_size as usize,
            (true, false) => 1,
            (false, _) => Mask::BITS as usize,
        };
        let mut strands = Strand::dividing(invocations, width.min(invocations), program);
        if order == Order::Backwards {
            strands.reverse();
        }
        strands
    }
}

/// The coordinates of the `index`th point of a grid.
fn coordinates(index: u64, size: [u32; 3]) -> [u64; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / (x * y)]
}

impl Machine<'_> {
    fn load_constants(&self, strand: &Strand) {
        for (index, constant) in self.program.constants.iter().enumerate() {
            let bits = match *constant {
                Constant::Bits(bits) | Constant::Real(bits, _) => bits,
                Constant::Override(_) => unreachable!("a pipeline leaves no override open"),
                Constant::Length { variable, start, stride } => {
                    self.memories.bound_bytes(variable).saturating_sub(start.into())
                        / u64::from(stride)
                }
            };
            self.row(strand, !(index as i32)).iter().for_each(|cell| cell.set(bits));
        }
    }

    fn load_built_ins(&self, strand: &Strand, workgroup: [u64; 3], grid: [u32; 3]) {
        let (size, subgroup) =
            (self.program.workgroup_size, u64::from(self.execution.subgroup_size));
        let invocations = u64::from(size.iter().product::<u32>());
        let local = |index| {
            if size[0] as u64 == invocations { [index, 0, 0] } else { coordinates(index, size) }
        };
        for &(built_in, first) in &self.program.built_ins {
            let rows = [0, 1, 2].map(|axis| self.row(strand, first + axis));
            for (lane, index) in (0..strand.width).zip(strand.first as u64..) {
                let value = match built_in {
                    BuiltIn::LocalInvocationId => local(index),
                    BuiltIn::GlobalInvocationId => {
                        let local = local(index);
                        [0, 1, 2].map(|axis| workgroup[axis] * u64::from(size[axis]) + local[axis])
                    }
                    BuiltIn::WorkGroupId => workgroup,
                    BuiltIn::NumWorkGroups => grid.map(u64::from),
                    BuiltIn::WorkGroupSize => size.map(u64::from),
                    BuiltIn::NumSubgroups => [invocations.div_ceil(subgroup); 3],
                    BuiltIn::SubgroupId => [index / subgroup; 3],
                    BuiltIn::SubgroupSize => [subgroup; 3],
                    BuiltIn::SubgroupInvocationId => [index % subgroup; 3],
                    _ => [index; 3],
                };
                rows.iter().zip(value).for_each(|(row, value)| row[lane].set(value));
            }
        }
    }

    fn run_workgroup(
        &mut self,
        strands: &mut [Strand],
        index: u64,
        grid: [u32; 3],
    ) -> Result<(), Stop> {
        self.clock.start_workgroup();
        self.witness.start_workgroup(self.clock.now, index);
        self.memories.start_workgroup(self.program.zeroes_workgroup_memory);
        self.taints.forget();
        for strand in &mut *strands {
            strand.restart();
            self.load_built_ins(strand, coordinates(index, grid), grid);
        }
        loop {
            strands.iter_mut().try_for_each(|strand| self.run_to_a_barrier(strand))?;
            self.check_budget()?;
            let barrier = |strand: &Strand| match self.program.ops[strand.next] {
                Op::Barrier { orders, site } => Some((orders, site)),
                _ => None,
            };
            let Some((waiting, (_, site))) = strands.iter().find_map(|it| Some((it, barrier(it)?)))
            else {
                return Ok(());
            };
            if let Some(absent) = strands.iter().find_map(|strand| strand.absent_from(waiting.next))
            {
                self.witness.divergent_barrier(site, waiting.first + waiting.span.start, absent);
            }
            // After a divergent barrier, carrying on as if it held spares a flood of false races.
            let mut ordered = Barrier::empty();
            for strand in &mut *strands {
                if let Some((orders, _)) = barrier(strand) {
                    (ordered, strand.next) = (ordered | orders, strand.next + 1);
                }
            }
            self.clock.pass_barrier(ordered);
        }
    }

    fn check_budget(&self) -> Result<(), Stop> {
        if self.steps > self.budget { Err(Stop::OverBudget) } else { Ok(()) }
    }
}
