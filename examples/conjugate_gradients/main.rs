//! Solves Poisson's equation on a square grid. Every iteration goes into one encoder, so nothing is
//! allocated, read back or waited for until the end.
//!
//! `cargo run --example conjugate_gradients`

use std::error::Error;

use kernel_assay::kernels::{
    Context, CsrSlices, DeviceCsr, Options, Spmv, block_on, device_descriptor,
};
use kernel_assay::wgpu;

const SIDE: u32 = 64;
const UNKNOWNS: usize = (SIDE * SIDE) as usize;
const ITERATIONS: usize = 250;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut row_ptr, mut col_idx, mut values) = (vec![0], Vec::new(), Vec::new());
    for point in 0..SIDE * SIDE {
        for (column, value) in stencil(point) {
            col_idx.push(column);
            values.push(value);
        }
        row_ptr.push(col_idx.len() as u32);
    }
    let (row_ptr, col_idx, values) = (&row_ptr, &col_idx, &values);
    let a = CsrSlices { rows: UNKNOWNS, cols: UNKNOWNS, row_ptr, col_idx, values };

    // The right-hand side is made from a known solution.
    let solution = |point: u32| (point % 7) as f32 - 3.0;
    let b_at = |point| stencil(point).map(|(column, value)| value * solution(column)).sum();
    let b: Vec<f32> = (0..SIDE * SIDE).map(b_at).collect();

    let x = block_on(solve(a, &b))?;
    let errors = (0..).zip(x).map(|(point, found)| (found - solution(point)).abs());
    let worst = errors.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    println!("{UNKNOWNS} unknowns, {ITERATIONS} iterations, largest error {worst:.1e}");
    assert!(worst < 1e-3, "the solution is wrong");
    Ok(())
}

/// A row of the five-point Laplacian, in order of column.
fn stencil(point: u32) -> impl Iterator<Item = (u32, f32)> {
    let (row, column) = (point / SIDE, point % SIDE);
    [
        (row > 0).then(|| (point - SIDE, -1.0)),
        (column > 0).then(|| (point - 1, -1.0)),
        Some((point, 4.0)),
        (column + 1 < SIDE).then_some((point + 1, -1.0)),
        (row + 1 < SIDE).then_some((point + SIDE, -1.0)),
    ]
    .into_iter()
    .flatten()
}

async fn solve(a: CsrSlices<'_, f32>, b: &[f32]) -> Result<Vec<f32>, Box<dyn Error>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&device_descriptor(&adapter)).await?;
    let context = Context::new(&device, &queue).await?;

    let product = Spmv::new(&context, &DeviceCsr::upload(&context, a)?, Options::default()).await?;
    println!("{} runs {}", adapter.get_info().name, product.choice());

    let (direction, residual) = (context.upload(b)?, context.upload(b)?);
    let (a_times_direction, x) = (context.zeros::<f32>(b.len())?, context.zeros::<f32>(b.len())?);
    let (step, vectors) = own_kernel(&device, [&a_times_direction, &direction, &residual, &x]);

    let mut encoder = device.create_command_encoder(&Default::default());
    for _ in 0..ITERATIONS {
        product.encode(&mut encoder, &direction, &a_times_direction, 1.0, 0.0)?;
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&step);
        pass.set_bind_group(0, &vectors, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }
    queue.submit([encoder.finish()]);
    Ok(context.read(&x, b.len()).await?)
}

/// Plain wgpu, on the buffers that the library's kernel uses too.
fn own_kernel(
    device: &wgpu::Device,
    buffers: [&wgpu::Buffer; 4],
) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::include_wgsl!("step.wgsl")),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = (0..).zip(buffers.map(wgpu::Buffer::as_entire_binding));
    let entries = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &Vec::from_iter(entries),
    });
    (pipeline, bindings)
}
