//! A kernel with host code of its own, on the harness's wgpu device, checked from `cargo test`.
//!
//! In your crate this file is a test with `harness = false`. Here: `cargo test --example kernel_trait`.

use std::process::ExitCode;

use kernel_assay::wgpu::util::DeviceExt;
use kernel_assay::{
    Device, Elapsed, Gpu, Job, JobError, Kernel, Op, Output, Platform, Prepared, Problem, Registry,
    wgpu,
};

const WORKGROUP_SIZE: usize = 64;

struct RowSpmv;

impl Kernel<f32> for RowSpmv {
    fn name(&self) -> &str {
        "my_spmv"
    }

    fn op(&self) -> Op {
        Op::Spmv
    }

    fn platform(&self) -> Platform {
        Platform::Wgpu
    }

    fn serial_loop_len(&self, problem: &Problem<f32>) -> Option<u64> {
        let a = problem.matrix()?;
        (0..a.rows()).map(|row| a.span(row).len() as u64 + 1).max()
    }

    fn prepare<'a>(&self, device: &'a Device, problem: &'a Problem<f32>) -> Prepared<'a, f32> {
        let (gpu, product) = (device.gpu()?, problem.product().expect("this is an spmv kernel"));
        let (a, device) = (&product.a, gpu.device());
        let workgroups = a.rows().div_ceil(WORKGROUP_SIZE) as u32;
        if product.alpha != 1.0 || product.beta != 0.0 {
            return Err(JobError::Unsupported("it has no alpha or beta".into()));
        }
        if workgroups > device.limits().max_compute_workgroups_per_dimension {
            return Err(JobError::Unsupported("it has too many rows for one dispatch".into()));
        }
        let buffer = |bytes: &[u8]| {
            use wgpu::BufferUsages as Usage;
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                // WebGPU cannot bind an empty buffer.
                contents: if bytes.is_empty() { &[0; 4] } else { bytes },
                usage: Usage::STORAGE | Usage::UNIFORM | Usage::COPY_SRC | Usage::COPY_DST,
            })
        };
        let buffers = [
            buffer(bytemuck::cast_slice(a.row_ptr())),
            buffer(bytemuck::cast_slice(a.col_idx())),
            buffer(bytemuck::cast_slice(a.values())),
            buffer(bytemuck::cast_slice(&product.x)),
            buffer(&vec![0; 4 * a.rows()]),
            buffer(&(a.rows() as u32).to_le_bytes()),
        ];
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("wgsl/spmv.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let entry = |(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::Buffer::as_entire_binding(buffer),
        };
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &(0..).zip(&buffers).map(entry).collect::<Vec<_>>(),
        });
        Ok(Box::new(RowJob {
            gpu,
            pipeline,
            bind_group,
            y: buffers[4].clone(),
            rows: a.rows(),
            workgroups,
        }))
    }
}

struct RowJob<'a> {
    gpu: &'a Gpu,
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    y: wgpu::Buffer,
    rows: usize,
    workgroups: u32,
}

impl Job<f32> for RowJob<'_> {
    fn reset(&mut self, initial: &[f32]) -> Result<(), JobError> {
        self.gpu.queue().write_buffer(&self.y, 0, bytemuck::cast_slice(initial));
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        (0..repeats).for_each(|_| pass.dispatch_workgroups(self.workgroups, 1, 1));
        drop(pass);
        Elapsed::of(|| {
            self.gpu.queue().submit([encoder.finish()]);
            self.gpu.wait()
        })
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        let staging = self.gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: self.y.size(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.y, 0, &staging, 0, None);
        self.gpu.queue().submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., |_| {});
        self.gpu.wait()?;
        let bytes = staging
            .get_mapped_range(..)
            .map_err(|error| JobError::DeviceLost(error.to_string()))?;
        Ok(Output::Dense(bytemuck::pod_collect_to_vec(&bytes[..4 * self.rows])))
    }
}

fn main() -> ExitCode {
    kernel_assay::test_main(&Registry::default().with_f32(RowSpmv), &["quick", "pitfalls"])
}
