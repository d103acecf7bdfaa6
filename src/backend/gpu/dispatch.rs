//! A shader with all that it binds, ready to run.

use std::num::NonZeroU64;
use std::rc::Rc;

use super::Gpu;
use super::shader::Pipeline;
use crate::backend::JobError;

pub(crate) struct Dispatch {
    pub(super) pipeline: Rc<Pipeline>,
    pub(super) bind_groups: Vec<(u32, wgpu::BindGroup)>,
    /// Workgroups in each dimension.
    pub(super) grid: [u32; 3],
}

/// What one variable receives.
pub(crate) struct Resource {
    pub place: naga::ResourceBinding,
    pub buffer: wgpu::Buffer,
    /// How much of the buffer the shader sees, if not all.
    pub bytes: Option<NonZeroU64>,
}

impl Dispatch {
    pub fn workgroup_size(&self) -> usize {
        self.pipeline.threads()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.grid.contains(&0)
    }
}

impl Gpu {
    pub(crate) fn bind(
        &self,
        pipeline: Rc<Pipeline>,
        resources: &[Resource],
        grid: [u32; 3],
    ) -> Result<Dispatch, JobError> {
        let bind = |(group, layout): &(u32, wgpu::BindGroupLayout)| {
            let entries: Vec<_> = (resources.iter().filter(|one| one.place.group == *group))
                .map(|Resource { place, buffer, bytes }| wgpu::BindGroupEntry {
                    binding: place.binding,
                    resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer,
                        offset: 0,
                        size: *bytes,
                    }),
                })
                .collect();
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            (*group, self.device.create_bind_group(&descriptor))
        };
        let bind_groups = pipeline.layouts.iter().map(bind).collect();
        self.take_fault()?;
        Ok(Dispatch { pipeline, bind_groups, grid })
    }
}
