//! `csr_transpose`, timed as a whole job like the other operations with a sparse result.

use super::{input_matrix, variant_of};
use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::kernel::{ClosureKernel, Job, Prepared, transposition_of};
use crate::kernels::{DeviceCsr, Dispatch, Options, Transpose, TransposeVariant};
use crate::matrix::Csr;
use crate::op::{INDEX_POISON, Output, SparseOutput};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

pub(super) fn kernels<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let kernel = |&variant: &TransposeVariant| {
        ClosureKernel::new(
            Op::CsrTranspose,
            variant.name(),
            Platform::Wgpu,
            move |device, problem| prepare(device.gpu()?, transposition_of(problem)?, variant),
        )
    };
    TransposeVariant::ALL.iter().map(kernel).collect()
}

fn prepare<'a, T: Scalar>(
    gpu: &'a Gpu,
    a: &'a Csr<T>,
    variant: TransposeVariant,
) -> Prepared<'a, T> {
    let mut bindings = Bindings::new(gpu);
    let on_device = input_matrix(&mut bindings, a)?;
    let plan =
        gpu.reported(Transpose::new(gpu.context(), &on_device, Options::variant(variant)))?;
    let c = DeviceCsr::from_buffers(
        plan.shape(),
        bindings.output::<u32>("c_row_ptr", a.cols() + 1)?,
        bindings.output::<u32>("c_col_idx", a.nnz())?,
        bindings.output::<T>("c_values", a.nnz())?,
    )?;
    let passes = bindings.dispatches(&plan.recording(&c)?);
    Ok(Box::new(TransposeJob { bindings, plan, name: variant.name(), passes }))
}

struct TransposeJob<'a, T> {
    bindings: Bindings<'a>,
    plan: Transpose<T>,
    name: &'static str,
    /// What the plan's `encode` records.
    passes: Vec<Dispatch>,
}

impl<T: Scalar> Job<T> for TransposeJob<'_, T> {
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.bindings.fill("c_row_ptr", INDEX_POISON)?;
        self.bindings.fill("c_col_idx", INDEX_POISON)?;
        initial.first().map_or(Ok(()), |poison| self.bindings.fill("c_values", *poison))
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let gpu = self.bindings.gpu;
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| gpu.enqueue(&self.passes).and_then(|()| gpu.wait()))
        })
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        Ok(Output::Sparse(SparseOutput {
            row_ptr: self.bindings.read("c_row_ptr")?,
            col_idx: self.bindings.read("c_col_idx")?,
            values: self.bindings.read("c_values")?,
        }))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }

    fn variant(&self) -> Option<String> {
        variant_of(self.plan.choice(), self.name)
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(self.plan.extra_bytes())
    }
}
