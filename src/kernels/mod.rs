//! Sparse and sampling kernels that run on your own wgpu device and buffers.
//!
//! Each operation has a *plan*. Making one analyses the matrix once, and compiles what it needs.
//! Its `encode` then records passes into your encoder, and neither submits nor waits.
//!
//! | Plan | Computes |
//! |---|---|
//! | [`Spmv`] | y = αAx + βy |
//! | [`Spmm`] | Y = αAX + βY |
//! | [`Dsmm`] | Y = αXS + βY |
//! | [`Spgemm`] | C = A·B |
//! | [`Spgeam`] | C = αA + βB |
//! | [`Sddmm`] | U·Vᵀ at the entries of A, each times A's value |
//! | [`Transpose`] | C = Aᵀ |
//! | [`Transposed`] | A copy of Aᵀ, for products with it |
//! | [`Sampler`] | Draws from a [`Distribution`], a categorical or a multinomial |
//! | [`CategoryCounts`] | How many given uniforms fall in each step of a cdf |
//!
//! ```no_run
//! use kernel_assay::kernels::{Context, CsrSlices, DeviceCsr, Error, Options, Spmv};
//!
//! async fn multiply(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Vec<f32>, Error> {
//!     let context = Context::new(device, queue).await?;
//!     let a = CsrSlices { rows: 2, cols: 2, row_ptr: &[0, 2, 3], col_idx: &[0, 1, 1], values: &[1.0, 2.0, 3.0] };
//!     let plan = Spmv::<f32>::new(&context, &DeviceCsr::upload(&context, a)?, Options::default()).await?;
//!
//!     let (x, y) = (context.upload(&[1.0_f32, 1.0])?, context.zeros::<f32>(2)?);
//!     let mut encoder = device.create_command_encoder(&Default::default());
//!     plan.encode(&mut encoder, &x, &y, 1.0, 0.0)?;
//!     queue.submit([encoder.finish()]);
//!     context.read(&y, 2).await
//! }
//! ```
//!
//! A call that needs an answer from the device is `async`, so it works in a browser too. Elsewhere,
//! [`block_on`] waits for one. docs/library.md has more, and examples/ has whole programs.

mod column_blocks;
mod csr;
mod dense_product;
mod dsmm;
pub(crate) mod engine;
mod entry_rows;
pub(crate) mod error;
mod merge_path;
mod options;
mod pair;
mod pieces;
mod profile;
mod real;
mod sample;
pub(crate) mod scan;
mod sddmm;
mod sliced;
mod sparse_result;
mod spgeam;
mod spgemm;
mod spmm;
mod spmv;
mod survey;
mod teams;
mod thresholds;
mod transpose;
mod workers;

pub use csr::{CsrSlices, DeviceCsr, Shape};
pub use dsmm::Dsmm;
pub use engine::{Binding, Context, Dispatch, NamedBuffer, Recording, Step, block_on};
pub use error::Error;
pub use options::{Choice, Options};
pub use pair::CsrPair;
pub use profile::{Processor, Profile, device_descriptor};
pub use real::Real;
#[cfg(feature = "harness")]
pub(crate) use sample::conditional_shares;
pub use sample::{CategoryCounts, Distribution, Draws, Sampler};
pub use sddmm::{Sddmm, SddmmVariant};
pub use spgeam::{Spgeam, SpgeamVariant};
pub use spgemm::{Spgemm, SpgemmVariant};
pub use spmm::{Spmm, SpmmVariant};
pub use spmv::{Spmv, SpmvVariant};
pub use transpose::{Transpose, TransposeVariant, Transposed};
pub use workers::{Jobs, Workers};
