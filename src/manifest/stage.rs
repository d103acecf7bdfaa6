//! Turns a recipe's steps into dispatches for one case, making each buffer as it is first needed.

use std::collections::BTreeSet;

use bytemuck::Pod;
use naga::{Scalar, ScalarKind};

use super::check::MAX_WORKGROUPS;
use super::recipe::{Action, Argument, Field, Grid, Pass, Recipe, Step};
use crate::backend::{Bindings, JobError};
use crate::formula::{Formula, NamedNumbers, Number, Values};
use crate::kernel::check_result_size;
use crate::kernels::{Binding, Dispatch, NamedBuffer, scan};
use crate::op::{INDEX_POISON, ResultKind};
use crate::shader_module::Constants;

/// Of all of a kernel's `repeat`s together, in one run.
const MOST_LAPS: usize = 4096;

pub(super) struct Stage<'a, 'b, T> {
    pub recipe: &'b Recipe,
    pub bindings: &'b mut Bindings<'a>,
    pub numbers: &'b mut NamedNumbers,
    /// Buffers that have their size and contents for this run.
    pub ready: BTreeSet<String>,
    /// What a sparse result's values are filled with once it is sized, in a checked run.
    pub poison: Option<T>,
    /// Dispatches that have not been submitted.
    pub pending: Vec<Dispatch>,
    /// Whether a formula has read a buffer, so that the host has a part in every run.
    pub has_read_back: bool,
}

/// Keeps a user's scratch buffers apart from those of the harness's own passes.
pub(super) fn slot(recipe: &Recipe, name: &str) -> String {
    if recipe.scratch.contains_key(name) { format!("scratch.{name}") } else { name.into() }
}

impl<T: Pod> Stage<'_, '_, T> {
    pub fn add(&mut self, steps: &[Step]) -> Result<(), JobError> {
        self.add_within(0, steps, &mut 0)
    }

    /// `steps` share their first `depth` loops. Neighbours whose next loops are alike share that too.
    fn add_within(
        &mut self,
        depth: usize,
        steps: &[Step],
        laps: &mut usize,
    ) -> Result<(), JobError> {
        let next_loop =
            |step: &Step| step.repeats.get(depth).map(|(name, it)| (*name, it.text.clone()));
        for neighbours in steps.chunk_by(|a, b| next_loop(a) == next_loop(b)) {
            let Some((counter, times)) = neighbours[0].repeats.get(depth) else {
                neighbours.iter().try_for_each(|step| self.step(step))?;
                continue;
            };
            let times = times.count(self)?;
            *laps += times;
            if *laps > MOST_LAPS {
                return Err(JobError::Unsupported(format!(
                    "its passes repeat more than {MOST_LAPS} times here"
                )));
            }
            for lap in 0..times {
                self.numbers.insert(counter, lap.into());
                self.add_within(depth + 1, neighbours, laps)?;
            }
        }
        Ok(())
    }

    fn step(&mut self, Step { action, when, .. }: &Step) -> Result<(), JobError> {
        if !when.as_ref().map_or(Ok(true), |condition| condition.holds(self))? {
            return Ok(());
        }
        match action {
            Action::Pass(pass) => self.pass(pass),
            Action::PrefixSum { counts, into, length } => self.scan(counts, into, length.as_ref()),
            Action::Copy { input, into } => {
                let target = self.make_ready(into)?;
                let bytes = self.bindings.extent(input)?.0.min(self.bindings.extent(&target)?.0);
                self.copy(input, &target, bytes / 4)
            }
        }
    }

    fn copy(&mut self, source: &str, target: &str, words: usize) -> Result<(), JobError> {
        self.bindings.planner.alias("copied", source);
        self.pending.extend(over_words(self.bindings, "manifest/copy.wgsl", target, words)?);
        Ok(())
    }

    fn count_of(&self, name: &str) -> usize {
        self.numbers.get(name).map_or(0, |number| number.real() as usize)
    }

    /// Sizes, poisons and clears a buffer, unless that has been done. Returns its slot.
    fn make_ready(&mut self, name: &str) -> Result<String, JobError> {
        let (recipe, slot) = (self.recipe, slot(self.recipe, name));
        if !self.ready.insert(name.into()) {
            return Ok(slot);
        }
        if let Some(scratch) = recipe.scratch.get(name) {
            let bytes = scratch.len.count(self)?.saturating_mul(scratch.stride);
            self.bindings.output::<u32>(&slot, bytes.div_ceil(4).min(1 << 48))?;
        } else if recipe.op.has_sparse_result() && matches!(name, "c.col_idx" | "c.values") {
            let entries = match &recipe.capacity {
                Some(capacity) => capacity.count(self)?,
                None => self.number("c.nnz")?.real() as usize,
            };
            check_result_size(entries)?;
            match name {
                "c.values" => self.size_result(name, entries, self.poison)?,
                _ => self.size_result(name, entries, self.poison.map(|_| INDEX_POISON))?,
            }
        }
        if recipe.cleared.contains(name) {
            self.pending.extend(self.bindings.filling(&slot, 0_u32)?);
        }
        Ok(slot)
    }

