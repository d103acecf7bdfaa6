//! Carries out a virtual device's commands in host memory.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex};

use naga::ShaderStage;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::execution::SUBGROUP_SIZES;
use super::machine::{Launch, Stop};
use super::report::OVER_BUDGET;
use super::{Execution, Report};
use crate::lowering::lower;
use crate::lowering::program::Program;
use crate::source_map::SourceMap;
use crate::virtual_device::{
    Command, Dispatch, Engine, PipelineSource, Region, Trouble, Workgroups, locked,
};

pub(super) type Buffer = Arc<Mutex<Vec<u8>>>;

#[derive(Debug)]
pub(super) struct Interpreter {
    subgroup_sizes: Vec<u32>,
    /// Held while a dispatch runs, so that dispatches from several threads take turns.
    pub state: Mutex<State>,
}

#[derive(Debug)]
pub(super) struct State {
    pub execution: Execution,
    pub steps_left: u64,
    pub report: Report,
    /// The programs made or run since the last report, and which of their operations have run.
    reached: Vec<(Arc<Program>, Vec<bool>)>,
}

impl State {
    /// Its index in `reached`.
    fn note(&mut self, program: &Arc<Program>) -> usize {
        self.reached.iter().position(|(known, _)| Arc::ptr_eq(known, program)).unwrap_or_else(
            || {
                self.reached.push((program.clone(), vec![false; program.ops.len()]));
                self.reached.len() - 1
            },
        )
    }
}

impl Interpreter {
    pub fn new(sizes: RangeInclusive<u32>) -> Self {
        let (execution, report, reached) = Default::default();
        Self {
            subgroup_sizes: SUBGROUP_SIZES
                .into_iter()
                .filter(|size| sizes.contains(size))
                .collect(),
            state: Mutex::new(State { execution, steps_left: u64::MAX, report, reached }),
        }
    }

    pub fn take_report(&self) -> Report {
        let State { report, reached, .. } = &mut *locked(&self.state);
        for (program, reached) in reached.drain(..) {
            for (place, starts) in &program.statements {
                let is_reached = starts.iter().any(|start| reached[*start]);
                *report.statements.entry(place.clone()).or_default() |= is_reached;
            }
        }
        std::mem::take(report)
    }

    fn dispatch(&self, dispatch: &Dispatch<Self>) -> Result<(), Trouble> {
        let workgroups = match &dispatch.workgroups {
            Workgroups::Direct(counts) => *counts,
            Workgroups::Indirect(Region { buffer, bytes }) => {
                bytemuck::pod_read_unaligned(&self.read(buffer, bytes.clone())?)
            }
        };
        // WebGPU drops an indirect dispatch that is past the limit.
        let most = super::LIMITS.max_compute_workgroups_per_dimension;
        if workgroups.iter().any(|count| !(1..=most).contains(count)) {
            return Ok(());
        }
        let (program, state) = (&*dispatch.pipeline, &mut *locked(&self.state));
        let index = state.note(program);
        let State { execution, steps_left, report, reached } = state;
        report.has_atomics |= program.has_atomics;
        if program.has_subgroups {
            report.subgroup_sizes.clone_from(&self.subgroup_sizes);
        }
        let nearest = |size: &&u32| size.abs_diff(execution.subgroup_size);
        let size = self.subgroup_sizes.iter().min_by_key(nearest).expect("it has at least one");
        let launch = Launch {
            program,
            workgroups,
            execution: Execution::new(*size, execution.order),
            bindings: &dispatch.bindings,
            immediates: &dispatch.immediates,
        };
        match launch.run(report, &mut reached[index].1, steps_left) {
            // The hazard says why it was stuck.
            Ok(()) | Err(Stop::Stuck) => Ok(()),
            Err(Stop::OverBudget) => {
                report.is_over_budget = true;
                Err(Trouble::Refused(OVER_BUDGET.into()))
            }
        }
    }
}

/// wgpu has accepted the shader, so the one likely error is that it uses what cannot be interpreted.
fn compile(source: &PipelineSource<'_>) -> Result<Program, String> {
    let failed = |error: &dyn std::error::Error| format!("this shader: {error}");
    let module = naga::front::wgsl::parse_str(source.wgsl).map_err(|error| failed(&error))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| failed(&error))?;
    let mut entries = module.entry_points.iter().filter(|it| it.stage == ShaderStage::Compute);
    let entry = source.entry.or(entries.next().map(|only| &*only.name)).unwrap_or_default();
    let constants = source.options.constants.iter().map(|(key, value)| ((*key).into(), *value));
    let (module, info) = process_overrides(
        &module,
        &info,
        Some((ShaderStage::Compute, entry)),
        &constants.collect(),
    )
    .map_err(|error| failed(&error))?;
    let program = lower(&module, &info, entry, &[], SourceMap::new(source.label, source.wgsl))?;
    let zeroes_workgroup_memory = source.options.zero_initialize_workgroup_memory;
    Ok(Program { zeroes_workgroup_memory, ..program })
}

pub(super) fn indices(bytes: &Range<u64>) -> Range<usize> {
    bytes.start as usize..bytes.end as usize
}

impl Engine for Interpreter {
    type Buffer = Buffer;
    type Pipeline = Arc<Program>;

    fn create_buffer(&self, about: &wgpu::BufferDescriptor<'_>) -> Result<Buffer, Trouble> {
        let bytes =
            bytemuck::try_zeroed_vec(about.size as usize).map_err(|()| Trouble::OutOfMemory)?;
        Ok(Arc::new(Mutex::new(bytes)))
    }

    fn create_pipeline(&self, source: &PipelineSource<'_>) -> Result<Arc<Program>, Trouble> {
        let program = Arc::new(compile(source).map_err(|what| self.refuse(&what))?);
        locked(&self.state).note(&program);
        Ok(program)
    }

    fn write(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<(), Trouble> {
        locked(buffer)[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, buffer: &Buffer, bytes: Range<u64>) -> Result<Vec<u8>, Trouble> {
        Ok(locked(buffer)[indices(&bytes)].to_vec())
    }

    fn submit(&self, commands: &[Command<Self>]) -> Result<(), Trouble> {
        commands.iter().try_for_each(|command| match command {
            Command::Pass(_) => Ok(()),
            Command::Dispatch(dispatch) => self.dispatch(dispatch),
            Command::Resolve { .. } => Err(self.refuse("queries")),
            Command::Copy { from, to } => self.write(
                &to.buffer,
                to.bytes.start,
                &self.read(&from.buffer, from.bytes.clone())?,
            ),
            Command::Clear(Region { buffer, bytes }) => {
                locked(buffer)[indices(bytes)].fill(0);
                Ok(())
            }
        })
    }

    fn refuse(&self, what: &str) -> Trouble {
        let refusal = format!("the sanitizer cannot check {what}");
        let refusals = &mut locked(&self.state).report.refusals;
        if !refusals.contains(&refusal) {
            refusals.push(refusal.clone());
        }
        Trouble::Refused(refusal)
    }
}
