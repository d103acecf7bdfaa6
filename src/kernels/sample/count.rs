//! Host side of sample/count_categories.wgsl.

use crate::kernels::csr::check_apart;
use crate::kernels::engine::{Call, Planned, Planner, Shader};
use crate::kernels::error::{Result, require};
use crate::kernels::{Context, Recording};

/// A plan for sorting given uniforms into categories: the harness's `multinomial_count`.
///
/// A uniform goes to the first category whose cdf exceeds it, or else to the last with any weight.
/// Use it where the uniforms come from a generator of your own.
pub struct CategoryCounts {
    planner: Planner,
    passes: [Planned; 2],
    /// Of the cdf, the uniforms and the counts.
    lens: [usize; 3],
}

impl CategoryCounts {
    /// For `samples` samples of `trials` uniforms each.
    ///
    /// # Errors
    /// If there are no categories, or the counts are past the device's limits.
    pub fn new(
        context: &Context,
        samples: usize,
        trials: usize,
        categories: usize,
    ) -> Result<Self> {
        require!(categories > 0, "there must be a category");
        let lens = [categories, samples.saturating_mul(trials), samples.saturating_mul(categories)];
        let mut planner = Planner::new(context);
        planner.scratch::<u32>("tallies", lens[2])?;
        for (name, count) in [("samples", samples), ("trials", trials), ("categories", categories)]
        {
            planner.count(name, count);
        }
        let passes = [
            planner.threads(&Shader::new("sample/count_categories.wgsl"), lens[1])?,
            planner.threads(&Shader::new("sample/take_tallies.wgsl"), lens[2])?,
        ];
        Ok(Self { planner, passes, lens })
    }

    /// Records the counting. `cdf` holds the cumulative weights, up to 1, and `out` gets each
    /// sample's counts in turn. All three hold `f32`s. It submits nothing and does not wait.
    ///
    /// # Errors
    /// If a buffer is too short or lacks the usage `STORAGE`, or `out` is also an input.
    pub fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        cdf: &wgpu::Buffer,
        uniforms: &wgpu::Buffer,
        out: &wgpu::Buffer,
    ) -> Result<()> {
        self.recording(cdf, uniforms, out).map(|recording| recording.encode(encoder))
    }

    /// The dispatches that [`encode`](Self::encode) records.
    ///
    /// # Errors
    /// As for `encode`.
    pub fn recording(
        &self,
        cdf: &wgpu::Buffer,
        uniforms: &wgpu::Buffer,
        out: &wgpu::Buffer,
    ) -> Result<Recording> {
        check_apart(&[("out", out)], &[cdf, uniforms])?;
        let context = &self.planner.context;
        let buffers = [
            ("cdf", &context.operand::<f32>("cdf", cdf, self.lens[0])?),
            ("uniforms", &context.operand::<f32>("uniforms", uniforms, self.lens[1])?),
            ("out", &context.operand::<f32>("out", out, self.lens[2])?),
        ];
        self.planner.bind(&self.passes, &Call { buffers: &buffers, numbers: &[] })
    }
}
