//! A recipe, ready to run on one problem.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::formats;
use super::laid_output::LaidOutput;
use super::loop_count;
use super::operands;
use super::recipe::{Recipe, Step};
use super::stage::{Stage, over_words, slot};
use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::formula::{NamedNumbers, Values};
use crate::kernel::{Job, Prepared, SamplerJob, StraySearch, UNDRAWN, largest_window, sampler_of};
use crate::kernels::Dispatch;
use crate::op::{INDEX_POISON, Output, Problem, ResultKind, SparseOutput, Window};
use crate::scalar::Scalar;

/// A sampler that cannot make this many draws at once is not worth the calls.
const LEAST_WINDOW: usize = 1 << 8;

pub(super) fn prepare<'a, T: Scalar>(
    recipe: Arc<Recipe>,
    gpu: &'a Gpu,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let mut job = RecipeJob {
        numbers: operands::numbers(&recipe, problem),
        recipe,
        problem,
        bindings: Bindings::new(gpu),
        laid_outputs: Vec::new(),
        padded_with_nan: Vec::new(),
        analysed: BTreeSet::new(),
        fixed: None,
        poison: None,
        largest_window: 0,
        search: None,
    };
    job.check_assumptions()?;
    if !job.recipe.op.draws() {
        job.check_domain()?;
    }
    let inputs;
    (inputs, job.padded_with_nan) = operands::inputs(&job.recipe, problem, &mut job.numbers, gpu)?;
    for (name, bytes) in inputs {
        job.bindings.upload(name, bytes)?;
    }
    job.laid_outputs = LaidOutput::all(&job.recipe, &mut job.numbers, &mut job.bindings)?;
    match job.recipe.op.descriptor().result {
        ResultKind::Dense if !job.laid_outputs.is_empty() => {}
        ResultKind::Dense => {
            let shape = problem.operation().map(|operation| operation.output_shape());
            job.bindings.output::<T>(job.dense_name(), shape.iter().flatten().product())?;
        }
        ResultKind::Draws => job.find_largest_window(largest_window(gpu, sampler_of(problem)?))?,
        ResultKind::Sparse { rows, .. } => {
            let rows = job.numbers.number(rows)?.real() as usize;
            job.bindings.output::<u32>("c.row_ptr", rows + 1)?;
        }
    }
    Ok(Box::new(job))
}

struct RecipeJob<'a, T> {
    recipe: Arc<Recipe>,
    problem: &'a Problem<T>,
    bindings: Bindings<'a>,
    numbers: NamedNumbers,
    laid_outputs: Vec<LaidOutput<T>>,
    padded_with_nan: Vec<&'static str>,
    /// The scratch buffers that the analysis filled, which later runs must leave as they are.
    analysed: BTreeSet<String>,
    /// All of a run's dispatches, where none depends on what another wrote.
    fixed: Option<Vec<Dispatch>>,
    poison: Option<T>,
    largest_window: usize,
    /// Kept between a scan's windows, since making it goes through the whole law.
    search: Option<StraySearch>,
}

impl<'a, T: Scalar> RecipeJob<'a, T> {
    fn check_assumptions(&mut self) -> Result<(), JobError> {
        for (name, assumed) in &self.recipe.op.vocabulary().assumptions {
            // A shader that was written for another value of a parameter says so in its domain.
            let is_stated = self.recipe.op.is_declared()
                && self.recipe.domain.iter().any(|it| it.mentions(name));
            let is_told = is_stated || self.recipe.bound.contains(*name);
            if !is_told && self.numbers.number(name)?.real() != *assumed {
                return Err(JobError::Unsupported(format!(
                    "the manifest does not bind `{name}`, so it must be {assumed}"
                )));
            }
        }
        Ok(())
    }

    fn check_domain(&mut self) -> Result<(), JobError> {
        for condition in &self.recipe.domain {
            if !condition.holds(&mut self.numbers)? {
                return Err(JobError::Unsupported(format!(
                    "outside the kernel's domain: {}",
                    condition.text
                )));
            }
        }
        Ok(())
    }

    /// Halves the window until its grids and buffers fit, and the domain holds.
    fn find_largest_window(&mut self, most: usize) -> Result<(), JobError> {
        self.largest_window = 1 << most.max(LEAST_WINDOW).ilog2();
        loop {
            let window = Window::new(0, self.largest_window);
            match self.seek(window).and_then(|()| self.plan()) {
                Err(JobError::Unsupported(_)) if self.largest_window > LEAST_WINDOW => {
                    self.largest_window /= 2
                }
                outcome => return outcome.map(drop),
            }
        }
    }

