//! The buffers and numbers that an operation offers a manifest.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::matrix::{Csr, Pattern};
use crate::scalar::Scalar;

/// The names of one sparse matrix.
pub(super) struct MatrixNames {
    /// Pointers, indices and values.
    pub arrays: [&'static str; 3],
    /// Of the matrix in CSR that has these arrays: its rows, columns, entries and longest row.
    pub sizes: [&'static str; 4],
}

pub(super) const A: MatrixNames = MatrixNames {
    arrays: ["a.row_ptr", "a.col_idx", "a.values"],
    sizes: ["a.rows", "a.cols", "a.nnz", "a.max_row_len"],
};
pub(super) const B: MatrixNames = MatrixNames {
    arrays: ["b.row_ptr", "b.col_idx", "b.values"],
    sizes: ["b.rows", "b.cols", "b.nnz", "b.max_row_len"],
};
/// The arrays of a sparse result.
pub(super) const C: [&str; 3] = ["c.row_ptr", "c.col_idx", "c.values"];

/// What a buffer's elements are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Content {
    Indices,
    Scalars,
    /// A discrete law's draws, which a shader may write as floats or as integers.
    Counts,
}

#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub name: &'static str,
    pub content: Content,
    pub is_output: bool,
}

/// A dense buffer, which a manifest may have laid out in its own way.
#[derive(Clone, Copy)]
pub(crate) struct DenseNames {
    pub name: &'static str,
    /// The numbers that give its rows and its columns. A vector has only the first.
    pub extents: &'static [&'static str],
    /// The number that gives its leading dimension, if it is a matrix.
    pub ld: &'static str,
}

#[derive(Default)]
pub(crate) struct Vocabulary {
    /// Buffers, in the order that shaders tend to declare them.
    pub inputs: Vec<(&'static str, Content)>,
    pub outputs: Vec<(&'static str, Content)>,
    /// Those of the buffers that are dense vectors or row-major matrices.
    pub dense: Vec<DenseNames>,
    /// Numbers that are integers.
    pub whole: Vec<&'static str>,
    pub real: Vec<&'static str>,
    /// Numbers that a kernel need not bind, each with the only value that it is then given.
    pub assumptions: Vec<(&'static str, f64)>,
    /// Numbers that no kernel can be right without.
    pub essentials: Vec<&'static str>,
}

impl Vocabulary {
    pub fn buffers(&self) -> impl Iterator<Item = Offer> {
        let offer = |is_output| move |&(name, content)| Offer { name, content, is_output };
        self.inputs.iter().map(offer(false)).chain(self.outputs.iter().map(offer(true)))
    }

    pub fn numbers(&self) -> impl Iterator<Item = &'static str> {
        self.whole.iter().chain(&self.real).copied()
    }
}

pub(super) fn sparse_buffers(names: [&'static str; 3]) -> Vec<(&'static str, Content)> {
    names.into_iter().zip([Content::Indices, Content::Indices, Content::Scalars]).collect()
}

/// One case's input buffers, by name.
pub(crate) type Buffers<'a> = Vec<(&'static str, Cow<'a, [u8]>)>;

/// One case's numbers, by name.
#[derive(Default)]
pub(crate) struct Quantities {
    pub whole: Vec<(&'static str, usize)>,
    /// As [`Scalar::as_typed`] gives them.
    pub real: Vec<(&'static str, f64)>,
}

impl Quantities {
    /// Each with the very value that a kernel gets.
    pub fn exactly<T: Scalar>(self) -> Map<String, Value> {
        let exact = |typed: f64| match T::from_f64(typed).widen() {
            finite if finite.is_finite() => Value::from(finite),
            // JSON has no such number, and Python's `float` reads this text.
            infinite => infinite.to_string().into(),
        };
        let whole = self.whole.into_iter().map(|(name, count)| (name.into(), count.into()));
        whole.chain(self.real.into_iter().map(|(name, real)| (name.into(), exact(real)))).collect()
    }
}

pub(super) fn bytes<'a, V: bytemuck::Pod>(values: impl Into<Cow<'a, [V]>>) -> Cow<'a, [u8]> {
    match values.into() {
        Cow::Borrowed(values) => Cow::Borrowed(bytemuck::cast_slice(values)),
        Cow::Owned(values) => Cow::Owned(bytemuck::pod_collect_to_vec(&values)),
    }
}

pub(super) fn scales<T: Scalar>([alpha, beta]: [T; 2]) -> Vec<(&'static str, f64)> {
    vec![("alpha", alpha.as_typed()), ("beta", beta.as_typed())]
}

impl MatrixNames {
    pub fn buffers_of<'a, T: Scalar>(&self, matrix: &'a Csr<T>) -> Buffers<'a> {
        let arrays = [bytes(matrix.row_ptr()), bytes(matrix.col_idx()), bytes(matrix.values())];
        self.arrays.into_iter().zip(arrays).collect()
    }

    pub fn sizes_of(&self, matrix: &Pattern) -> Vec<(&'static str, usize)> {
        let sizes = [matrix.rows(), matrix.cols(), matrix.nnz(), matrix.max_row_len()];
        self.sizes.into_iter().zip(sizes).collect()
    }
}
