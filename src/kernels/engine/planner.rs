//! Planning steps whose variables are bound by name.
//!
//! A storage variable gets the buffer of its name, and a uniform's member the number of its name.
//! A name that is known when a step is planned keeps that value. Any other comes from each call.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::pipeline::{Layout, Variable};
use super::{
    Binding, Context, Dispatch, NamedBuffer, Pipeline, Recording, Shader, Step, shader_constant,
};
use crate::kernels::error::{Error, Result, within_limit};

pub(crate) struct Planner {
    pub context: Context,
    buffers: HashMap<String, wgpu::Buffer>,
    /// Variables that are bound to a buffer of another name.
    aliases: HashMap<&'static str, String>,
    numbers: HashMap<&'static str, f64>,
    /// A file that its shaders import in place of another.
    pub(in crate::kernels) substitute: Option<[&'static str; 2]>,
}

/// The buffers and numbers that change from one call to the next.
pub(crate) struct Call<'a> {
    pub buffers: &'a [(&'a str, &'a wgpu::Buffer)],
    pub numbers: &'a [(&'a str, f64)],
}

impl Call<'_> {
    pub const NONE: Self = Self { buffers: &[], numbers: &[] };
    /// For an analysis, whose shaders share a uniform with those that scale.
    const UNSCALED: Self = Self { buffers: &[], numbers: &[("alpha", 0.0), ("beta", 0.0)] };
}

/// A step that may still lack what its call gives.
#[derive(Clone)]
pub(crate) struct Planned(Kind);

#[derive(Clone)]
enum Kind {
    Pass { pipeline: Arc<Pipeline>, grid: [u32; 3], arguments: Vec<Argument>, divides_work: bool },
    Clear(Slot),
}

#[derive(Clone)]
struct Slot {
    name: String,
    buffer: Option<wgpu::Buffer>,
}

#[derive(Clone)]
enum Argument {
    Storage(Slot),
    /// For each member.
    Uniform(Vec<Option<f64>>),
}

impl Planned {
    /// Marks a pass that only decides who will do which work.
    pub(in crate::kernels) fn dividing_work(mut self) -> Self {
        if let Kind::Pass { divides_work, .. } = &mut self.0 {
            *divides_work = true;
        }
        self
    }

    /// The invocations in one workgroup of a pass.
    pub(in crate::kernels) fn workgroup_size(&self) -> usize {
        if let Kind::Pass { pipeline, .. } = &self.0 { pipeline.threads() } else { 0 }
    }
}

impl Planner {
    pub fn new(context: &Context) -> Self {
        let (buffers, aliases, numbers) = Default::default();
        Self { context: context.clone(), buffers, aliases, numbers, substitute: None }
    }

    fn pipeline(&self, shader: &Shader) -> Result<Arc<Pipeline>> {
        match self.substitute {
            Some([path, usual]) => self.context.pipeline(&shader.clone().importing(path, usual)),
            None => self.context.pipeline(shader),
        }
    }

    pub fn insert(&mut self, name: &str, buffer: wgpu::Buffer) {
        self.buffers.insert(name.into(), buffer);
    }

    /// Room for `len` elements: new zeros, or the buffer of this name as it is if it has the room.
    pub fn scratch<V>(&mut self, name: &str, len: usize) -> Result<wgpu::Buffer> {
        let bytes = len.saturating_mul(size_of::<V>());
        let kept = self.buffers.remove(name).filter(|kept| kept.size() >= bytes as u64);
        let buffer = kept.map_or_else(|| self.context.storage(name, bytes), Ok)?;
        self.insert(name, buffer.clone());
        Ok(buffer)
    }

    /// As `scratch`, for elements of the type that `shader` gives the variable `name`.
    pub(in crate::kernels) fn scratch_for(
        &mut self,
        shader: &Shader,
        name: &str,
        len: usize,
    ) -> Result<(wgpu::Buffer, Layout)> {
        let pipeline = self.pipeline(shader)?;
        let variable = pipeline.variables.iter().find(|variable| variable.name == name);
        let layout = variable.ok_or_else(|| missing("variable", name))?.layout.clone();
        Ok((self.scratch::<u32>(name, len * layout.words())?, layout))
    }

    /// Lets buffers go, once the steps that are already planned have run.
    pub(in crate::kernels) fn discard(&mut self, names: &[&str]) {
        self.buffers.retain(|name, _| !names.contains(&name.as_str()));
    }

    /// The size of all its buffers but these.
    pub(in crate::kernels) fn bytes_besides(&self, names: &[&str]) -> u64 {
        let others = self.buffers.iter().filter(|(name, _)| !names.contains(&name.as_str()));
        others.map(|(_, buffer)| buffer.size()).sum()
    }

    /// Submits steps of an analysis.
    pub(in crate::kernels) fn submit(&self, steps: &[Planned]) -> Result<()> {
        self.context.submit(&self.bind(steps, &Call::UNSCALED)?, |_| {})
    }

    /// Runs steps of an analysis, and then reads some words of a buffer.
    pub(in crate::kernels) async fn read(
        &self,
        steps: &[Planned],
        buffer: &wgpu::Buffer,
        words: Range<usize>,
    ) -> Result<Vec<u32>> {
        self.context.read_after(&self.bind(steps, &Call::UNSCALED)?, buffer, words).await
    }

    /// From now on, passes bind `variable` to the buffer called `buffer`.
    pub fn alias(&mut self, variable: &'static str, buffer: &str) {
        self.aliases.insert(variable, buffer.into());
    }

    pub fn number(&mut self, name: &'static str, value: f64) {
        self.numbers.insert(name, value);
    }