    fn size_result<V: Pod>(
        &mut self,
        name: &str,
        entries: usize,
        poison: Option<V>,
    ) -> Result<(), JobError> {
        self.bindings.output::<V>(name, entries)?;
        poison.map_or(Ok(()), |poison| self.bindings.fill(name, poison))
    }

    fn scan(&mut self, counts: &str, into: &str, length: Option<&Formula>) -> Result<(), JobError> {
        let (source, target) = (self.make_ready(counts)?, self.make_ready(into)?);
        let (held, room) =
            (self.bindings.extent(&source)?.0 / 4, self.bindings.extent(&target)?.0 / 4);
        let length = length.map_or(Ok(room.saturating_sub(1)), |length| length.count(self))?;
        if length > held || length >= room {
            return Err(JobError::Failed(format!(
                "a scan of {length} counts needs that many in `{counts}`, which holds {held}, and one more in `{into}`, which holds {room}"
            )));
        }
        if source != target {
            self.copy(&source, &target, length)?;
        }
        let origin = if into == "c.row_ptr" { self.count_of("c.base") } else { 0 };
        let passes = scan::plan(&mut self.bindings.planner, &target, length, origin as u32)?;
        self.pending.extend(self.bindings.bind(&passes)?);
        Ok(())
    }

    fn pass(&mut self, pass: &Pass) -> Result<(), JobError> {
        let gpu = self.bindings.gpu;
        let constant =
            |(key, formula): &(String, Formula)| Ok((key.clone(), formula.evaluate(self)?.real()));
        let constants =
            pass.constants.iter().map(constant).collect::<Result<Constants, JobError>>()?;
        let pipeline = gpu.foreign_pipeline(&pass.program, &pass.entry, &constants)?;
        let grid = self.grid(&pass.grid, pipeline.workgroup_size)?;
        let (mut resources, mut immediates) = (Vec::new(), Vec::new());
        for (place, argument) in &pass.variables {
            let (buffer, bytes) = match argument {
                Argument::Numbers { bytes, fields } => {
                    let mut contents = vec![0; bytes.next_multiple_of(16)];
                    fields.iter().try_for_each(|field| self.encode(field, &mut contents))?;
                    if place.is_none() {
                        immediates = contents[..bytes.next_multiple_of(4)].to_vec();
                        continue;
                    }
                    (gpu.context().constant(contents), bytes.next_multiple_of(4))
                }
                Argument::Buffer { name, elements, is_writable, is_length_read } => {
                    let slot = self.make_ready(name)?;
                    let (held, guard) = self.bindings.extent(&slot)?;
                    if *is_length_read && held == 0 && !grid.contains(&0) {
                        return Err(JobError::Unsupported(format!(
                            "the shader reads the length of `{name}`, and WebGPU cannot bind an empty buffer"
                        )));
                    }
                    if !elements.has_open_length
                        && self.recipe.op.is_declared()
                        && slot == *name
                        && elements.least_bytes.next_multiple_of(4) != held
                    {
                        return Err(JobError::Unsupported(format!(
                            "the shader gives `{name}` a fixed length, and this case another"
                        )));
                    }
                    let seen = if *is_length_read { held } else { held + guard };
                    let bytes = seen
                        .next_multiple_of(elements.stride)
                        .max(elements.least_bytes)
                        .next_multiple_of(4);
                    let buffer = self.bindings.buffer(&slot, *is_writable)?;
                    (buffer.clone(), bytes.min(buffer.size() as usize))
                }
            };
            let (source, naga::ResourceBinding { group, binding }) = (
                NamedBuffer { name: String::new(), buffer },
                place.expect("only numbers are immediates"),
            );
            resources.push(Binding {
                group,
                binding,
                source,
                bytes: bytes as u64,
                numbers: Vec::new(),
            });
        }
        let mut dispatch = gpu.reported(Dispatch::new(gpu.context(), pipeline, resources, grid))?;
        dispatch.immediates = immediates;
        self.pending.extend((!grid.contains(&0)).then_some(dispatch));
        Ok(())
    }

