//! cuRAND as a peer for Poisson, the one of our laws that its host API offers.

use super::ranking::{Ranking, Trials};
use crate::backend::{Cuda, CudaBuffer, Curand, Elapsed, JobError};
use crate::distribution::Family;
use crate::kernel::ClosureKernel;
use crate::kernel::{INDEX_POISON, Job, SamplerJob, sampler_of};
use crate::op::{Output, Sampler, Window};
use crate::spec::{Op, Platform};

const WINDOW: usize = 1 << 26;

pub(super) fn kernel() -> ClosureKernel<f32> {
    ClosureKernel::new(Op::Poisson, "curand", Platform::Cuda, |device, problem| {
        let family =
            if let Sampler::Scalar(law) = sampler_of(problem)? { Some(law.family()) } else { None };
        let Some(Family::Poisson { lambda }) = family else {
            return Err(JobError::Unsupported("needs a Poisson law".into()));
        };
        let cuda = device.cuda()?;
        let out = cuda.allocate(WINDOW * size_of::<u32>())?;
        let mut trials = Trials::on(cuda);
        let ranking = Ranking::by(Curand::candidates(), |generator| {
            trials.time(|repeats| cuda.time(repeats, || generator.fill_with_poisson(&out, lambda)))
        })?;
        Ok(Box::new(PoissonJob { cuda, generator: ranking.best, lambda, out }))
    })
    .peer()
}

struct PoissonJob<'a> {
    cuda: &'a Cuda,
    generator: Curand,
    lambda: f64,
    out: CudaBuffer,
}

impl Job<f32> for PoissonJob<'_> {
    fn reset(&mut self, _: &[f32]) -> Result<(), JobError> {
        self.out.fill(INDEX_POISON)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.cuda.time(repeats, || self.generator.fill_with_poisson(&self.out, self.lambda))
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        Ok(Output::Dense(self.out.read::<u32>()?.into_iter().map(|count| count as f32).collect()))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.out.overrun("out")
    }

    fn variant(&self) -> Option<String> {
        Some(format!("{:?}", self.generator.kind))
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        Some(self)
    }
}

impl SamplerJob for PoissonJob<'_> {
    fn largest_window(&self) -> usize {
        WINDOW
    }

    /// cuRAND cannot seek by draws, but windows come in order, so it need only carry on.
    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        self.out = self.cuda.allocate(window.count * size_of::<u32>())?;
        self.out.arm_guard()?;
        if window.first == 0 { self.generator.restart(window.seed) } else { Ok(()) }
    }
}
