//! Where the elements of a dense operand lie in its buffer, and how wide each is.

use half::f16;

use super::formats::BSR;
use super::recipe::Recipe;
use crate::backend::JobError;
use crate::formula::{NamedNumbers, Values};
use crate::op::DenseNames;
use crate::scalar::Scalar;

/// A line is a row, or a column if the matrix is column-major. A vector is a column of rows.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// Rows and columns.
    pub shape: [usize; 2],
    /// The same with any that only fill up the last block.
    room: [usize; 2],
    is_column_major: bool,
    /// From the start of one line to that of the next.
    pub ld: usize,
}

impl Placement {
    pub fn tight(shape: [usize; 2], is_column_major: bool) -> Self {
        Self { shape, room: shape, is_column_major, ld: shape[usize::from(!is_column_major)] }
    }

    pub fn of(
        recipe: &Recipe,
        dense: DenseNames,
        numbers: &mut NamedNumbers,
    ) -> Result<Self, JobError> {
        let (mut shape, mut room) = ([1; 2], [1; 2]);
        for (axis, extent) in dense.extents.iter().enumerate() {
            shape[axis] = numbers.number(extent)?.real() as usize;
            let alias = format!("{}.{}", dense.name, ["rows", "cols"][axis]);
            let is_told = recipe.bound.contains(*extent) || recipe.bound.contains(&alias);
            // A kernel that knows the matrix only in blocks cannot stop within one.
            let size =
                recipe.storage.block_size.filter(|_| recipe.bound.contains(BSR[2]) && !is_told);
            let side = size.zip(["a.rows", "a.cols"].iter().position(|side| side == extent));
            room[axis] = shape[axis].next_multiple_of(side.map_or(1, |(size, at)| size[at]));
        }
        let mut placement =
            Self { shape, ..Self::tight(room, recipe.storage.is_column_major(dense.name)) };
        if recipe.bound.contains(dense.ld) {
            // There is always a gap, and a shader may still read each line as `vec4`s.
            placement.ld = (placement.ld + 1).next_multiple_of(4);
        }
        Ok(placement)
    }

    /// Whether it is how the operation itself holds the operand.
    pub fn is_usual(&self) -> bool {
        !self.is_column_major && self.room == self.shape && self.ld == self.shape[1]
    }

    pub fn len(&self) -> usize {
        self.ld * self.room[usize::from(self.is_column_major)]
    }

    pub fn index(&self, row: usize, column: usize) -> usize {
        if self.is_column_major { column * self.ld + row } else { row * self.ld + column }
    }

    fn is_in_a_gap(&self, index: usize) -> bool {
        index % self.ld >= self.room[usize::from(!self.is_column_major)]
    }

    /// In row-major order.
    fn indices(&self) -> impl Iterator<Item = usize> {
        let [rows, cols] = self.shape;
        (0..rows * cols).map(move |at| self.index(at / cols, at % cols))
    }

    pub fn blank<T: Copy>(&self, cell: T, gap: T) -> Vec<T> {
        (0..self.len()).map(|index| if self.is_in_a_gap(index) { gap } else { cell }).collect()
    }

    pub fn lay_out<T: Scalar>(&self, row_major: &[T], gap: T) -> Vec<T> {
        let mut laid = self.blank(T::zero(), gap);
        self.indices().zip(row_major).for_each(|(index, value)| laid[index] = *value);
        laid
    }

    pub fn row_major<T: Copy>(&self, laid: &[T]) -> Vec<T> {
        self.indices().map(|index| laid[index]).collect()
    }

    /// The first index between two lines that no longer holds `gap`.
    pub fn changed_gap<T: Scalar>(&self, laid: &[T], gap: T) -> Option<usize> {
        (0..self.len()).find(|index| self.is_in_a_gap(*index) && laid[*index] != gap)
    }
}

/// A buffer is whole words, so an odd number of values is followed by a NaN.
pub(super) fn to_halves<T: Scalar>(values: &[T]) -> Vec<u16> {
    let mut halves: Vec<u16> =
        values.iter().map(|value| f16::from_f64(value.widen()).to_bits()).collect();
    halves.resize(values.len().next_multiple_of(2), f16::NAN.to_bits());
    halves
}

pub(super) fn from_halves<T: Scalar>(halves: &[u16]) -> Vec<T> {
    halves.iter().map(|bits| T::from_f64(f16::from_bits(*bits).to_f64())).collect()
}
