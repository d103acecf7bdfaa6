//! Compressed sparse rows, on the host and on the device.

use std::marker::PhantomData;

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::engine::check_buffer;
use super::error::{Error, Result, require};
use super::{Context, Real};

/// What shaders call the buffers of a matrix, or of a pair.
pub(super) const ARRAYS: [&str; 3] = ["row_ptr", "col_idx", "values"];

/// The size of a sparse matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub struct Shape {
    pub rows: usize,
    pub cols: usize,
    /// Stored entries, explicit zeros included.
    pub nnz: usize,
}

impl Shape {
    /// The most rows or columns.
    pub const MAX_DIMENSION: usize = 1 << 28;
    /// The most entries. Rows plus entries must fit a `u32`, and other libraries index with `i32`.
    pub const MAX_ENTRIES: usize = i32::MAX as usize;

    /// Refuses a size past those limits.
    ///
    /// # Errors
    /// Names the limit.
    pub fn check(self) -> Result<()> {
        let (Self { rows, cols, nnz }, most) = (self, Self::MAX_DIMENSION);
        let cause = match (rows.max(cols) > most, nnz > Self::MAX_ENTRIES) {
            (true, _) => {
                format!("{rows} x {cols} is too large: the limit is {most} rows or columns")
            }
            (_, true) => format!("{nnz} entries are too many: the limit is {}", Self::MAX_ENTRIES),
            _ => return Ok(()),
        };
        Err(Error::Limit(cause))
    }

    /// Of the three arrays of a CSR matrix.
    pub(super) fn bytes<T>(self) -> usize {
        4 * (self.rows + 1) + self.nnz * (4 + size_of::<T>())
    }

    /// Shaders load entries four at a time.
    pub(super) fn padded_nnz(self) -> usize {
        self.nnz.max(1).next_multiple_of(4)
    }

    pub(super) fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, ..self }
    }

    /// Refuses dense operands of `width` vectors that shaders could not index.
    pub(super) fn check_dense(self, width: usize) -> Result<()> {
        let (elements, limit) = (self.rows.max(self.cols).saturating_mul(width), Self::MAX_ENTRIES);
        let cause =
            || format!("a dense operand of {elements} elements is past the limit of {limit}");
        if elements > limit { Err(Error::Limit(cause())) } else { Ok(()) }
    }
}

/// A CSR matrix in your own memory. Each row's columns are sorted and unique.
#[derive(Clone, Copy, Debug)]
pub struct CsrSlices<'a, T> {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// Where each row starts, and where the last one ends.
    pub row_ptr: &'a [u32],
    /// Each entry's column.
    pub col_idx: &'a [u32],
    /// Each entry's value.
    pub values: &'a [T],
}

impl<T> CsrSlices<'_, T> {
    /// Its rows, columns and entries.
    pub fn shape(&self) -> Shape {
        Shape { rows: self.rows, cols: self.cols, nnz: self.col_idx.len() }
    }

    /// Checks the arrays, whose pointers and columns count from `base`.
    ///
    /// # Errors
    /// Names the first pointer or column that breaks the rules.
    pub fn check(&self, base: u32) -> Result<()> {
        let (Shape { rows, cols, nnz }, row_ptr) = (self.shape(), self.row_ptr);
        self.shape().check()?;
        let (pointers, given) = (row_ptr.len(), self.values.len());
        require!(pointers == rows + 1, "{rows} rows need {} pointers, not {pointers}", rows + 1);
        require!(row_ptr[0] == base, "row pointers start at {}, not {base}", row_ptr[0]);
        if let Some(row) = row_ptr.windows(2).position(|pair| pair[0] > pair[1]) {
            let (start, end) = (row_ptr[row], row_ptr[row + 1]);
            return Err(Error::Invalid(format!("row {row} runs backwards, from {start} to {end}")));
        }
        let last = row_ptr[rows];
        require!(
            (last - base) as usize == nnz,
            "row pointers end at {last}, but there are {nnz} entries"
        );
        require!(given == nnz, "{nnz} entries need as many values, not {given}");
        for (row, ends) in row_ptr.windows(2).enumerate() {
            let columns = &self.col_idx[(ends[0] - base) as usize..(ends[1] - base) as usize];
            if let Some(&[left, right]) = columns.windows(2).find(|pair| pair[0] >= pair[1]) {
                let fault = if left == right { "repeated" } else { "unsorted" };
                return Err(Error::Invalid(format!(
                    "row {row} has {fault} columns: {left}, then {right}"
                )));
            }
            for column in [columns.last(), columns.first()].into_iter().flatten() {
                let is_inside = (column.wrapping_sub(base) as usize) < cols;
                require!(is_inside, "row {row} has column {column}, of only {cols}");
            }
        }
        Ok(())
    }
}

