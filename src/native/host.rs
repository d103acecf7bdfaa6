//! Kernels that are plain functions on host slices.
//!
//! This is the way in for code that uses another version of wgpu, or another API altogether. The
//! function finds its own device, so it runs on the `cpu` backend, and its time is that of the whole
//! call. It returns [`JobError::Unsupported`] for a case outside its domain.
//!
//! ```
//! use kernel_assay::{Op, Registry, host};
//!
//! let kernel = host::product::<f32>("zeros", Op::Spmv, |_product, y| {
//!     y.fill(0.0);
//!     Ok(())
//! });
//! assert_eq!(Registry::default().with_f32(kernel).f32_kernels()[0].name(), "zeros");
//! ```

use std::sync::Arc;

use super::cpu::{afresh, in_place_or_fault};
use crate::backend::{Elapsed, JobError};
use crate::kernel::ClosureKernel;
use crate::kernel::{
    Job, Kernel, SamplerJob, counting_of, product_of, sampled_product_of, sampler_of,
    sparse_product_of, sparse_sum_of, transposition_of,
};
use crate::matrix::Csr;
use crate::op::{
    Counting, Output, Product, SampledProduct, Sampler, SparseOutput, SparseProduct, SparseSum,
    Window,
};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

/// What a sparse result does with entries that come to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zeros {
    /// They stay, as the pattern demands.
    Kept,
    /// They may be left out.
    Dropped,
}

/// `spmv`, `spmm`, `dsmm`, `spmv_t` or `spmm_t`. `update` gets the old output, and leaves the new one
/// in its place.
pub fn product<T: Scalar>(
    name: &'static str,
    op: Op,
    update: impl Fn(&Product<T>, &mut [T]) -> Result<(), JobError> + Send + Sync + 'static,
) -> impl Kernel<T> {
    let update = Arc::new(update);
    ClosureKernel::new(op, name, Platform::Cpu, move |_, problem| {
        let (product, update) = (product_of(problem)?, update.clone());
        in_place_or_fault(None, move |y| update(product, y))
    })
}

/// `spgemm`.
pub fn spgemm<T: Scalar>(
    name: &'static str,
    zeros: Zeros,
    multiply: impl Fn(&SparseProduct<T>) -> Result<SparseOutput<T>, JobError> + Send + Sync + 'static,
) -> impl Kernel<T> {
    let multiply = Arc::new(multiply);
    let kernel = ClosureKernel::new(Op::Spgemm, name, Platform::Cpu, move |_, problem| {
        let (operands, multiply) = (sparse_product_of(problem)?, multiply.clone());
        afresh(move || multiply(operands), |result| result, |_| None)
    });
    if zeros == Zeros::Dropped { kernel.dropping_zeros() } else { kernel }
}

/// `spgeam`.
pub fn spgeam<T: Scalar>(
    name: &'static str,
    zeros: Zeros,
    add: impl Fn(&SparseSum<T>) -> Result<SparseOutput<T>, JobError> + Send + Sync + 'static,
) -> impl Kernel<T> {
    let add = Arc::new(add);
    let kernel = ClosureKernel::new(Op::Spgeam, name, Platform::Cpu, move |_, problem| {
        let (operands, add) = (sparse_sum_of(problem)?, add.clone());
        afresh(move || add(operands), |result| result, |_| None)
    });
    if zeros == Zeros::Dropped { kernel.dropping_zeros() } else { kernel }
}

/// `sddmm`. `multiply` fills a slice with a value for each entry of the sparse operand.
pub fn sddmm<T: Scalar>(
    name: &'static str,
    multiply: impl Fn(&SampledProduct<T>, &mut [T]) -> Result<(), JobError> + Send + Sync + 'static,
) -> impl Kernel<T> {
    let multiply = Arc::new(multiply);
    ClosureKernel::new(Op::Sddmm, name, Platform::Cpu, move |_, problem| {
        let (product, multiply) = (sampled_product_of(problem)?, multiply.clone());
        in_place_or_fault(None, move |values| multiply(product, values))
    })
}

/// `csr_transpose`.
pub fn csr_transpose<T: Scalar>(
    name: &'static str,
    transpose: impl Fn(&Csr<T>) -> Result<SparseOutput<T>, JobError> + Send + Sync + 'static,
) -> impl Kernel<T> {
    let transpose = Arc::new(transpose);
    ClosureKernel::new(Op::CsrTranspose, name, Platform::Cpu, move |_, problem| {
        let (a, transpose) = (transposition_of(problem)?, transpose.clone());
        afresh(move || transpose(a), |result| result, |_| None)
    })
}

/// `multinomial_count`. `count` fills a slice of [`Counting::output_len`] counts.
pub fn multinomial_count(
    name: &'static str,
    count: impl Fn(&Counting, &mut [f32]) -> Result<(), JobError> + Send + Sync + 'static,
) -> impl Kernel<f32> {
    let count = Arc::new(count);
    ClosureKernel::new(Op::MultinomialCount, name, Platform::Cpu, move |_, problem| {
        let (counting, count) = (counting_of(problem)?, count.clone());
        in_place_or_fault(None, move |out| count(counting, out))
    })
}

/// Any other sampler. `draw` fills a slice with the first draws of a seed.
pub fn sampler(
    name: &'static str,
    op: Op,
    draw: impl Fn(&Sampler, u64, &mut [f32]) -> Result<(), JobError> + Send + Sync + 'static,
) -> impl Kernel<f32> {
    let draw = Arc::new(draw);
    ClosureKernel::new(op, name, Platform::Cpu, move |_, problem| {
        Ok(Box::new(Draws {
            sampler: sampler_of(problem)?,
            draw: draw.clone(),
            seed: 0,
            values: Vec::new(),
        }))
    })
}

struct Draws<'a, F> {
    sampler: &'a Sampler,
    draw: Arc<F>,
    seed: u64,
    values: Vec<f32>,
}

impl<F: Fn(&Sampler, u64, &mut [f32]) -> Result<(), JobError>> Job<f32> for Draws<'_, F> {
    fn reset(&mut self, initial: &[f32]) -> Result<(), JobError> {
        initial.first().into_iter().for_each(|poison| self.values.fill(*poison));
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| (self.draw)(self.sampler, self.seed, &mut self.values))
        })
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        Ok(Output::Dense(self.values.clone()))
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        Some(self)
    }
}

impl<F> SamplerJob for Draws<'_, F> {
    fn largest_window(&self) -> usize {
        (1 << 22) / self.sampler.width()
    }

    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        self.seed = window.own_seed();
        self.values.resize(window.count * self.sampler.width(), 0.0);
        Ok(())
    }
}
