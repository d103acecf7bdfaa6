//! What samplers on a wgpu device share, whoever wrote them.

use crate::backend::{Bindings, Gpu, JobError};
use crate::distribution::{Categorical, Support};
use crate::op::Sampler;

/// The most values in a window: well past any GPU's cache, and quick on a software adapter.
const WINDOW_VALUES: usize = 1 << 26;
const SOFTWARE_WINDOW_VALUES: usize = 1 << 22;

/// What a sampler's output starts as: a NaN with a payload that no arithmetic gives.
pub(crate) const UNDRAWN: f32 = f32::from_bits(0x7fc0_dead);

pub(crate) fn largest_window(gpu: &Gpu, sampler: &Sampler) -> usize {
    let preferred = if gpu.is_software() { SOFTWARE_WINDOW_VALUES } else { WINDOW_VALUES };
    preferred.min(gpu.context().profile().largest_binding() / 2 / size_of::<f32>())
        / sampler.width()
}

/// Searches a job's `out` on its device, window after window.
pub(crate) struct StraySearch {
    support: Support,
    has_holes: bool,
}

impl StraySearch {
    /// A stray is outside `support`, or is a category of `sampler`'s that has no weight.
    pub fn new(
        bindings: &mut Bindings<'_>,
        sampler: &Sampler,
        support: Support,
    ) -> Result<Self, JobError> {
        let weights = sampler.as_categorical().map_or(&[][..], Categorical::weights);
        let bits = |weights: &[f32]| {
            weights.iter().rfold(0, |bits, weight| bits << 1 | u32::from(*weight == 0.0))
        };
        let holes: Vec<u32> = weights.chunks(32).map(bits).collect();
        bindings.planner.insert("holes", bindings.gpu.context().upload(&holes)?);
        Ok(Self { support, has_holes: holes.iter().any(|bits| *bits != 0) })
    }

    /// How many of the first `values` of `out` are strays, and one of them.
    pub fn count(
        &self,
        bindings: &mut Bindings<'_>,
        values: usize,
    ) -> Result<(u64, f32), JobError> {
        bindings.zeros::<u32>("strays", 2)?;
        let (planner, support) = (&mut bindings.planner, self.support);
        planner.number("lowest_value", support.lowest.max(f32::MIN).into());
        planner.number("highest_value", support.highest.min(f32::MAX).into());
        planner.count("may_be_lower", support.lowest.is_infinite().into());
        planner.count("may_be_higher", support.highest.is_infinite().into());
        planner.count("is_whole", support.is_whole.into());
        planner.count("has_holes", self.has_holes.into());
        planner.count("values", values);
        bindings.gpu.enqueue(&bindings.threads("sample/find_strays.wgsl", values)?)?;
        let [count, example] = bindings.read_one::<[u32; 2]>("strays", 0)?;
        Ok((count.into(), f32::from_bits(example)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::on_an_adapter;

    #[test]
    fn draws_that_are_outside_the_support_or_not_finite_are_counted() {
        on_an_adapter(|gpu| {
            let with_a_hole = format!("categorical:weights={}0_1", "1_".repeat(33));
            for (spec, possible, strays) in [
                ("exponential:rate=1", [0.0, 1.0, 1e30], [-1.0, f32::NAN, f32::INFINITY]),
                (&with_a_hole, [1.0, 32.0, 34.0], [33.0, 35.0, 0.5]),
            ] {
                let sampler: Sampler = spec.parse().unwrap();
                let draws = possible.map(|draw| (draw, 0)).into_iter();
                for (draw, count) in draws.chain(strays.map(|draw| (draw, 1001))) {
                    let (draws, mut bindings);
                    (draws, bindings) = ([draw; 1001], Bindings::new(gpu));
                    bindings.input("out", &draws).unwrap();
                    let search = StraySearch::new(&mut bindings, &sampler, sampler.support());
                    let found = search.unwrap().count(&mut bindings, draws.len()).unwrap();
                    assert_eq!(found.0, count, "{spec}: {draw}");
                }
            }
        });
    }
}
