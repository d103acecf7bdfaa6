//! The operations: operands, reference results, error bounds, flops and bytes.

mod bound;
mod input;
mod product;
mod product_reference;
#[cfg(test)]
mod tests;
mod values;
mod verdict;

use std::borrow::Cow;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use input::{Input, MAX_WIDTH};
pub use product::Product;
pub(crate) use product::transpose_dense;
pub(crate) use values::ValueMode;
pub(crate) use verdict::{Reference, Verdict};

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
}

/// What a kernel computed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output<T> {
    /// A vector, or a row-major matrix.
    Dense(Vec<T>),
}

impl<T: Scalar> Problem<T> {
    /// Builds the operands that the last part of a case id describes.
    ///
    /// # Errors
    /// If `input` is malformed, too large, or names a file that cannot be read.
    pub fn generate(op: Op, input: &str, seed: u64) -> Result<Self> {
        Self::build(&Input::parse(op, input)?, &mut Loader::new(seed))
    }

    pub(crate) fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        Product::build(input, loader).map(Self::Product)
    }

    /// The operands of `spmv`, `spmm` or `dsmm`.
    pub fn product(&self) -> Option<&Product<T>> {
        let Self::Product(product) = self;
        Some(product)
    }

    /// The first sparse operand.
    pub fn matrix(&self) -> &Csr<T> {
        let Self::Product(product) = self;
        &product.a
    }

    /// What the output holds before run number `run`: the old `y` where beta uses it, and
    /// otherwise a poison that differs from one run to the next.
    pub fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        let Self::Product(product) = self;
        product.initial_output(run)
    }

    /// The most items that a row-based kernel meets in one row.
    pub(crate) fn longest_row(&self) -> usize {
        self.matrix().max_row_len()
    }

    /// The result to judge kernels by, or why the two reference libraries do not give one.
    pub(crate) fn reference(&self) -> Result<Reference, String> {
        let Self::Product(product) = self;
        product_reference::compute(product)
    }

    pub(crate) fn judge(&self, reference: &Reference, output: &Output<T>) -> Verdict {
        let (Self::Product(product), Output::Dense(values)) = (self, output);
        reference.judge(values, |index| product.describe_element(index))
    }

    pub(crate) fn flops_and_bytes(&self) -> (u64, u64) {
        let Self::Product(product) = self;
        product.flops_and_bytes()
    }

    pub(crate) fn hash(&self) -> String {
        let Self::Product(Product { a, x, y, alpha, beta, width, .. }) = self;
        let shape = [a.rows(), a.cols(), *width].map(|extent| extent as u64);
        let [row_ptr, col_idx] = [a.row_ptr(), a.col_idx()].map(bytemuck::cast_slice);
        let scales = [*alpha, *beta];
        let [values, x, y, scales] = [a.values(), x, y, &scales].map(bytemuck::cast_slice);
        hash(&[bytemuck::cast_slice(&shape), row_ptr, col_idx, values, x, y, scales])
    }
}

impl<T: Scalar> Output<T> {
    pub(crate) fn hash(&self) -> String {
        let Self::Dense(values) = self;
        hash(&[bytemuck::cast_slice(values)])
    }
}

fn hash(parts: &[&[u8]]) -> String {
    let blocks = parts.par_iter().flat_map(|part| part.par_chunks(1 << 22));
    let digests: Vec<u64> = blocks.map(xxh3_64).collect();
    format!("{:016x}", xxh3_64(bytemuck::cast_slice(&digests)))
}
