//! rand_distr as the samplers' control and baseline, and `multinomial_count` on the host.

use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;

use super::{in_place, repeat};
use crate::backend::{Elapsed, JobError};
use crate::distribution::{Fill, Multinomial};
use crate::kernel::{Job, Prepared, SamplerJob, counting_of, sampler_of};
use crate::op::{Output, Problem, Sampler, Window};
use crate::stream::Stream;

/// Draws that share a generator. A window that starts inside a block draws its start again.
const BLOCK: usize = 1 << 12;

fn filler(sampler: &Sampler) -> Result<Fill, JobError> {
    match sampler {
        Sampler::Scalar(law) => law.peer().map_err(JobError::Unsupported),
        Sampler::Multinomial(law) => Ok(by_conditional_binomials(law)),
        Sampler::Categorical(law) => {
            let weights = law.weights().iter().copied().map(f64::from).collect();
            let table = WeightedAliasIndex::<f64>::new(weights)
                .map_err(|error| JobError::Unsupported(error.to_string()))?;
            Ok(Box::new(move |rng, out| out.fill_with(|| table.sample(rng) as f32)))
        }
    }
}

fn by_conditional_binomials(law: &Multinomial) -> Fill {
    let (shares, trials) =
        (crate::kernels::conditional_shares(law.weights()), u64::from(law.trials()));
    Box::new(move |rng, out| {
        for counts in out.chunks_exact_mut(shares.len()) {
            let mut left = trials;
            for (count, [share, _]) in counts.iter_mut().zip(&shares) {
                let drawn =
                    Binomial::new(left, *share).expect("a share is a probability").sample(rng);
                (*count, left) = (drawn as f32, left - drawn);
            }
        }
    })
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
