//! Checks GPU kernels on every backend that a machine has, and times the ones that are right.
//!
//! Most people use the `kernel-assay` command. To put kernels of your own through it, implement
//! [`Kernel`] and [`Job`], add them to a [`Registry`], and call [`test_main`] from a test or
//! [`main`] from your `main`. Code that does not share this crate's wgpu enters through [`host`].
//!
//! A kernel can also be run directly, with no worker process and no verdict:
//!
//! ```
//! use kernel_assay::{Device, Op, Output, Platform, Problem, Registry};
//!
//! let problem = Problem::<f32>::generate(Op::Spmv, "dense:rows=2,cols=3@values=ones", 0)?;
//! let (registry, device) = (Registry::builtin(), Device::find("cpu")?);
//! let mut kernels = registry.f32_kernels().iter();
//! let kernel = kernels.find(|k| k.op() == Op::Spmv && k.platform() == Platform::Cpu).unwrap();
//!
//! let mut job = kernel.prepare(&device, &problem)?;
//! job.analyse()?;
//! job.reset(&problem.initial_output(0))?;
//! job.run(1)?;
//! assert_eq!(job.read_back()?, Output::Dense(vec![3.0, 3.0]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

// Each of these imports only from those above it.
mod error;

mod spec;

mod memory;
mod record;
mod scalar;
mod split;
mod stream;
mod text_file;

mod distribution;
mod matrix;

mod op;

mod backend;

mod kernel;

mod manifest;
mod native;

mod builtin;
mod planted;

mod suite;

mod run;

mod report;

mod cli;

/// Another name for [`JobError`].
pub use backend::JobError as Fault;
pub use backend::{Cuda, Device, Elapsed, Gpu, JobError};
pub use cli::{main, test_main};
pub use distribution::{Battery, Cdf, Family, Findings, LEVEL, Law, Multinomial};
pub use error::Error;
pub use kernel::{Job, Kernel, Partition, Prepared, Registry, SamplerJob};
pub use matrix::{Csr, Pattern, generate_matrix, read_matrix_market};
pub use native::host;
pub use op::{
    Counting, Output, Problem, Product, Sampler, SparseOutput, SparseProduct, SparseSum, Window,
};
pub use record::TestResult;
pub use scalar::Scalar;
pub use spec::{Dtype, Op, Platform, Schedule};
/// The version of wgpu that [`Gpu`] is built on.
pub use wgpu;