/// A CSR matrix in three buffers. Clones share them.
///
/// `T` is a [`Real`], or `u16` for the bits of f16 values, which
/// [`Spmv::of_f16`](super::Spmv::of_f16) and [`Spmm::of_f16`](super::Spmm::of_f16) take.
///
/// Plans read the values each time that they run, so you may write new ones to
/// [`values`](Self::values). One that was told its [calls](super::Options::calls) may have a copy to
/// update. A new pattern needs a new plan.
#[derive(Clone, Debug)]
pub struct DeviceCsr<T> {
    shape: Shape,
    buffers: [wgpu::Buffer; 3],
    scalar: PhantomData<T>,
}

impl<T: Pod> DeviceCsr<T> {
    /// Checks a matrix that counts from 0, and copies it to the device.
    ///
    /// # Errors
    /// If it is not valid CSR, or is past the device's limits.
    pub fn upload(context: &Context, matrix: CsrSlices<'_, T>) -> Result<Self> {
        matrix.check(0)?;
        let values = match size_of::<T>().is_multiple_of(4) {
            true => context.upload_parts("values", &[matrix.values])?,
            // This fills up the last word with zeros.
            false => context
                .upload_parts::<u32>("values", &[&bytemuck::pod_collect_to_vec(matrix.values)])?,
        };
        Self::from_buffers(
            matrix.shape(),
            context.upload_parts("row_ptr", &[matrix.row_ptr])?,
            context.upload_parts("col_idx", &[matrix.col_idx])?,
            values,
        )
    }

    /// Zeroed buffers for a result of this shape.
    ///
    /// # Errors
    /// If they are past the device's limits.
    pub fn allocate(context: &Context, shape: Shape) -> Result<Self> {
        shape.check()?;
        Self::from_buffers(
            shape,
            context.storage("row_ptr", 4 * (shape.rows + 1))?,
            context.storage("col_idx", shape.nnz.saturating_mul(4))?,
            context.storage("values", shape.nnz.saturating_mul(size_of::<T>()))?,
        )
    }

    /// A matrix that is already on the device. Its contents are taken on trust.
    ///
    /// Shaders load entries four at a time, so `col_idx` and `values` need room for a multiple of
    /// four entries, and at least four. Fill the spare ones with zeros.
    ///
    /// # Errors
    /// If a buffer is too short, or lacks the usage `STORAGE`.
    pub fn from_buffers(
        shape: Shape,
        row_ptr: wgpu::Buffer,
        col_idx: wgpu::Buffer,
        values: wgpu::Buffer,
    ) -> Result<Self> {
        shape.check()?;
        check_buffer("row_ptr", &row_ptr, 4 * (shape.rows + 1), BufferUsages::STORAGE)?;
        for (name, buffer, size) in [("col_idx", &col_idx, 4), ("values", &values, size_of::<T>())]
        {
            let (bytes, entries) = (shape.padded_nnz().saturating_mul(size), shape.nnz);
            check_buffer(name, buffer, 0, BufferUsages::STORAGE)?;
            let held = buffer.size();
            require!(
                held >= bytes as u64,
                "`{name}` holds {held} bytes, and needs {bytes}: {entries} entries, padded to a multiple of four"
            );
        }
        Ok(Self { shape, buffers: [row_ptr, col_idx, values], scalar: PhantomData })
    }

    /// Its rows, columns and entries.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// `rows + 1` `u32`s: where each row starts, and where the last one ends.
    pub fn row_ptr(&self) -> &wgpu::Buffer {
        &self.buffers[0]
    }

    /// A `u32` for each entry.
    pub fn col_idx(&self) -> &wgpu::Buffer {
        &self.buffers[1]
    }

    /// A `T` for each entry.
    pub fn values(&self) -> &wgpu::Buffer {
        &self.buffers[2]
    }

    /// The three buffers, if `context` can bind them.
    pub(super) fn operands(&self, context: &Context) -> Result<[wgpu::Buffer; 3]> {
        let entries = self.shape.padded_nnz();
        Ok([
            context.operand::<u32>("row_ptr", self.row_ptr(), self.shape.rows + 1)?,
            context.operand::<u32>("col_idx", self.col_idx(), entries)?,
            context.operand::<T>("values", self.values(), entries)?,
        ])
    }
}

/// Refuses `f64` on a device that has none.
pub(super) fn check_scalar<T: Real>(context: &Context) -> Result<()> {
    match T::WGSL == "f32" || context.profile().features.contains(wgpu::Features::SHADER_F64) {
        true => Ok(()),
        false => Err(Error::Limit("the device has no f64".into())),
    }
}

/// WebGPU cannot write to a buffer that the same pass has under another name.
pub(super) fn check_apart(
    outputs: &[(&str, &wgpu::Buffer)],
    inputs: &[&wgpu::Buffer],
) -> Result<()> {
    for (at, (name, output)) in outputs.iter().enumerate() {
        let mut others = outputs[..at].iter().map(|other| other.1).chain(inputs.iter().copied());
        require!(
            others.all(|other| other != *output),
            "`{name}` is written, so it needs a buffer of its own"
        );
    }
    Ok(())
}