    pub fn count(&mut self, name: &'static str, value: usize) {
        self.number(name, value as f64);
    }

    /// Leaves a number to each call again.
    pub(in crate::kernels) fn forget_number(&mut self, name: &str) {
        self.numbers.remove(name);
    }

    fn slot(&self, name: &str) -> Slot {
        Slot { name: name.into(), buffer: self.buffers.get(name).cloned() }
    }

    pub fn clear(&self, name: &str) -> Planned {
        Planned(Kind::Clear(self.slot(name)))
    }

    pub fn copy(&mut self, from: &str, to: &str, words: usize) -> Result<Planned> {
        const COPY: &str = "common/copy.wgsl";
        const WORDS: usize =
            shader_constant(COPY, "THREADS") * shader_constant(COPY, "WORDS_PER_THREAD");
        self.alias("original", from);
        self.alias("duplicate", to);
        self.count("copied_words", words);
        self.workgroups(&Shader::new(COPY), words.div_ceil(WORDS))
    }

    /// Enough workgroups for `threads` invocations.
    pub fn threads(&self, shader: &Shader, threads: usize) -> Result<Planned> {
        let pipeline = self.pipeline(shader)?;
        let workgroups = threads.div_ceil(pipeline.threads());
        self.pass(pipeline, workgroups)
    }

    pub fn workgroups(&self, shader: &Shader, workgroups: usize) -> Result<Planned> {
        self.pass(self.pipeline(shader)?, workgroups)
    }

    /// Folds a long grid into two dimensions, as common/grid.wgsl unfolds it. That may add a few
    /// workgroups, so every shader checks its index.
    pub fn pass(&self, pipeline: Arc<Pipeline>, workgroups: usize) -> Result<Planned> {
        let longest = self.context.profile().limits.max_compute_workgroups_per_dimension;
        let lines = workgroups.div_ceil(longest as usize);
        let width = workgroups.div_ceil(lines.max(1));
        let threads = width as u64 * lines as u64 * pipeline.threads() as u64;
        within_limit(
            &pipeline.label,
            threads,
            "the most threads a u32 can number",
            u32::MAX.into(),
        )?;
        let argument = |Variable { name, is_uniform, layout, .. }: &Variable| match is_uniform {
            true => {
                let known = |member: &String| self.numbers.get(member.as_str()).copied();
                Argument::Uniform(layout.members.keys().map(known).collect())
            }
            false => Argument::Storage(self.slot(self.aliases.get(name.as_str()).unwrap_or(name))),
        };
        let (arguments, grid) =
            (pipeline.variables.iter().map(argument).collect(), [width as u32, lines as u32, 1]);
        Ok(Planned(Kind::Pass { pipeline, grid, arguments, divides_work: false }))
    }

    pub fn bind(&self, steps: &[Planned], call: &Call<'_>) -> Result<Recording> {
        let step = |Planned(kind): &Planned| {
            Ok(match kind {
                Kind::Clear(target) => Step::Clear(target.bind(call)?),
                Kind::Pass { pipeline, grid, arguments, divides_work } => {
                    let pairs = pipeline.variables.iter().zip(arguments);
                    let bindings =
                        pairs.map(|(variable, given)| self.binding(variable, given, call));
                    let bindings = bindings.collect::<Result<_>>()?;
                    let mut dispatch =
                        Dispatch::new(&self.context, pipeline.clone(), bindings, *grid)?;
                    dispatch.divides_work = *divides_work;
                    Step::Dispatch(dispatch)
                }
            })
        };
        steps.iter().map(step).collect()
    }

    fn binding(
        &self,
        variable: &Variable,
        argument: &Argument,
        call: &Call<'_>,
    ) -> Result<Binding> {
        let mut numbers = Vec::new();
        let source = match argument {
            Argument::Storage(slot) => slot.bind(call)?,
            Argument::Uniform(known) => {
                let mut contents = vec![0; variable.layout.bytes.next_multiple_of(16)];
                for ((name, (bytes, scalar)), known) in variable.layout.members.iter().zip(known) {
                    let given =
                        || call.numbers.iter().find(|given| given.0 == name).map(|given| given.1);
                    let value = known.or_else(given).ok_or_else(|| missing("number", name))?;
                    let target = &mut contents[bytes.clone()];
                    match *scalar {
                        Some(naga::Scalar::F64) => target.copy_from_slice(&value.to_le_bytes()),
                        Some(naga::Scalar::F32) => {
                            target.copy_from_slice(&(value as f32).to_le_bytes())
                        }
                        _ => target.copy_from_slice(&(value as u32).to_le_bytes()),
                    }
                    numbers.push((name.clone(), value));
                }
                NamedBuffer { name: variable.name.clone(), buffer: self.context.constant(contents) }
            }
        };
        // A caller's buffer may be longer than a binding can be, or end within a word.
        let bytes = source.buffer.size().min(self.context.profile().largest_binding() as u64) & !3;
        let naga::ResourceBinding { group, binding } = variable.place;
        Ok(Binding { group, binding, source, bytes, numbers })
    }
}

impl Slot {
    fn bind(&self, call: &Call<'_>) -> Result<NamedBuffer> {
        let given = || call.buffers.iter().find(|given| given.0 == self.name).map(|given| given.1);
        let buffer =
            self.buffer.as_ref().or_else(given).ok_or_else(|| missing("buffer", &self.name))?;
        Ok(NamedBuffer { name: self.name.clone(), buffer: buffer.clone() })
    }
}

fn missing(kind: &str, name: &str) -> Error {
    Error::Device(format!("no {kind} is called `{name}`"))
}
