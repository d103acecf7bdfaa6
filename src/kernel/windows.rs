//! What samplers on a wgpu device share, whoever wrote them.

use crate::backend::{Bindings, Gpu, JobError};
use crate::distribution::Support;
use crate::op::Sampler;

/// The most values in a window: well past any GPU's cache, and quick on a software adapter.
const WINDOW_VALUES: usize = 1 << 26;
const SOFTWARE_WINDOW_VALUES: usize = 1 << 22;

pub(crate) fn largest_window(gpu: &Gpu, sampler: &Sampler) -> usize {
    let preferred = if gpu.is_software() { SOFTWARE_WINDOW_VALUES } else { WINDOW_VALUES };
    preferred.min(gpu.context().profile().largest_binding() / 2 / size_of::<f32>())
        / sampler.width()
}

/// How many of the first `values` of `out` are outside `support`, and one of them.
pub(crate) fn find_strays(
    bindings: &mut Bindings<'_>,
    support: Support,
    values: usize,
) -> Result<(u64, f32), JobError> {
    bindings.zeros::<u32>("strays", 2)?;
    let planner = &mut bindings.planner;
    planner.number("lowest_value", support.lowest.max(f32::MIN).into());
    planner.number("highest_value", support.highest.min(f32::MAX).into());
    planner.count("may_be_lower", support.lowest.is_infinite().into());
    planner.count("may_be_higher", support.highest.is_infinite().into());
    planner.count("is_whole", support.is_whole.into());
    planner.count("values", values);
    bindings.gpu.enqueue(&bindings.threads("sample/find_strays.wgsl", values)?)?;
    let [count, example] = bindings.read_one::<[u32; 2]>("strays", 0)?;
    Ok((count.into(), f32::from_bits(example)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::on_an_adapter;

    #[test]
    fn draws_that_are_outside_the_support_or_not_finite_are_counted() {
        on_an_adapter(|gpu| {
            let support = "exponential:rate=1".parse::<Sampler>().unwrap().support();
            for (draw, strays) in [(1.0, 0), (-1.0, 1000), (f32::NAN, 1000), (f32::INFINITY, 1000)]
            {
                let (draws, mut bindings);
                (draws, bindings) = ([draw; 1000], Bindings::new(gpu));
                bindings.input("out", &draws).unwrap();
                assert_eq!(find_strays(&mut bindings, support, 1000).unwrap().0, strays, "{draw}");
            }
        });
    }
}
