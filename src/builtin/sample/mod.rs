//! Host side of shaders/sample/.

mod alias_table;
pub(super) mod count;
mod laws;
mod self_check;

use super::{Job, Prepared, SamplerJob, sampler_of};
use crate::backend::{Bindings, Dispatch, Elapsed, Gpu, JobError, Shader};
use crate::distribution::Support;
use crate::kernel::ClosureKernel;
use crate::op::{Output, Sampler, Window};
use crate::spec::{Op, Platform};

/// The most values in a window: well past any GPU's cache, and quick on a software adapter.
const WINDOW_VALUES: usize = 1 << 26;
const SOFTWARE_WINDOW_VALUES: usize = 1 << 22;

pub(super) fn kernel(op: Op) -> ClosureKernel<f32> {
    ClosureKernel::new(op, "philox", Platform::Wgpu, |device, problem| {
        prepare(device.gpu()?, sampler_of(problem)?)
    })
}

fn prepare<'a>(gpu: &'a Gpu, sampler: &'a Sampler) -> Prepared<'a, f32> {
    let mut bindings = Bindings::new(gpu);
    let (path, draws_per_thread) = laws::bind(sampler, &mut bindings)?;
    bindings.scratch::<u32>("exhausted", 1)?;
    let shader = with_wide_products(gpu, path);
    let mut job = PhiloxJob {
        sampler,
        bindings,
        shader,
        draws_per_thread,
        window: Window::new(0, 0),
        pass: Vec::new(),
    };
    job.seek(job.window)?;
    Ok(Box::new(job))
}

pub(crate) fn largest_window(gpu: &Gpu, sampler: &Sampler) -> usize {
    let preferred = if gpu.is_software() { SOFTWARE_WINDOW_VALUES } else { WINDOW_VALUES };
    preferred.min(gpu.largest_binding() / 2 / size_of::<f32>()) / sampler.width()
}

/// How many of the first `values` of `out` are outside `support`, and one of them.
pub(crate) fn find_strays(
    bindings: &mut Bindings<'_>,
    support: Support,
    values: usize,
) -> Result<(u64, f32), JobError> {
    bindings.scratch::<u32>("strays", 2)?;
    bindings.clear("strays")?;
    bindings.number("lowest_value", support.lowest.max(f32::MIN).into());
    bindings.number("highest_value", support.highest.min(f32::MAX).into());
    bindings.count("may_be_lower", support.lowest.is_infinite().into());
    bindings.count("may_be_higher", support.highest.is_infinite().into());
    bindings.count("is_whole", support.is_whole.into());
    bindings.count("values", values);
    bindings.gpu.enqueue(&[bindings.threads(&Shader::new("sample/find_strays.wgsl"), values)?])?;
    let [count, example] = bindings.read_one::<[u32; 2]>("strays", 0)?;
    Ok((count.into(), f32::from_bits(example)))
}

fn with_wide_products(gpu: &Gpu, path: &'static str) -> Shader {
    match gpu.info.has("int64") {
        true => Shader::new(path).importing("sample/wide_int64.wgsl", "sample/wide_halves.wgsl"),
        false => Shader::new(path),
    }
}

struct PhiloxJob<'a> {
    sampler: &'a Sampler,
    bindings: Bindings<'a>,
    shader: Shader,
    draws_per_thread: usize,
    window: Window,
    pass: Vec<Dispatch>,
}

impl PhiloxJob<'_> {
    fn values(&self) -> usize {
        self.window.count * self.sampler.width()
    }

    fn plan(&mut self, shader: &Shader, window: Window) -> Result<(), JobError> {
        self.window = window;
        // A thread writes all of its draws, even past the window's last.
        let threads = window.count.div_ceil(self.draws_per_thread);
        self.bindings
            .output::<f32>("out", threads * self.draws_per_thread * self.sampler.width())?;
        self.bindings.wide_number(["seed_low", "seed_high"], window.seed);
        self.bindings.wide_number(["first_low", "first_high"], window.first);
        self.bindings.count("count", window.count);
        self.pass = vec![self.bindings.threads(shader, threads)?];
        Ok(())
    }

    fn check_loops(&self) -> Result<(), JobError> {
        match self.bindings.read_one::<u32>("exhausted", 0)? {
            0 => Ok(()),
            loops => Err(JobError::Failed(format!("{loops} rejection loops ran out of attempts"))),
        }
    }

    fn values_drawn(&self) -> Result<Vec<f32>, JobError> {
        self.check_loops()?;
        let mut values = self.bindings.read("out")?;
        values.truncate(self.values());
        Ok(values)
    }
}

impl Job<f32> for PhiloxJob<'_> {
    fn reset(&mut self, initial: &[f32]) -> Result<(), JobError> {
        initial.first().map_or(Ok(()), |poison| self.bindings.fill("out", *poison))
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.bindings.gpu.execute(&self.pass, repeats)
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        self.values_drawn().map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }

    fn variant(&self) -> Option<String> {
        Some(self.shader.label())
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        Some(self)
    }
}

impl SamplerJob for PhiloxJob<'_> {
    fn largest_window(&self) -> usize {
        largest_window(self.bindings.gpu, self.sampler)
    }

    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        self.plan(&self.shader.clone(), window)
    }

    fn scan(&mut self, window: Window) -> Result<Option<(u64, f32)>, JobError> {
        self.seek(window)?;
        self.bindings.gpu.enqueue(&self.pass)?;
        let values = self.values();
        let found = find_strays(&mut self.bindings, self.sampler.support(), values)?;
        self.check_loops().map(|()| Some(found))
    }

    fn check_itself(&mut self, seed: u64) -> Result<(), JobError> {
        self_check::known_answers(self.bindings.gpu)?;
        self.check_extreme_words(seed)?;
        self.check_dispatch_shape(seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::on_an_adapter;

    fn job_of<'a>(
        gpu: &'a Gpu,
        sampler: &'a Sampler,
        shader: impl Fn(Shader) -> Shader,
    ) -> PhiloxJob<'a> {
        let mut bindings = Bindings::new(gpu);
        let (path, draws_per_thread) = laws::bind(sampler, &mut bindings).unwrap();
        bindings.scratch::<u32>("exhausted", 1).unwrap();
        PhiloxJob {
            sampler,
            bindings,
            shader: shader(Shader::new(path)),
            draws_per_thread,
            window: Window::new(0, 0),
            pass: Vec::new(),
        }
    }

    #[test]
    fn a_rejection_loop_that_runs_out_is_reported() {
        on_an_adapter(|gpu| {
            let sampler = "gamma:shape=1".parse().unwrap();
            let outcome = job_of(gpu, &sampler, |shader| shader.with_u32("MAX_BLOCKS", 1))
                .scan(Window::new(0, 1 << 16));
            assert!(
                matches!(outcome, Err(JobError::Failed(message)) if message.contains("ran out"))
            );
        });
    }

    #[test]
    fn the_scan_counts_draws_that_are_outside_the_support_or_not_finite() {
        on_an_adapter(|gpu| {
            let sampler = "exponential:rate=1".parse().unwrap();
            for (scale, strays) in [(1.0, 0), (-1.0, 1000), (f64::NAN, 1000)] {
                let mut job = job_of(gpu, &sampler, |shader| shader);
                job.bindings.number("scale", scale);
                assert_eq!(
                    job.scan(Window::new(0, 1000)).unwrap().unwrap().0,
                    strays,
                    "scale {scale}"
                );
            }
        });
    }
}
