//! The operations: operands, reference results, error bounds, flops and bytes.

mod any_input;
mod bound;
mod counting;
mod explicit;
mod input;
mod product;
mod product_reference;
mod reference;
mod sampling;
mod sparse_output;
mod spgeam;
mod spgemm;
#[cfg(test)]
mod tests;
mod values;
mod verdict;

use std::borrow::Cow;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use any_input::AnyInput;
pub use counting::Counting;
pub(crate) use explicit::Explicit;
pub(crate) use input::{Bases, Dense, Input, MAX_WIDTH, Partner};
pub use product::Product;
pub(crate) use product::transpose_dense;
pub(crate) use reference::Reference;
pub(crate) use sampling::SamplerInput;
pub use sampling::{Sampler, Window};
pub use sparse_output::SparseOutput;
pub use spgeam::SparseSum;
pub use spgemm::SparseProduct;
pub(crate) use values::ValueMode;
pub(crate) use verdict::Verdict;

use crate::error::Result;
use crate::matrix::{Csr, Loader};
use crate::scalar::Scalar;
use crate::spec::Op;

/// The operands of one case, already rounded to `T`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Problem<T> {
    /// `spmv`, `spmm` or `dsmm`.
    Product(Product<T>),
    /// `spgemm`.
    Spgemm(SparseProduct<T>),
    /// `spgeam`.
    Spgeam(SparseSum<T>),
    /// A sampler. Which draws it makes is said later, by [`Window`]s.
    Sample(Sampler),
    /// `multinomial_count`.
    Count(Counting),
}

/// What a kernel computed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output<T> {
    /// A vector, or a row-major matrix.
    Dense(Vec<T>),
    /// A matrix in CSR.
    Sparse(SparseOutput<T>),
}

/// What judging and timing need from each operation.
pub(crate) trait Operation<T> {
    /// The first sparse operand.
    fn matrix(&self) -> Option<&Csr<T>>;

    /// The most items that a row-based kernel meets in one row.
    fn longest_row(&self) -> usize;

    /// Why the result is too large to ask for, if it is. This is much quicker than a reference.
    fn refusal(&self) -> Option<String> {
        None
    }

    /// The result to judge kernels by, or why the two reference libraries do not give one.
    fn reference(&self) -> Result<Reference, String>;

    fn judge(&self, reference: &Reference, output: &Output<T>, drops_zeros: bool) -> Verdict;

    fn flops_and_bytes(&self, reference: &Reference) -> (u64, u64);

    fn hash(&self) -> String;
}

impl<T: Scalar> Problem<T> {
    /// Builds the operands that the last part of a case id describes.
    ///
    /// # Errors
    /// If `input` is malformed or too large, its shapes do not fit, or its file cannot be read.
    pub fn generate(op: Op, input: &str, seed: u64) -> Result<Self> {
        Self::build(&AnyInput::parse(op, input)?, &mut Loader::new(seed))
    }

    pub(crate) fn build(input: &AnyInput, loader: &mut Loader) -> Result<Self> {
        match input {
            AnyInput::Sparse(input) => match input.op {
                Op::Spgemm => SparseProduct::build(input, loader).map(Self::Spgemm),
                Op::Spgeam => SparseSum::build(input, loader).map(Self::Spgeam),
                _ => Product::build(input, loader).map(Self::Product),
            },
            AnyInput::Sampler(SamplerInput { sampler, draws, .. }) => Ok(match sampler {
                Sampler::Multinomial(law) if law.op() == Op::MultinomialCount => {
                    Self::Count(Counting::build(law, *draws, loader.seed))
                }
                _ => Self::Sample(sampler.clone()),
            }),
        }
    }

    /// `None` for a sampler, whose draws have no one right answer.
    pub(crate) fn operation(&self) -> Option<&dyn Operation<T>> {
        match self {
            Self::Product(product) => Some(product),
            Self::Spgemm(product) => Some(product),
            Self::Spgeam(sum) => Some(sum),
            Self::Count(counting) => Some(counting),
            Self::Sample(_) => None,
        }
    }

    /// The operands of `spmv`, `spmm` or `dsmm`.
    pub fn product(&self) -> Option<&Product<T>> {
        if let Self::Product(product) = self { Some(product) } else { None }
    }

    /// The first sparse operand, if there is one.
    pub fn matrix(&self) -> Option<&Csr<T>> {
        self.operation()?.matrix()
    }

    /// What the output holds before run number `run`: the old `y` where beta uses it, and
    /// otherwise a poison that differs from one run to the next. For a sparse result or a sampler,
    /// whose size is not known yet, this is a single value to fill it with.
    pub fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        match self {
            Self::Product(product) => product.initial_output(run),
            Self::Count(counting) => Cow::Owned(vec![values::poison(run); counting.output_len()]),
            _ => Cow::Owned(vec![values::poison(run)]),
        }
    }
}

impl<T: Scalar> Output<T> {
    pub(crate) fn hash(&self) -> String {
        match self {
            Self::Dense(values) => hash(&[], &[values], &[]),
            Self::Sparse(matrix) => {
                hash(&[&matrix.row_ptr, &matrix.col_idx], &[&matrix.values], &[])
            }
        }
    }

    pub(crate) fn nnz(&self) -> Option<u64> {
        if let Self::Sparse(matrix) = self { Some(matrix.col_idx.len() as u64) } else { None }
    }
}

fn hash<T: Scalar>(indices: &[&[u32]], scalars: &[&[T]], matrices: &[&Csr<T>]) -> String {
    use bytemuck::cast_slice;
    let mut parts: Vec<&[u8]> = indices.iter().map(|part| cast_slice(part)).collect();
    parts.extend(scalars.iter().map(|part| cast_slice::<T, u8>(part)));
    let widths: Vec<u32> = matrices.iter().map(|matrix| matrix.cols() as u32).collect();
    parts.push(cast_slice(&widths));
    for matrix in matrices {
        parts.extend([
            cast_slice::<u32, u8>(matrix.row_ptr()),
            cast_slice(matrix.col_idx()),
            cast_slice(matrix.values()),
        ]);
    }
    let blocks = parts.par_iter().flat_map(|part| part.par_chunks(1 << 22));
    let digests: Vec<u64> = blocks.map(xxh3_64).collect();
    format!("{:016x}", xxh3_64(cast_slice(&digests)))
}

/// The bytes of a CSR matrix.
fn csr_bytes<T>(rows: usize, nnz: usize) -> u64 {
    ((rows + 1 + nnz) * size_of::<u32>() + nnz * size_of::<T>()) as u64
}