    fn stage<'b>(
        &'b mut self,
        steps: impl Fn(&Recipe) -> &[Step],
        ready: BTreeSet<String>,
    ) -> Result<Stage<'a, 'b, T>, JobError> {
        self.numbers.remove("c.nnz");
        let mut stage = Stage {
            recipe: &self.recipe,
            bindings: &mut self.bindings,
            numbers: &mut self.numbers,
            ready,
            poison: self.poison.take(),
            pending: Vec::new(),
            has_read_back: false,
        };
        stage.add(steps(stage.recipe))?;
        Ok(stage)
    }

    /// Begins a run. Returns the dispatches that end it, unless they have become `fixed`.
    fn plan(&mut self) -> Result<Vec<Dispatch>, JobError> {
        let Stage { pending, has_read_back, .. } =
            self.stage(|recipe| &recipe.steps, self.analysed.clone())?;
        if has_read_back || self.recipe.op.has_sparse_result() {
            return Ok(pending);
        }
        self.fixed = Some(pending);
        Ok(Vec::new())
    }

    fn dense_name(&self) -> &'static str {
        self.recipe.op.vocabulary().outputs[0].0
    }

    fn make_counts_floats(&mut self) -> Result<(), JobError> {
        if self.recipe.has_integer_output {
            let words = self.bindings.extent("out")?.0 / 4;
            let pass =
                over_words(&mut self.bindings, "manifest/counts_to_floats.wgsl", "out", words)?;
            self.bindings.gpu.enqueue(&pass)?;
        }
        Ok(())
    }

    fn read_sparse(&mut self) -> Result<SparseOutput<T>, JobError> {
        let row_ptr: Vec<u32> = self.bindings.read("c.row_ptr")?;
        let (mut col_idx, mut values) =
            (self.bindings.read("c.col_idx")?, self.bindings.read("c.values")?);
        // A capacity leaves room to spare. Pointers that make no sense are for the judge to name.
        let entries = row_ptr[row_ptr.len() - 1].saturating_sub(row_ptr[0]) as usize;
        col_idx.truncate(entries);
        values.truncate(entries);
        Ok(SparseOutput { row_ptr, col_idx, values })
    }
}

impl<T: Scalar> Job<T> for RecipeJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        let gpu = self.bindings.gpu;
        let start = std::time::Instant::now();
        let Stage { pending, has_read_back, mut ready, recipe, .. } =
            self.stage(|recipe| &recipe.analysis, BTreeSet::new())?;
        ready.retain(|name| recipe.scratch.contains_key(name));
        self.analysed = ready;
        let elapsed = gpu.execute(&pending, 1)?;
        Ok(if has_read_back {
            Elapsed { wall_s: start.elapsed().as_secs_f64(), device_s: None }
        } else {
            elapsed
        })
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        if self.recipe.op.has_sparse_result() {
            self.poison = initial.first().copied();
            return self.bindings.fill("c.row_ptr", INDEX_POISON);
        }
        if !self.laid_outputs.is_empty() {
            let mut rest = initial;
            return self
                .laid_outputs
                .iter()
                .try_for_each(|output| output.write(&self.bindings, &mut rest));
        }
        match initial {
            [poison] => self.bindings.fill(self.dense_name(), *poison),
            _ => self.bindings.write(self.dense_name(), initial),
        }
    }

    /// By the wall clock where the host reads sizes back, as our own kernels are.
    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let gpu = self.bindings.gpu;
        let whole = Elapsed::of(|| {
            for _ in 0..repeats {
                if self.fixed.is_none() {
                    gpu.enqueue(&self.plan()?)?;
                    gpu.wait()?;
                }
            }
            Ok(())
        })?;
        self.fixed.as_ref().map_or(Ok(whole), |dispatches| gpu.execute(dispatches, repeats))
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        if self.recipe.op.has_sparse_result() {
            return self.read_sparse().map(Output::Sparse);
        }
        if !self.laid_outputs.is_empty() {
            let outputs = self.laid_outputs.iter_mut().map(|output| output.read(&self.bindings));
            return Ok(Output::Dense(outputs.collect::<Result<Vec<_>, _>>()?.concat()));
        }
        self.make_counts_floats()?;
        self.bindings.read(self.dense_name()).map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let in_a_gap = self.laid_outputs.iter().find_map(|output| output.stray_write.clone());
        Ok(self.bindings.stray_write()?.or(in_a_gap))
    }

    fn layout_hint(&self, is_nan: bool) -> Option<String> {
        let padding = (is_nan && !self.padded_with_nan.is_empty())
            .then(|| format!("the padding of `{}` is NaN", self.padded_with_nan.join("` and `")));
        padding.or_else(|| formats::coo_order(&self.recipe, self.problem.matrix()?))
    }

    fn loops_reach(&mut self, iterations: u64) -> Option<bool> {
        self.recipe = loop_count::counting_to(iterations, &self.recipe)?.into();
        self.fixed = None;
        let flag = slot(&self.recipe, loop_count::FLAG);
        self.bindings.output::<u32>(&flag, 1).ok()?;
        self.analyse().and_then(|_| self.run(1)).ok()?;
        Some(self.bindings.read_one::<u32>(&flag, 0).ok()? != 0)
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        self.recipe.op.draws().then_some(self)
    }
}

impl<T: Scalar> SamplerJob for RecipeJob<'_, T> {
    fn largest_window(&self) -> usize {
        self.largest_window
    }

    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        let Problem::Sample(sampler) = self.problem else { return Ok(()) };
        self.numbers.extend(operands::window_numbers(window, self.recipe.bound.contains("first")));
        self.check_domain()?;
        self.fixed = None;
        self.bindings.output::<f32>("out", window.count * sampler.width())?;
        self.analyse().map(drop)
    }

    fn scan(&mut self, window: Window) -> Result<Option<(u64, f32)>, JobError> {
        let Problem::Sample(sampler) = self.problem else { return Ok(None) };
        self.seek(window)?;
        self.bindings.fill("out", UNDRAWN)?;
        self.run(1)?;
        self.make_counts_floats()?;
        let search = match self.search.take() {
            Some(search) => search,
            None => StraySearch::new(&mut self.bindings, sampler, sampler.attainable())?,
        };
        self.search
            .insert(search)
            .count(&mut self.bindings, window.count * sampler.width())
            .map(Some)
    }
}
