//! The last part of a sampler's case id: `spec@draws=N,scan=N`.

use std::fmt;

use super::counting::Counting;
use super::sampler::Sampler;
use crate::distribution::Multinomial;
use crate::error::{Result, ensure};
use crate::memory::past_memory;
use crate::op::{Export, Problem};
use crate::spec::{Args, Op};

/// The most values that one case holds at once.
const MAX_VALUES: usize = 1 << 30;
const MAX_SCAN: usize = 1 << 40;

#[derive(Clone)]
pub(crate) struct SamplerInput {
    pub sampler: Sampler,
    /// Draws for the battery.
    pub draws: usize,
    /// Further draws that are only checked against the support, on the device.
    pub scan: usize,
}

impl SamplerInput {
    pub const USUAL_DRAWS: usize = 1 << 20;

    pub fn new(sampler: Sampler, draws: usize, scan: usize) -> Result<Self> {
        let uniforms = counted_law(&sampler).map_or(0, |law| law.trials() as usize);
        let per_draw = sampler.width().max(uniforms);
        let most = MAX_VALUES / per_draw;
        ensure!(draws <= most, "{sampler}: draws is from 0 to {most}, not {draws}");
        ensure!(scan <= MAX_SCAN, "{sampler}: scan is from 0 to {MAX_SCAN}, not {scan}");
        Ok(Self { scan: if sampler.op().draws() { scan } else { 0 }, sampler, draws })
    }

    pub fn parse(op: Op, text: &str) -> Result<Self> {
        let (spec, settings) = text.split_once('@').unwrap_or((text, ""));
        let (sampler, mut args): (Sampler, _) =
            (spec.parse()?, Args::parse(op.name(), settings, &["draws", "scan"])?);
        ensure!(sampler.op() == op, "`{spec}` is not an input of {op}");
        Self::new(sampler, args.or("draws", Self::USUAL_DRAWS)?, args.or("scan", 0)?)
    }

    /// The values that are drawn, and the uniforms that are counted.
    pub fn bulk(&self) -> u64 {
        let uniforms = counted_law(&self.sampler).map_or(0, |law| law.trials() as usize);
        (self.draws + self.scan) as u64 * self.sampler.width().max(uniforms) as u64
    }

    pub fn refusal(&self) -> Option<String> {
        let width = self.sampler.width();
        let per_draw = match counted_law(&self.sampler) {
            Some(law) => 12 * law.trials() as usize + 40 * width,
            None => 12 * width + 16,
        };
        past_memory((self.draws * per_draw) as u64)
    }

    pub fn problem<T>(&self, seed: u64) -> Problem<T> {
        match counted_law(&self.sampler) {
            Some(law) => Problem::Count(Counting::build(law, self.draws, seed)),
            None => Problem::Sample(self.sampler.clone()),
        }
    }

    pub fn export(&self, export: &mut Export) {
        export.note("law", self.sampler.to_string());
        export.note("draws", self.draws);
        export.note("scan", self.scan);
    }
}

impl fmt::Display for SamplerInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@draws={}", self.sampler, self.draws)?;
        if self.scan > 0 { write!(f, ",scan={}", self.scan) } else { Ok(()) }
    }
}

/// The law by which given uniforms are sorted, if the sampler does that and draws nothing itself.
fn counted_law(sampler: &Sampler) -> Option<&Multinomial> {
    match sampler {
        Sampler::Multinomial(law) => (law.op() == Op::MultinomialCount).then_some(law),
        Sampler::Scalar(_) => None,
    }
}
