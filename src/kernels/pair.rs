//! The two operands of a sparse product or sum.

use std::marker::PhantomData;

use wgpu::BufferUsages;

use super::engine::check_buffer;
use super::error::{Result, require};
use super::thresholds::spgeam::GLANCES;
use super::{Context, CsrSlices, DeviceCsr, Real, Shape};

/// The operands A and B of an [`Spgemm`](super::Spgemm) or [`Spgeam`](super::Spgeam).
///
/// WebGPU promises a shader only eight storage buffers, and three CSR matrices would take nine. So
/// each buffer here holds A's array and then B's. Clones share them.
#[derive(Clone, Debug)]
pub struct CsrPair<T> {
    pub(super) shapes: [Shape; 2],
    /// What each one's pointers and columns count from.
    pub(super) bases: [u32; 2],
    /// Row pointers, columns and values.
    pub(super) buffers: [wgpu::Buffer; 3],
    /// False if they are known to differ.
    pub(super) may_share_pattern: bool,
    scalar: PhantomData<T>,
}

impl<T: Real> CsrPair<T> {
    /// Checks two matrices and copies them to the device. For a sum, each may count its pointers
    /// and columns from 1, which its first row pointer tells.
    ///
    /// # Errors
    /// If either is not valid CSR, or they are past the device's limits.
    pub fn upload(context: &Context, a: CsrSlices<'_, T>, b: CsrSlices<'_, T>) -> Result<Self> {
        let bases = [a, b].map(|matrix| u32::from(matrix.row_ptr.first() == Some(&1)));
        a.check(bases[0])?;
        b.check(bases[1])?;
        let shapes = [a.shape(), b.shape()];
        let mut glances = (0..shapes[0].nnz).step_by(shapes[0].nnz / GLANCES + 2);
        let agree = |at: usize| a.col_idx[at] - bases[0] == b.col_idx[at] - bases[1];
        let values = context.upload_parts("values", &[a.values, b.values])?;
        let col_idx = context.upload_parts("col_idx", &[a.col_idx, b.col_idx])?;
        Ok(Self {
            shapes,
            bases,
            buffers: [context.upload_parts("row_ptr", &[a.row_ptr, b.row_ptr])?, col_idx, values],
            may_share_pattern: shapes[0] == shapes[1] && glances.all(agree),
            scalar: PhantomData,
        })
    }

    /// Submits a copy of two matrices that are already on the device.
    ///
    /// # Errors
    /// If a buffer lacks the usage `COPY_SRC`, or together they are past the device's limits.
    pub fn join(context: &Context, a: &DeviceCsr<T>, b: &DeviceCsr<T>) -> Result<Self> {
        let shapes = [a.shape(), b.shape()];
        let arrays = [
            ("row_ptr", [a.row_ptr(), b.row_ptr()], shapes.map(|shape| 4 * (shape.rows + 1))),
            ("col_idx", [a.col_idx(), b.col_idx()], shapes.map(|shape| 4 * shape.nnz)),
            ("values", [a.values(), b.values()], shapes.map(|shape| size_of::<T>() * shape.nnz)),
        ];
        let mut encoder = context.device().create_command_encoder(&Default::default());
        let [row_ptr, col_idx, values] = arrays.map(|(name, parts, bytes)| {
            let joined = context.storage(name, bytes[0].saturating_add(bytes[1]))?;
            copy_both(&mut encoder, name, parts, bytes, &joined).map(|()| joined)
        });
        let buffers = [row_ptr?, col_idx?, values?];
        context.queue().submit([encoder.finish()]);
        let may_share_pattern = shapes[0] == shapes[1];
        Ok(Self { shapes, bases: [0; 2], buffers, may_share_pattern, scalar: PhantomData })
    }

    /// The shapes of A and B.
    pub fn shapes(&self) -> [Shape; 2] {
        self.shapes
    }

    /// A's values and then B's. Plans read them each time that they run, so you may write new ones.
    pub fn values(&self) -> &wgpu::Buffer {
        &self.buffers[2]
    }

    /// Records a copy of new values for A and for B.
    ///
    /// # Errors
    /// If a buffer is too short, or lacks the usage `COPY_SRC`.
    pub fn encode_values(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        a_values: &wgpu::Buffer,
        b_values: &wgpu::Buffer,
    ) -> Result<()> {
        let bytes = self.shapes.map(|shape| size_of::<T>() * shape.nnz);
        copy_both(encoder, "values", [a_values, b_values], bytes, self.values())
    }
}

fn copy_both(
    encoder: &mut wgpu::CommandEncoder,
    name: &str,
    parts: [&wgpu::Buffer; 2],
    bytes: [usize; 2],
    joined: &wgpu::Buffer,
) -> Result<()> {
    require!(!parts.contains(&joined), "new `{name}` must come from another buffer");
    check_buffer(&format!("a.{name}"), parts[0], bytes[0], BufferUsages::COPY_SRC)?;
    check_buffer(&format!("b.{name}"), parts[1], bytes[1], BufferUsages::COPY_SRC)?;
    encoder.copy_buffer_to_buffer(parts[0], 0, joined, 0, bytes[0] as u64);
    encoder.copy_buffer_to_buffer(parts[1], 0, joined, bytes[0] as u64, bytes[1] as u64);
    Ok(())
}
