//! The operations. Each has a folder, and the files beside the folders are what they share.
//!
//! A [`Descriptor`] tells of an operation in general. [`Operands`] and [`Operation`] tell of one case.

mod any_input;
mod bound;
mod dense;
mod descriptor;
mod explicit;
mod export;
mod half;
mod hints;
mod input;
mod reference;
mod sparse_output;
#[cfg(test)]
mod tests;
mod values;
mod verdict;
mod vocabulary;

mod arrays;
mod product;
mod sample;
mod sddmm;
mod spgeam;
mod spgemm;
mod transpose;

use std::borrow::Cow;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::half::Half;
pub(crate) use any_input::AnyInput;
pub use arrays::Arrays;
pub(crate) use arrays::{
    ArrayInput, Declaration, Definition, Mode, allow_commands, command_timeout, declare_all,
};
pub(crate) use dense::transpose_dense;
pub(crate) use descriptor::{Descriptor, ResultKind};
pub(crate) use explicit::Explicit;
pub(crate) use export::Export;
pub(crate) use input::{Bases, Dense, Input, MAX_WIDTH, Partner, Setting};
pub use product::Product;
pub(crate) use reference::Reference;
pub(crate) use sample::SamplerInput;
pub use sample::{Counting, Sampler, Window};
pub use sddmm::SampledProduct;
pub(crate) use sparse_output::INDEX_POISON;
pub use sparse_output::SparseOutput;
pub use spgeam::SparseSum;
pub use spgemm::SparseProduct;
pub use transpose::Transposition;
pub(crate) use values::ValueMode;
pub(crate) use verdict::Verdict;
use vocabulary::Quantities;
pub(crate) use vocabulary::{Buffers, Content, DenseNames, Offer, Vocabulary};

use crate::error::{Error, Result, ensure};
use crate::matrix::{Csr, Loader};
use crate::record::InputClass;
use crate::scalar::Scalar;
use crate::spec::{Dtype, Op};

/// Each folder's operations.
const DESCRIPTORS: &[fn() -> Vec<Descriptor>] = &[
    product::descriptors,
    spgemm::descriptors,
    spgeam::descriptors,
    sddmm::descriptors,
    transpose::descriptors,
    sample::descriptors,
];

/// The operands of one case, already rounded to `T`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Problem<T> {
    /// `spmv`, `spmm`, `dsmm`, `spmv_t` or `spmm_t`.
    Product(Product<T>),
    /// `spgemm`.
    Spgemm(SparseProduct<T>),
    /// `spgeam`.
    Spgeam(SparseSum<T>),
    /// A sampler. Which draws it makes is said later, by [`Window`]s.
    Sample(Sampler),
    /// `multinomial_count`.
    Count(Counting),
    /// `sddmm`.
    Sddmm(SampledProduct<T>),
    /// `csr_transpose`.
    Transpose(Transposition<T>),
    /// An operation that is data. `T` is `f32`.
    Arrays(Arrays),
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

/// How a case's operands are handed to other people's code.
pub(crate) trait Operands {
    /// Under the names of the operation's vocabulary, as are the numbers.
    fn buffers(&self) -> Buffers<'_>;

    fn numbers(&self) -> Quantities;

    /// Writes each operand, and notes a `description` of the result in terms of them.
    fn export(&self, export: &mut Export) -> Result<()>;
}

/// What judging and timing need from a case that has one right answer.
pub(crate) trait Operation<T: Scalar> {
    /// The first sparse operand.
    fn matrix(&self) -> Option<&Csr<T>>;

    /// The most items that a row-based kernel meets in one row.
    fn longest_row(&self) -> usize;

    /// The result's extents, whether it is dense or sparse.
    fn output_shape(&self) -> Vec<usize>;

    /// As [`Problem::initial_output`].
    fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        Cow::Owned(vec![values::poison(run)])
    }

    /// How many runs may follow one reset, where each feeds on the last one's output.
    fn sound_repeats(&self) -> u32 {
        u32::MAX
    }

    /// Why the result is too large to ask for, if it is. This is much quicker than a reference.
    fn refusal(&self) -> Option<String> {
        None
    }

    /// The result to judge kernels by, or why the two reference libraries do not give one.
    fn reference(&self) -> Result<Reference, String>;

    fn judge(&self, reference: &Reference, output: &Output<T>, drops_zeros: bool) -> Verdict;

    fn flops_and_bytes(&self, reference: &Reference) -> (u64, u64);

    /// Those of the bytes that are both read and written.
    fn bytes_counted_twice(&self) -> u64 {
        0
    }

    fn input_class(&self) -> Option<InputClass> {
        None
    }

    fn hash(&self) -> String;

    /// The case in a form that parts can be cut from, if the operation shrinks.
    fn explicit(&self) -> Option<Explicit<T>>;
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
            AnyInput::Sparse(input) => input.op.builder()(input, loader),
            AnyInput::Sampler(input) => Ok(input.problem(loader.seed)),
            AnyInput::Arrays(input) => {
                ensure!(T::DTYPE == Dtype::F32, "{} has no cases in f64", input.definition.op);
                match input.refusal() {
                    Some(why) => Err(Error::Invalid(format!("this case cannot be run: {why}"))),
                    None => Ok(Self::Arrays(Arrays::new(input.clone(), loader.seed))),
                }
            }
        }
    }

    pub(crate) fn operands(&self) -> &dyn Operands {
        match self {
            Self::Product(product) => product,
            Self::Spgemm(product) => product,
            Self::Spgeam(sum) => sum,
            Self::Sddmm(product) => product,
            Self::Transpose(transposition) => transposition,
            Self::Count(counting) => counting,
            Self::Sample(sampler) => sampler,
            Self::Arrays(arrays) => arrays,
        }
    }

    /// `None` for a sampler, whose draws have no one right answer.
    pub(crate) fn operation(&self) -> Option<&dyn Operation<T>> {
        match self {
            Self::Product(product) => Some(product),
            Self::Spgemm(product) => Some(product),
            Self::Spgeam(sum) => Some(sum),
            Self::Sddmm(product) => Some(product),
            Self::Transpose(transposition) => Some(transposition),
            Self::Count(counting) => Some(counting),
            Self::Arrays(arrays) => Some(arrays),
            Self::Sample(_) => None,
        }
    }

    /// The operands of `spmv`, `spmm`, `dsmm`, `spmv_t` or `spmm_t`.
    pub fn product(&self) -> Option<&Product<T>> {
        if let Self::Product(product) = self { Some(product) } else { None }
    }

    /// The operands of an operation that is data.
    pub fn arrays(&self) -> Option<&Arrays> {
        if let Self::Arrays(arrays) = self { Some(arrays) } else { None }
    }

    /// The first sparse operand, if there is one.
    pub fn matrix(&self) -> Option<&Csr<T>> {
        self.operation()?.matrix()
    }

    /// What the output holds before run number `run`: the old `y` where beta uses it, and
    /// otherwise a poison that differs from one run to the next. For a sparse result or a sampler,
    /// whose size is not known yet, this is a single value to fill it with.
    pub fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        match self.operation() {
            Some(operation) => operation.initial_output(run),
            None => Cow::Owned(vec![values::poison(run)]),
        }
    }

    pub(crate) fn explicit(&self) -> Option<Explicit<T>> {
        self.operation()?.explicit()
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
