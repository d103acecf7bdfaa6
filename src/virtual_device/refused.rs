//! What stands in for an object that was refused, so that the program goes on to read the error.

use wgpu::custom::*;

#[derive(Debug)]
pub(super) struct Refused;

impl TextureViewInterface for Refused {}

impl SamplerInterface for Refused {}

impl BindGroupLayoutInterface for Refused {}

impl RenderPipelineInterface for Refused {
    fn get_bind_group_layout(&self, _: u32) -> DispatchBindGroupLayout {
        DispatchBindGroupLayout::custom(Self)
    }
}

impl PipelineCacheInterface for Refused {
    fn get_data(&self) -> Option<Vec<u8>> {
        None
    }
}

#[derive(Debug)]
pub(super) struct RefusedTexture(pub wgpu::wgt::TextureDescriptor<(), ()>);

impl TextureInterface for RefusedTexture {
    fn create_view(&self, _: &wgpu::TextureViewDescriptor<'_>) -> DispatchTextureView {
        DispatchTextureView::custom(Refused)
    }

    fn destroy(&self) {}

    fn size(&self) -> wgpu::Extent3d {
        self.0.size
    }

    fn mip_level_count(&self) -> u32 {
        self.0.mip_level_count
    }

    fn sample_count(&self) -> u32 {
        self.0.sample_count
    }

    fn dimension(&self) -> wgpu::TextureDimension {
        self.0.dimension
    }

    fn format(&self) -> wgpu::TextureFormat {
        self.0.format
    }

    fn usage(&self) -> wgpu::TextureUsages {
        self.0.usage
    }

    fn texture_binding_view_dimension(&self) -> Option<wgpu::TextureViewDimension> {
        None
    }
}
