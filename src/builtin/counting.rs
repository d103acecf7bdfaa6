//! `multinomial_count`.

use crate::backend::{Bindings, Elapsed, JobError};
use crate::kernel::{ClosureKernel, Job, counting_of};
use crate::kernels::{CategoryCounts, Dispatch};
use crate::op::Output;
use crate::spec::{Op, Platform};

pub(super) fn kernel() -> ClosureKernel<f32> {
    ClosureKernel::new(Op::MultinomialCount, "bisect", Platform::Wgpu, |device, problem| {
        let (counting, mut bindings) = (counting_of(problem)?, Bindings::new(device.gpu()?));
        let out = bindings.output::<f32>("out", counting.output_len())?;
        let (uniforms, cdf) = (
            bindings.input("uniforms", &counting.uniforms)?,
            bindings.input("cdf", &counting.cdf)?,
        );
        let plan = CategoryCounts::new(
            bindings.gpu.context(),
            counting.samples,
            counting.trials,
            counting.cdf.len(),
        )?;
        let passes = bindings.dispatches(&plan.recording(&cdf, &uniforms, &out)?);
        Ok(Box::new(CountingJob { bindings, passes }))
    })
}

struct CountingJob<'a> {
    bindings: Bindings<'a>,
    passes: Vec<Dispatch>,
}

impl Job<f32> for CountingJob<'_> {
    fn reset(&mut self, initial: &[f32]) -> Result<(), JobError> {
        self.bindings.write("out", initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.bindings.gpu.execute(&self.passes, repeats)
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        self.bindings.read("out").map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }
}
