//! Tests an ordinary wgpu program on the sanitizer's device, with no manifest and no GPU.
//!
//! `cargo run --example sanitize`

use kernel_assay::sanitizer::{HazardKind, Sanitizer};
use kernel_assay::wgpu::util::{BufferInitDescriptor, DeviceExt};
use kernel_assay::wgpu::{self, BufferUsages};

const SHADER: &str = include_str!("histogram.wgsl");

/// The test.
fn main() {
    let sanitizer = Sanitizer::new();
    let bytes: Vec<u32> = (0..1000).map(|at| at * at % 256).collect();
    let run = |shader: &str| histogram(sanitizer.device(), sanitizer.queue(), shader, &bytes);
    let expected: Vec<u32> =
        (0..256).map(|bin| bytes.iter().filter(|byte| **byte == bin).count() as u32).collect();

    assert_eq!(run(SHADER), expected);
    let report = sanitizer.take_report();
    assert!(report.passes(), "{report}");
    // The shader uses atomics, so another order of invocations could give another result.
    for execution in report.other_executions() {
        sanitizer.set_execution(execution);
        assert_eq!(run(SHADER), expected, "with {execution}");
    }
    let report = sanitizer.take_report();
    assert!(report.passes(), "{report}");

    // This is what an off-by-one gives.
    run(&SHADER.replace("id.x <", "id.x <="));
    let report = sanitizer.take_report();
    assert_eq!(report.hazards[0].kind, HazardKind::OutOfBounds);
    println!("The shader is clean. With `<=` for `<`:\n\n{report}");
}

/// The program, which knows nothing of the sanitizer.
fn histogram(device: &wgpu::Device, queue: &wgpu::Queue, shader: &str, bytes: &[u32]) -> Vec<u32> {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some("histogram.wgsl"),
        source: wgpu::ShaderSource::Wgsl(shader.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer = |values: &[u32], usage| {
        let contents = bytemuck::cast_slice(values);
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let input = buffer(bytes, BufferUsages::STORAGE);
    let totals = buffer(&[0; 256], BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let staging = buffer(&[0; 256], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[
            wgpu::BindGroupEntry { binding: 0, resource: input.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 1, resource: totals.as_entire_binding() },
        ],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(bytes.len().div_ceil(256) as u32, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&totals, 0, &staging, 0, None);
    queue.submit([encoder.finish()]);

    staging.map_async(wgpu::MapMode::Read, .., |outcome| outcome.expect("it can be mapped"));
    device.poll(wgpu::PollType::wait_indefinitely()).expect("the device is not lost");
    bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).expect("it is mapped"))
}
