//! Estimates E[exp(-X)] for a gamma variable, from one stream drawn in batches.
//!
//! `cargo run --example monte_carlo`

use std::error::Error;

use kernel_assay::kernels::{Context, Distribution, Draws, Sampler, block_on, device_descriptor};
use kernel_assay::wgpu;

const SHAPE: f64 = 2.5;
const SCALE: f64 = 0.5;
const DRAWS: u64 = 4_000_000;
const BATCH: usize = 250_000;

fn main() -> Result<(), Box<dyn Error>> {
    let estimate = block_on(estimate())?;

    // E[exp(-tX)] is known, so t = 1 gives the answer and t = 2 its variance.
    let exact = |t: f64| (1.0 + t * SCALE).powf(-SHAPE);
    let standard_error = ((exact(2.0) - exact(1.0).powi(2)) / DRAWS as f64).sqrt();
    println!("estimate {estimate:.5} ± {standard_error:.5}, exact {:.5}", exact(1.0));
    assert!((estimate - exact(1.0)).abs() < 5.0 * standard_error, "the estimate is wrong");
    Ok(())
}

async fn estimate() -> Result<f64, Box<dyn Error>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&device_descriptor(&adapter)).await?;
    let context = Context::new(&device, &queue).await?;

    let sampler = Sampler::new(&context, Distribution::Gamma { shape: SHAPE, scale: SCALE })?;
    let batch = context.zeros::<f32>(BATCH)?;
    let mut sum = 0.0;
    for offset in (0..DRAWS).step_by(BATCH) {
        let mut encoder = device.create_command_encoder(&Default::default());
        sampler.encode(&mut encoder, &batch, Draws { seed: 0, offset, count: BATCH })?;
        queue.submit([encoder.finish()]);
        let draws = context.read::<f32>(&batch, BATCH).await?;
        sum += draws.into_iter().map(|draw| f64::from(-draw).exp()).sum::<f64>();
    }
    sampler.check_attempts().await?;
    Ok(sum / DRAWS as f64)
}
