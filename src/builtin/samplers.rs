//! The samplers, with the checks that need their insides and so apply only to ours.

use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::kernel::{
    ClosureKernel, Job, SamplerJob, StraySearch, UNDRAWN, largest_window, sampler_of,
};
use crate::kernels::{self, Dispatch, Draws, block_on};
use crate::op::{Output, Sampler, Window};
use crate::spec::{Op, Platform};

/// Enough scalar draws for every combination of the words that `with_extreme_words` forces.
const EXTREME_DRAWS: usize = 1 << 18;

pub(super) fn kernels() -> impl Iterator<Item = ClosureKernel<f32>> {
    Op::ALL.iter().filter(|op| op.draws()).map(|op| {
        ClosureKernel::new(*op, "philox", Platform::Wgpu, |device, problem| {
            let (gpu, law) = (device.gpu()?, sampler_of(problem)?);
            Ok(Box::new(PhiloxJob::new(gpu, law, plan(gpu, law)?)?))
        })
    })
}

fn plan(gpu: &Gpu, law: &Sampler) -> Result<kernels::Sampler, JobError> {
    Ok(match law {
        Sampler::Scalar(law) => kernels::Sampler::new(gpu.context(), law.family()),
        Sampler::Multinomial(law) => {
            kernels::Sampler::multinomial(gpu.context(), law.weights(), law.trials())
        }
        Sampler::Categorical(law) => kernels::Sampler::categorical(gpu.context(), law.weights()),
    }?)
}

struct PhiloxJob<'a> {
    law: &'a Sampler,
    plan: kernels::Sampler,
    bindings: Bindings<'a>,
    window: Window,
    /// What the plan's `encode` records for that window.
    pass: Vec<Dispatch>,
    search: Option<StraySearch>,
}

impl<'a> PhiloxJob<'a> {
    fn new(gpu: &'a Gpu, law: &'a Sampler, plan: kernels::Sampler) -> Result<Self, JobError> {
        let (window, bindings) = (Window::new(0, 4), Bindings::new(gpu));
        let mut job = Self { law, plan, bindings, window, pass: Vec::new(), search: None };
        job.seek(window).map(|()| job)
    }

    fn values_drawn(&self) -> Result<Vec<f32>, JobError> {
        let values = self.bindings.read("out")?;
        block_on(self.plan.check_attempts())?;
        Ok(values)
    }

    fn draw(&mut self, window: Window) -> Result<Vec<f32>, JobError> {
        self.seek(window)?;
        self.reset(&[f32::NAN])?;
        self.run(1)?;
        self.values_drawn()
    }

    fn check_extreme_words(&self, seed: u64) -> Result<(), JobError> {
        let (gpu, law) = (self.bindings.gpu, self.law);
        let count = match law {
            // A thread makes one draw, not four. Wide ones would not fit a binding, and their first
            // categories use the forced words.
            Sampler::Multinomial(_) => (EXTREME_DRAWS / 4).min((1 << 22) / law.width()),
            Sampler::Scalar(_) | Sampler::Categorical(_) => EXTREME_DRAWS,
        };
        // The drivers try every combination, and the sanitizer has time for only some.
        let count = if gpu.sanitizer.is_some() { count / 64 } else { count };
        let mut extreme = Self::new(gpu, law, plan(gpu, law)?.with_extreme_words())?;
        let (values, support) = (extreme.draw(Window::new(seed, count))?, law.support());
        let is_stray = |&(place, value): &(usize, f32)| {
            !(support.contains(value) && law.has_weight(place, value))
        };
        match values.into_iter().enumerate().find(is_stray) {
            Some((_, value)) => Err(JobError::Failed(format!(
                "random words of 0 and 0xffffffff give {value:?}, outside the support"
            ))),
            None => Ok(()),
        }
    }

    /// Windows that overlap must agree, on both sides of the 2^32nd draw and wherever they start.
    fn check_splitting(&mut self, seed: u64) -> Result<(), JobError> {
        let (first, width) = ((1 << 32) - 300, self.law.width());
        let whole = self.draw(Window { seed, first, count: 600 })?;
        for (skipped, count) in [(308, 100), (297, 101)] {
            let part = self.draw(Window { seed, first: first + skipped as u64, count })?;
            if whole[skipped * width..][..part.len()] != part {
                return Err(JobError::Failed(
                    "a draw depends on the dispatch that it is made in".into(),
                ));
            }
        }
        Ok(())
    }
}

impl Job<f32> for PhiloxJob<'_> {
    /// All that making a sampler costs once its shader is compiled, by the wall clock.
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        let (gpu, start) = (self.bindings.gpu, std::time::Instant::now());
        let plan = plan(gpu, self.law)?;
        gpu.wait()?;
        let elapsed = Elapsed { wall_s: start.elapsed().as_secs_f64(), device_s: None };
        self.plan = plan;
        self.seek(self.window).map(|()| elapsed)
    }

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
        self.pass.first().map(|pass| pass.label().into())
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        Some(self)
    }
}

impl SamplerJob for PhiloxJob<'_> {
    fn largest_window(&self) -> usize {
        largest_window(self.bindings.gpu, self.law)
    }

    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        let Window { seed, first, count } = window;
        self.window = window;
        let out = self.bindings.output::<f32>("out", count * self.law.width())?;
        self.pass = self
            .bindings
            .dispatches(&self.plan.recording(&out, Draws { seed, offset: first, count })?);
        Ok(())
    }

    fn scan(&mut self, window: Window) -> Result<Option<(u64, f32)>, JobError> {
        self.seek(window)?;
        self.bindings.fill("out", UNDRAWN)?;
        self.bindings.gpu.enqueue(&self.pass)?;
        let search = match self.search.take() {
            Some(search) => search,
            None => StraySearch::new(&mut self.bindings, self.law, self.law.support())?,
        };
        let values = window.count * self.law.width();
        let found = self.search.insert(search).count(&mut self.bindings, values)?;
        block_on(self.plan.check_attempts())?;
        Ok(Some(found))
    }

    fn check_itself(&mut self, seed: u64) -> Result<(), JobError> {
        block_on(kernels::Sampler::check_generator(self.bindings.gpu.context()))?;
        self.check_extreme_words(seed)?;
        self.check_splitting(seed)
    }
}
