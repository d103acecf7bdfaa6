//! The sanitizer: as a device for any program, and as a backend of the harness.

mod backend;
#[path = "../common/mod.rs"]
mod common;
mod device;
mod hazards;
mod language;

use kernel_assay::kernels::block_on;
use kernel_assay::wgpu::util::{BufferInitDescriptor, DeviceExt};
use kernel_assay::wgpu::{self, BufferUsages};

type Gpu<'a> = (&'a wgpu::Device, &'a wgpu::Queue);

fn pipeline(
    device: &wgpu::Device,
    source: &str,
    layout: Option<&wgpu::PipelineLayout>,
    compilation_options: wgpu::PipelineCompilationOptions<'_>,
) -> wgpu::ComputePipeline {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module =
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("test"), source });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout,
        module: &module,
        entry_point: None,
        compilation_options,
        cache: None,
    })
}

fn buffer<V: bytemuck::Pod>(device: &wgpu::Device, values: &[V]) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::INDIRECT;
    let contents = bytemuck::cast_slice(values);
    device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

/// Binds the buffers in order, from binding 0 of group 0.
fn dispatch(
    gpu: Gpu<'_>,
    pipeline: &wgpu::ComputePipeline,
    buffers: &[&wgpu::Buffer],
    workgroups: u32,
) {
    let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: buffer.as_entire_binding(),
    });
    let (layout, entries) = (&pipeline.get_bind_group_layout(0), &entries.collect::<Vec<_>>());
    let group =
        gpu.0.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    in_a_pass(gpu, |pass| {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(workgroups, 1, 1);
    });
}

fn in_a_pass((device, queue): Gpu<'_>, record: impl FnOnce(&mut wgpu::ComputePass<'_>)) {
    let mut encoder = device.create_command_encoder(&Default::default());
    record(&mut encoder.begin_compute_pass(&Default::default()));
    queue.submit([encoder.finish()]);
}

fn read<V: bytemuck::Pod>((device, queue): Gpu<'_>, buffer: &wgpu::Buffer) -> Vec<V> {
    use kernel_assay::kernels::{Context, Profile};
    let context = Context::with_profile(device, queue, Profile::of(device));
    block_on(context.read(buffer, buffer.size() as usize / size_of::<V>())).unwrap()
}
