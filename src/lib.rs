//! Portable GPU kernels on wgpu, and a harness that checks and times them and yours.
//!
//! [`kernels`] is the library: sparse products and samplers for your own device and buffers. It is
//! all that is left with `default-features = false`. The feature `sanitizer` adds a device that
//! interprets WGSL, and finds races and other hazards in any compute program.
//!
#![cfg_attr(feature = "harness", doc = include_str!("harness.md"))]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod kernels;

#[cfg(feature = "sanitizer")]
pub mod sanitizer;

#[cfg(feature = "sanitizer")]
#[cfg_attr(not(feature = "harness"), allow(dead_code, reason = "references use the rest"))]
mod lowering;

#[cfg(feature = "sanitizer")]
mod source_map;

#[cfg(feature = "sanitizer")]
#[cfg_attr(not(feature = "harness"), allow(dead_code, reason = "the browser uses the rest"))]
mod virtual_device;

/// The version of wgpu that this crate is built on.
pub use wgpu;

// Each of these imports only from those above it.
#[cfg(feature = "harness")]
mod abridge;

#[cfg(feature = "harness")]
mod error;

#[cfg(feature = "harness")]
mod spec;

#[cfg(feature = "harness")]
mod memory;

#[cfg(feature = "harness")]
mod record;

#[cfg(feature = "harness")]
mod scalar;

#[cfg(feature = "harness")]
mod split;

#[cfg(feature = "harness")]
mod stream;

#[cfg(feature = "harness")]
mod text_file;

#[cfg(feature = "harness")]
mod shader_text;

#[cfg(feature = "harness")]
mod shader_module;

#[cfg(feature = "harness")]
mod bounded;

#[cfg(feature = "harness")]
mod formula;

#[cfg(feature = "harness")]
mod distribution;

#[cfg(feature = "harness")]
mod matrix;

#[cfg(feature = "harness")]
mod op;

#[cfg(feature = "harness")]
mod browser;

#[cfg(feature = "harness")]
mod backend;

#[cfg(feature = "harness")]
mod kernel;

#[cfg(feature = "harness")]
mod manifest;

#[cfg(feature = "harness")]
mod portability;

#[cfg(feature = "harness")]
mod native;

#[cfg(feature = "harness")]
mod builtin;

#[cfg(feature = "harness")]
mod planted;

#[cfg(feature = "harness")]
mod suite;

#[cfg(feature = "harness")]
mod run;

#[cfg(feature = "harness")]
mod report;

#[cfg(feature = "harness")]
mod cli;

#[cfg(feature = "harness")]
pub use {
    backend::{Cuda, Device, Elapsed, Gpu, JobError, JobError as Fault},
    cli::{main, test_main},
    distribution::{Battery, Categorical, Cdf, Findings, LEVEL, Law, Multinomial},
    error::Error,
    kernel::{Job, Kernel, Partition, Prepared, Registry, SamplerJob},
    kernels::Distribution as Family,
    matrix::{Csr, Pattern, generate_matrix, read_matrix_market},
    native::host,
    op::{
        Arrays, Counting, Output, Problem, Product, SampledProduct, Sampler, SparseOutput,
        SparseProduct, SparseSum, Transposition, Window,
    },
    record::TestResult,
    scalar::Scalar,
    spec::{Dtype, Irregularity, Op, OpName, Platform, Schedule},
};
