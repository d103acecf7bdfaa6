//! Work as a plain list of steps, which can be encoded, timed or written down.

use std::num::NonZeroU64;
use std::sync::Arc;

use super::{Context, Pipeline};
use crate::kernels::error::Result;

/// The steps of one call, bound to their buffers.
///
/// A plan's `encode` makes one and encodes it. Ask the plan for the recording itself to put its
/// dispatches in a compute pass of your own, or to see what it runs.
#[derive(Clone, Default)]
pub struct Recording {
    steps: Arc<[Step]>,
}

/// One command.
#[derive(Clone)]
#[non_exhaustive]
pub enum Step {
    /// Runs a shader.
    Dispatch(Dispatch),
    /// Zeroes a buffer.
    Clear(NamedBuffer),
}

/// A buffer, and what its plan calls it.
#[derive(Clone)]
#[allow(missing_docs, reason = "the type says it all")]
pub struct NamedBuffer {
    pub name: String,
    pub buffer: wgpu::Buffer,
}

/// What one of a shader's variables receives.
#[derive(Clone)]
#[non_exhaustive]
pub struct Binding {
    /// The variable's `@group`.
    pub group: u32,
    /// The variable's `@binding`.
    pub binding: u32,
    /// A uniform's buffer is named after its variable.
    pub source: NamedBuffer,
    /// How much of the buffer the shader sees.
    pub bytes: u64,
    /// The members of a uniform, by name. Empty for storage.
    pub numbers: Vec<(String, f64)>,
}

/// A shader with all that it binds.
#[derive(Clone)]
pub struct Dispatch {
    pipeline: Arc<Pipeline>,
    bindings: Vec<Binding>,
    bind_groups: Vec<(u32, wgpu::BindGroup)>,
    workgroups: [u32; 3],
    pub(super) divides_work: bool,
    /// The bytes of its `var<immediate>`. The library's own shaders have none.
    pub(crate) immediates: Vec<u8>,
}

impl Recording {
    /// In order. A dispatch of no workgroups is left out.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Records every step. Dispatches that follow each other share a compute pass.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        let are_dispatches =
            |left: &Step, right: &Step| left.dispatch().and(right.dispatch()).is_some();
        for run in self.steps.chunk_by(are_dispatches) {
            match &run[0] {
                Step::Dispatch(_) => {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    run.iter().filter_map(Step::dispatch).for_each(|one| one.encode(&mut pass));
                }
                Step::Clear(target) => encoder.clear_buffer(&target.buffer, 0, None),
            }
        }
    }
}

impl FromIterator<Step> for Recording {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        let does_work =
            |step: &Step| step.dispatch().is_none_or(|one| !one.workgroups.contains(&0));
        Self { steps: steps.into_iter().filter(does_work).collect() }
    }
}

impl Step {
    /// The dispatch, if it is one. The steps of a product with a dense operand, and of a sampler,
    /// all are.
    pub fn dispatch(&self) -> Option<&Dispatch> {
        if let Self::Dispatch(dispatch) = self { Some(dispatch) } else { None }
    }
}

impl Dispatch {
    pub(crate) fn new(
        context: &Context,
        pipeline: Arc<Pipeline>,
        bindings: Vec<Binding>,
        workgroups: [u32; 3],
    ) -> Result<Self> {
        let bind = |device: &wgpu::Device, (group, layout): &(u32, wgpu::BindGroupLayout)| {
            let entries: Vec<_> = (bindings.iter().filter(|one| one.group == *group))
                .map(|one| wgpu::BindGroupEntry {
                    binding: one.binding,
                    resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer: &one.source.buffer,
                        offset: 0,
                        size: NonZeroU64::new(one.bytes),
                    }),
                })
                .collect();
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            (*group, device.create_bind_group(&descriptor))
        };
        let bind_groups = context
            .catching(|device| pipeline.layouts.iter().map(|one| bind(device, one)).collect())?;
        Ok(Self {
            pipeline,
            bindings,
            bind_groups,
            workgroups,
            divides_work: false,
            immediates: Vec::new(),
        })
    }

    /// Records it in a compute pass, whose pipeline and bind groups it replaces.
    pub fn encode(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline.raw);
        for (group, bind_group) in &self.bind_groups {
            pass.set_bind_group(*group, bind_group, &[]);
        }
        if !self.immediates.is_empty() {
            pass.set_immediates(0, &self.immediates);
        }
        let [x, y, z] = self.workgroups;
        pass.dispatch_workgroups(x, y, z);
    }

    /// The shader's file under shaders/, and the part that it plays here.
    pub fn label(&self) -> &str {
        &self.pipeline.label
    }

    /// The whole WGSL, as a browser wants it. The entry point is `main`.
    pub fn source(&self) -> &str {
        &self.pipeline.source
    }

    /// In each dimension.
    pub fn workgroups(&self) -> [u32; 3] {
        self.workgroups
    }

    /// One for each variable that the shader uses.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Whether the shader writes to that binding.
    pub fn writes(&self, binding: &Binding) -> bool {
        let place = naga::ResourceBinding { group: binding.group, binding: binding.binding };
        self.pipeline
            .variables
            .iter()
            .any(|variable| variable.place == place && variable.is_written)
    }

    /// Whether it computes no part of the result, and only decides who will.
    pub fn divides_work(&self) -> bool {
        self.divides_work
    }
}
