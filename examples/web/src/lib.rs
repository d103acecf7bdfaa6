//! The library in a web page: one SpMV on the browser's WebGPU. `./run` builds it and opens it.

use kernel_assay::kernels::{Context, CsrSlices, DeviceCsr, Options, Spmv, device_descriptor};
use kernel_assay::wgpu;
use wasm_bindgen::prelude::*;

/// A·x, for a square A in CSR.
#[wasm_bindgen]
pub async fn multiply(
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[f32],
    x: &[f32],
) -> Result<Vec<f32>, JsError> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&device_descriptor(&adapter)).await?;
    let context = Context::new(&device, &queue).await?;

    let rows = x.len();
    let a = DeviceCsr::upload(&context, CsrSlices { rows, cols: rows, row_ptr, col_idx, values })?;
    let plan = Spmv::new(&context, &a, Options::default()).await?;

    let (x, y) = (context.upload(x)?, context.zeros::<f32>(rows)?);
    let mut encoder = device.create_command_encoder(&Default::default());
    plan.encode(&mut encoder, &x, &y, 1.0, 0.0)?;
    queue.submit([encoder.finish()]);
    Ok(context.read(&y, rows).await?)
}
