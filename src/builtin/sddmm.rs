//! `sddmm`.

use super::{input_matrix, variant_of};
use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::kernel::{ClosureKernel, Job, Prepared, sampled_product_of};
use crate::kernels::{DeviceCsr, Dispatch, Options, Sddmm, SddmmVariant};
use crate::op::{Output, SampledProduct};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

pub(super) fn kernels<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let kernel = |&variant: &SddmmVariant| {
        ClosureKernel::new(Op::Sddmm, variant.name(), Platform::Wgpu, move |device, problem| {
            prepare(device.gpu()?, sampled_product_of(problem)?, variant)
        })
    };
    SddmmVariant::ALL.iter().map(kernel).collect()
}

fn prepare<'a, T: Scalar>(
    gpu: &'a Gpu,
    product: &'a SampledProduct<T>,
    variant: SddmmVariant,
) -> Prepared<'a, T> {
    let (mut bindings, width) = (Bindings::new(gpu), product.width);
    let buffers = [
        bindings.input("u", &product.u)?,
        bindings.input("v", &product.v)?,
        bindings.output::<T>("c_values", product.a.nnz())?,
    ];
    let a = input_matrix(&mut bindings, &product.a)?;
    let plan = gpu.reported(Sddmm::new(gpu.context(), &a, width, Options::variant(variant)))?;
    let mut job = SddmmJob { bindings, a, width, variant, buffers, plan, passes: Vec::new() };
    job.bind()?;
    Ok(Box::new(job))
}

struct SddmmJob<'a, T> {
    bindings: Bindings<'a>,
    a: DeviceCsr<T>,
    width: usize,
    variant: SddmmVariant,
    /// U, V and the result.
    buffers: [wgpu::Buffer; 3],
    plan: Sddmm<T>,
    /// What the plan's `encode` records.
    passes: Vec<Dispatch>,
}

impl<T: Scalar> SddmmJob<'_, T> {
    fn bind(&mut self) -> Result<(), JobError> {
        let [u, v, c_values] = &self.buffers;
        self.passes = self.bindings.dispatches(&self.plan.recording(u, v, c_values)?);
        Ok(())
    }
}

impl<T: Scalar> Job<T> for SddmmJob<'_, T> {
    /// All that making a plan costs once its shaders are compiled, by the wall clock.
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        let (gpu, options) = (self.bindings.gpu, Options::variant(self.variant));
        let elapsed = Elapsed::of(|| {
            self.plan = gpu.reported(Sddmm::new(gpu.context(), &self.a, self.width, options))?;
            gpu.wait()
        })?;
        self.bind().map(|()| elapsed)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.bindings.write("c_values", initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.bindings.gpu.execute(&self.passes, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        self.bindings.read("c_values").map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }

    fn variant(&self) -> Option<String> {
        variant_of(self.plan.choice(), self.variant.name())
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(self.plan.extra_bytes())
    }
}
