//! cuRAND as a peer for those of our laws that its host API offers.

use super::ranking::{Ranking, Trials};
use crate::backend::{Cuda, CudaBuffer, Curand, Elapsed, JobError};
use crate::distribution::Family;
use crate::kernel::ClosureKernel;
use crate::kernel::{Job, SamplerJob, sampler_of};
use crate::op::{INDEX_POISON, Output, Sampler, Window};
use crate::spec::{Op, Platform};

const WINDOW: usize = 1 << 26;

pub(super) fn kernels() -> [ClosureKernel<f32>; 3] {
    [Op::Poisson, Op::Normal, Op::Uniform].map(|op| {
        ClosureKernel::new(op, "curand", Platform::Cuda, |device, problem| {
            let (law, cuda) = (Offered::of(sampler_of(problem)?)?, device.cuda()?);
            let out = cuda.allocate(WINDOW * size_of::<u32>())?;
            let mut trials = Trials::on(cuda);
            let ranking = Ranking::by(Curand::candidates(), |generator| {
                trials.time(|repeats| cuda.time(repeats, || law.fill(generator, &out)))
            })?;
            Ok(Box::new(CurandJob { cuda, generator: ranking.best, law, out }))
        })
        .peer()
    })
}

#[derive(Clone, Copy)]
enum Offered {
    Poisson { lambda: f64 },
    Normal { mean: f32, std_dev: f32 },
    UnitUniform,
}

impl Offered {
    fn of(sampler: &Sampler) -> Result<Self, JobError> {
        let family = if let Sampler::Scalar(law) = sampler { Some(law.family()) } else { None };
        match family {
            Some(Family::Poisson { lambda }) => Ok(Self::Poisson { lambda }),
            Some(Family::Normal { mean, std_dev }) => {
                Ok(Self::Normal { mean: mean as f32, std_dev: std_dev as f32 })
            }
            Some(Family::Uniform { low: 0.0, high: 1.0 }) => Ok(Self::UnitUniform),
            _ => Err(JobError::Unsupported(
                "cuRAND draws only Poisson, normal, and uniform from 0 to 1".into(),
            )),
        }
    }

    fn fill(self, generator: &Curand, out: &CudaBuffer) -> Result<(), JobError> {
        match self {
            Self::Poisson { lambda } => generator.fill_with_poisson(out, lambda),
            Self::Normal { mean, std_dev } => generator.fill_with_normals(out, mean, std_dev),
            Self::UnitUniform => generator.fill_with_uniforms(out),
        }
    }
}

struct CurandJob<'a> {
    cuda: &'a Cuda,
    generator: Curand,
    law: Offered,
    out: CudaBuffer,
}

impl Job<f32> for CurandJob<'_> {
    /// As a float the poison is a NaN, and as a count it is far past any draw.
    fn reset(&mut self, _: &[f32]) -> Result<(), JobError> {
        self.out.fill(INDEX_POISON)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.cuda.time(repeats, || self.law.fill(&self.generator, &self.out))
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        Ok(Output::Dense(match self.law {
            Offered::Poisson { .. } => {
                self.out.read::<u32>()?.into_iter().map(|count| count as f32).collect()
            }
            Offered::Normal { .. } | Offered::UnitUniform => self.out.read()?,
        }))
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

impl SamplerJob for CurandJob<'_> {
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