    fn grid(&mut self, grid: &Grid, workgroup_size: [u32; 3]) -> Result<[u32; 3], JobError> {
        let mut sides = workgroup_size.map(|side| side as usize);
        if grid.extents.len() == 1 {
            sides[0] = sides.iter().product();
        }
        let mut groups = [1; 3];
        for ((groups, extent), side) in groups.iter_mut().zip(&grid.extents).zip(sides) {
            *groups = extent.count(self)?.div_ceil(if grid.counts_threads { side } else { 1 });
        }
        if let Some(width) = grid.fold.filter(|_| groups[0] > MAX_WORKGROUPS) {
            groups = [width, groups[0].div_ceil(width), 1];
        }
        match groups.iter().position(|groups| *groups > MAX_WORKGROUPS) {
            None => Ok(groups.map(|groups| groups as u32)),
            Some(axis) => Err(JobError::Unsupported(format!(
                "`{}` needs more than {MAX_WORKGROUPS} workgroups in one dimension{}",
                grid.extents[axis.min(grid.extents.len() - 1)].text,
                if grid.extents.len() == 1 && grid.fold.is_none() {
                    ", and the pass has no `fold`"
                } else {
                    ""
                }
            ))),
        }
    }

    fn encode(&mut self, field: &Field, contents: &mut [u8]) -> Result<(), JobError> {
        let Field { path, offset, scalar, formula } = field;
        let target = &mut contents[*offset..][..scalar.width.into()];
        match (formula.evaluate(self)?, *scalar) {
            (value, Scalar::F16) => {
                target.copy_from_slice(&half::f16::from_f64(value.real()).to_le_bytes())
            }
            (value, Scalar::F32) => target.copy_from_slice(&(value.real() as f32).to_le_bytes()),
            (
                Number::Whole(whole),
                Scalar { kind: kind @ (ScalarKind::Uint | ScalarKind::Sint), width },
            ) => {
                let span = 1_i128 << (8 * width);
                let least = if kind == ScalarKind::Sint { -span / 2 } else { 0 };
                // A seed is only bits, and a narrow member takes the low ones.
                let is_bits = formula.mentions("seed") || formula.mentions("seed_high");
                if !is_bits && !(least..least + span).contains(&whole) {
                    return Err(JobError::Unsupported(format!(
                        "`{path}` cannot hold `{}` here",
                        formula.text
                    )));
                }
                target.copy_from_slice(&whole.to_le_bytes()[..width.into()]);
            }
            (value, _) => target.copy_from_slice(&value.real().to_le_bytes()),
        }
        Ok(())
    }

    /// A size that no operands could give is the kernel's fault, not a reason to skip the case.
    fn result_entries(&mut self) -> Result<usize, JobError> {
        let ResultKind::Sparse { rows, most_entries } = self.recipe.op.descriptor().result else {
            return Err(JobError::Failed(format!("{} has no sparse result", self.recipe.op)));
        };
        let end = self.element("c.row_ptr", self.count_of(rows) as i128)? as usize;
        let most: usize = most_entries.iter().map(|name| self.count_of(name)).sum();
        end.checked_sub(self.count_of("c.base")).filter(|entries| *entries <= most).ok_or_else(|| {
            let hint = if end == INDEX_POISON as usize { " (its poison: it was never written)" } else { "" };
            JobError::Failed(format!("`c.row_ptr` ends at {end}{hint}, and the result can have at most {most} entries"))
        })
    }
}

impl<T: Pod> Values for Stage<'_, '_, T> {
    fn number(&mut self, name: &str) -> Result<Number, JobError> {
        if name == "c.nnz" && !self.numbers.contains_key(name) {
            let entries = self.result_entries()?;
            self.numbers.insert("c.nnz", entries.into());
        }
        self.numbers.number(name)
    }

    fn element(&mut self, buffer: &str, index: i128) -> Result<u32, JobError> {
        let slot = slot(self.recipe, buffer);
        let words = self.bindings.extent(&slot)?.0 / 4;
        let at = usize::try_from(index).ok().filter(|at| *at < words);
        let at = at.ok_or_else(|| {
            JobError::Failed(format!("`{buffer}` has no word {index}: it holds {words}"))
        })?;
        self.has_read_back = true;
        self.bindings.gpu.enqueue(&std::mem::take(&mut self.pending))?;
        self.bindings.read_one(&slot, at)
    }
}

/// A shader that writes the first `words` of a buffer.
pub(super) fn over_words(
    bindings: &mut Bindings<'_>,
    path: &'static str,
    slot: &str,
    words: usize,
) -> Result<Vec<Dispatch>, JobError> {
    bindings.planner.alias("written", slot);
    bindings.planner.count("words", words);
    bindings.threads(path, words)
}
