//! `multinomial_count`: sorting given uniforms into categories. It is checked exactly.

use std::borrow::Cow;

use rand::RngExt;
use rayon::prelude::*;

use crate::distribution::{Multinomial, cumulative};
use crate::matrix::Csr;
use crate::op::bound::{Demand, Expectation};
use crate::op::values::poison;
use crate::op::{Explicit, Operation, Output, Reference, Verdict, hash};
use crate::scalar::Scalar;
use crate::stream::Stream;

/// The operands of `multinomial_count`, whose result is `samples` × `cdf.len()` counts.
///
/// A uniform goes to the first category whose cdf exceeds it, or else to the last with any weight.
#[derive(Debug)]
#[non_exhaustive]
pub struct Counting {
    /// Cumulative weights, up to 1.
    pub cdf: Vec<f32>,
    /// `trials` for each sample in turn.
    pub uniforms: Vec<f32>,
    /// The number of samples.
    pub samples: usize,
    /// The uniforms in each.
    pub trials: usize,
}

impl Counting {
    /// Half of the uniforms are on a step of the cdf or next to one, its top and 0 included.
    pub(super) fn build(law: &Multinomial, samples: usize, seed: u64) -> Self {
        let cdf = cumulative(law.weights());
        let near_steps =
            cdf.iter().chain(&[0.0]).flat_map(|step| [step.next_down(), *step, step.next_up()]);
        let steps: Vec<f32> = near_steps
            .filter(|value| (0.0..=1.0).contains(value) && !value.is_subnormal())
            .collect();
        let trials = law.trials() as usize;
        let uniforms =
            Stream::new(seed, "uniforms").draws(samples * trials, |rng| match rng.random() {
                true => steps[rng.random_range(0..steps.len() as u32) as usize],
                false => rng.random(),
            });
        Self { cdf, uniforms, samples, trials }
    }

    /// The number of counts in the result.
    pub fn output_len(&self) -> usize {
        self.samples * self.cdf.len()
    }
}

impl<T: Scalar> Operation<T> for Counting {
    fn matrix(&self) -> Option<&Csr<T>> {
        None
    }

    fn longest_row(&self) -> usize {
        self.trials
    }

    fn output_shape(&self) -> Vec<usize> {
        vec![self.samples, self.cdf.len()]
    }

    fn initial_output(&self, run: usize) -> Cow<'_, [T]> {
        Cow::Owned(vec![poison(run); self.output_len()])
    }

    /// The rule as it is stated, with no cleverness to share a fault with a kernel.
    fn reference(&self) -> Result<Reference, String> {
        let has_weight = |category: &usize| {
            self.cdf[*category] > category.checked_sub(1).map_or(0.0, |before| self.cdf[before])
        };
        let last_with_weight = (0..self.cdf.len()).rfind(has_weight).unwrap_or(0);
        let mut counts =
            vec![Expectation { value: 0.0, bound: 0.0, demand: Demand::Equal }; self.output_len()];
        counts.par_chunks_mut(self.cdf.len()).enumerate().for_each(|(sample, counts)| {
            for uniform in &self.uniforms[sample * self.trials..][..self.trials] {
                counts[self
                    .cdf
                    .iter()
                    .position(|step| step > uniform)
                    .unwrap_or(last_with_weight)]
                .value += 1.0;
            }
        });
        Ok(Reference::dense(counts))
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, _: bool) -> Verdict {
        let width = self.cdf.len();
        reference.judge_dense(output, |index| {
            format!("sample {}, category {}", index / width, index % width)
        })
    }

    fn flops_and_bytes(&self, reference: &Reference) -> (u64, u64) {
        (0, ((self.cdf.len() + self.uniforms.len() + reference.len()) * size_of::<f32>()) as u64)
    }

    fn hash(&self) -> String {
        hash(&[&[self.samples as u32]], &[&self.cdf, &self.uniforms], &[])
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uniform_on_a_step_goes_past_it_and_never_to_a_category_without_weight() {
        let (cdf, uniforms) =
            (vec![0.0, 0.25, 0.25, 0.75, 0.75], vec![0.0, 0.25_f32.next_down(), 0.25, 0.75, 1.0]);
        let counting: &dyn Operation<f32> = &Counting { cdf, uniforms, samples: 1, trials: 5 };
        let judge = |counts: [f32; 5]| {
            counting
                .judge(&counting.reference().unwrap(), &Output::Dense(counts.into()), false)
                .fault
        };
        assert_eq!(judge([0.0, 2.0, 0.0, 3.0, 0.0]), None);
        assert!(judge([0.0, 2.0, 0.0, 1.0, 2.0]).unwrap().starts_with("sample 0, category 3"));
    }
}
