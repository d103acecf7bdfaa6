//! Host side of `multinomial_count`.

use crate::backend::{Bindings, Dispatch, Elapsed, JobError, Shader};
use crate::kernel::ClosureKernel;
use crate::kernel::{Job, counting_of};
use crate::op::Output;
use crate::spec::{Op, Platform};

pub(in crate::builtin) fn kernel() -> ClosureKernel<f32> {
    ClosureKernel::new(Op::MultinomialCount, "bisect", Platform::Wgpu, |device, problem| {
        let (counting, mut bindings) = (counting_of(problem)?, Bindings::new(device.gpu()?));
        bindings.output::<f32>("out", counting.output_len())?;
        bindings.scratch::<u32>("tallies", counting.output_len())?;
        bindings.input("uniforms", &counting.uniforms)?;
        bindings.input("cdf", &counting.cdf)?;
        for (name, count) in [
            ("samples", counting.samples),
            ("trials", counting.trials),
            ("categories", counting.cdf.len()),
        ] {
            bindings.count(name, count);
        }
        let passes = [
            bindings
                .threads(&Shader::new("sample/count_categories.wgsl"), counting.uniforms.len())?,
            bindings.threads(&Shader::new("sample/take_tallies.wgsl"), counting.output_len())?,
        ];
        Ok(Box::new(CountJob { bindings, passes }))
    })
}

struct CountJob<'a> {
    bindings: Bindings<'a>,
    passes: [Dispatch; 2],
}

impl Job<f32> for CountJob<'_> {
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
