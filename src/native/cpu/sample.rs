//! rand_distr as the samplers' control and baseline, and `multinomial_count` on the host.

use rand::RngExt;
use rand_distr::{self as laws, Distribution};
use rayon::prelude::*;

use super::{in_place, repeat};
use crate::backend::{Elapsed, JobError};
use crate::distribution::Family;
use crate::kernel::{Job, Prepared, SamplerJob, counting_of, sampler_of};
use crate::op::{Output, Problem, Sampler, Window};
use crate::stream::{Rng, Stream};

/// Draws that share a generator. A window that starts inside a block draws its start again.
const BLOCK: usize = 1 << 12;

/// Fills a slice with whole draws.
type Fill = Box<dyn Fn(&mut Rng, &mut [f32]) + Sync>;

/// In `f64`, rounded afterwards: as near to the law as this library comes.
fn fill_with<D: Distribution<f64> + Sync + 'static, E: std::fmt::Display>(
    law: Result<D, E>,
) -> Result<Fill, JobError> {
    let law = law.map_err(|error| JobError::Unsupported(error.to_string()))?;
    Ok(Box::new(move |rng, out| out.fill_with(|| law.sample(rng) as f32)))
}

fn filler(sampler: &Sampler) -> Result<Fill, JobError> {
    let family = match sampler {
        Sampler::Scalar(law) => law.family(),
        Sampler::Multinomial(law) => {
            let (shares, trials) =
                (crate::kernels::conditional_shares(law.weights()), u64::from(law.trials()));
            return Ok(Box::new(move |rng, out| {
                for counts in out.chunks_exact_mut(shares.len()) {
                    let mut left = trials;
                    for (count, [share, _]) in counts.iter_mut().zip(&shares) {
                        let drawn = laws::Binomial::new(left, *share)
                            .expect("a share is a probability")
                            .sample(rng);
                        (*count, left) = (drawn as f32, left - drawn);
                    }
                }
            }));
        }
    };
    match family {
        Family::Bernoulli { p } => fill_with(laws::Bernoulli::new(p).map(|law| law.map(f64::from))),
        Family::Beta { alpha, beta } => fill_with(laws::Beta::new(alpha, beta)),
        Family::Gamma { shape, scale } => fill_with(laws::Gamma::new(shape, scale)),
        Family::Exponential { rate } => fill_with(laws::Exp::new(rate)),
        Family::Poisson { lambda } => fill_with(laws::Poisson::new(lambda)),
        Family::Binomial { trials, p } => fill_with(
            laws::Binomial::new(trials.into(), p).map(|law| law.map(|count| count as f64)),
        ),
        Family::ChiSquared { df } => fill_with(laws::ChiSquared::new(df)),
        Family::StudentT { df } => fill_with(laws::StudentT::new(df)),
        Family::F { df1, df2 } => fill_with(laws::FisherF::new(df1, df2)),
        // rand_distr has no Laplace, so this is its exponential with a random sign.
        Family::Laplace { loc, scale } => Ok(Box::new(move |rng, out| {
            out.fill_with(|| {
                (loc + if rng.random() { scale } else { -scale } * rng.sample::<f64, _>(laws::Exp1))
                    as f32
            });
        })),
    }
}

pub(in crate::native) fn with_rand_distr(problem: &Problem<f32>) -> Prepared<'_, f32> {
    let sampler = sampler_of(problem)?;
    Ok(Box::new(RandDistrJob {
        fill: filler(sampler)?,
        width: sampler.width(),
        window: Window::new(0, 0),
        values: Vec::new(),
    }))
}

struct RandDistrJob {
    fill: Fill,
    width: usize,
    window: Window,
    /// From the start of the window's first block.
    values: Vec<f32>,
}

impl RandDistrJob {
    fn lead(&self) -> usize {
        self.window.first as usize % BLOCK * self.width
    }
}

impl Job<f32> for RandDistrJob {
    fn reset(&mut self, initial: &[f32]) -> Result<(), JobError> {
        initial.first().into_iter().for_each(|poison| self.values.fill(*poison));
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let (stream, first_block, fill) = (
            Stream::new(self.window.seed, "draws"),
            self.window.first as usize / BLOCK,
            &self.fill,
        );
        repeat(repeats, || {
            let blocks = self.values.par_chunks_mut(BLOCK * self.width).enumerate();
            blocks.for_each(|(block, out)| fill(&mut stream.block(first_block + block), out));
        })
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        Ok(Output::Dense(self.values[self.lead()..].to_vec()))
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        Some(self)
    }
}

impl SamplerJob for RandDistrJob {
    fn largest_window(&self) -> usize {
        (1 << 22) / self.width
    }

    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        self.window = window;
        self.values.resize(self.lead() + window.count * self.width, 0.0);
        Ok(())
    }
}

pub(in crate::native) fn count_by_bisection(problem: &Problem<f32>) -> Prepared<'_, f32> {
    let counting = counting_of(problem)?;
    let (cdf, trials) = (&counting.cdf, counting.trials);
    in_place(None, move |counts: &mut [f32]| {
        counts.par_chunks_mut(cdf.len()).enumerate().for_each(|(sample, counts)| {
            counts.fill(0.0);
            for uniform in &counting.uniforms[sample * trials..][..trials] {
                counts
                    [cdf.partition_point(|step| step <= uniform && *step < cdf[cdf.len() - 1])] +=
                    1.0;
            }
        });
    })
}
