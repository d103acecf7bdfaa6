//! The last part of a sampler's case id: `spec@draws=N,scan=N`.

use std::fmt;
use std::path::Path;

use super::counting::Counting;
use super::sampler::Sampler;
use crate::distribution::{Categorical, Multinomial};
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
    /// The scan of a user's sampler where there is no GPU. It is the least power of two that shows a
    /// fault at one value of a 24-bit uniform with a chance of 99%.
    pub const LONG_SCAN: usize = 1 << 27;

    pub fn new(sampler: Sampler, draws: usize, scan: usize) -> Result<Self> {
        let uniforms = counted_law(&sampler).map_or(0, |law| law.trials() as usize);
        let per_draw = sampler.width().max(uniforms);
        let (op, most) = (sampler.op(), MAX_VALUES / per_draw);
        ensure!(draws <= most, "{op}: draws is from 0 to {most}, not {draws}");
        ensure!(scan <= MAX_SCAN, "{op}: scan is from 0 to {MAX_SCAN}, not {scan}");
        Ok(Self { scan: if op.draws() { scan } else { 0 }, sampler, draws })
    }

    pub fn parse(op: Op, text: &str) -> Result<Self> {
        let (spec, settings) = text.split_once('@').unwrap_or((text, ""));
        let (sampler, mut args): (Sampler, _) =
            (spec.parse()?, Args::parse(op.name(), settings, &["draws", "scan"])?);
        ensure!(sampler.op() == op, "`{}` is not an input of {op}", sampler.op());
        Self::new(sampler, args.or("draws", Self::USUAL_DRAWS)?, args.or("scan", 0)?)
    }

    /// The inputs that are one step simpler. The law comes before its draws, since a fault that few
    /// draws only just show would be lost with any change of the law.
    pub fn simpler<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = Self> {
        let (draws, scan) = (self.draws, self.scan);
        let counts = move |counts: [usize; 2]| {
            let [fewer, shorter] = counts;
            (counts != [draws, scan]).then(|| Self { draws: fewer, scan: shorter, ..self.clone() })
        };
        let laws = self.sampler.plainer(file).map(move |sampler| Self { sampler, draws, scan });
        // Where a scan begins depends on the draws before it.
        let fewer = match scan {
            0 => vec![[draws / 16, 0], [draws / 2, 0]],
            _ => vec![[draws, scan / 16], [draws, scan / 2]],
        };
        counts([draws, 0]).into_iter().chain(laws).chain(fewer.into_iter().filter_map(counts))
    }

    /// The contents of the file that it names, if it names one.
    pub fn file_bytes(&self) -> &[u8] {
        let law = self.sampler.as_categorical();
        bytemuck::cast_slice(law.map_or(&[][..], Categorical::weights_from_file))
    }

    fn categories(&self) -> usize {
        self.sampler.as_categorical().map_or(0, Categorical::categories)
    }

    /// The values that are drawn, the uniforms that are counted, and a categorical's weights.
    pub fn bulk(&self) -> u64 {
        let uniforms = counted_law(&self.sampler).map_or(0, |law| law.trials() as usize);
        (self.draws + self.scan) as u64 * self.sampler.width().max(uniforms) as u64
            + self.categories() as u64
    }

    pub fn refusal(&self) -> Option<String> {
        let width = self.sampler.width();
        let per_draw = match counted_law(&self.sampler) {
            Some(law) => 12 * law.trials() as usize + 40 * width,
            None => 12 * width + 16,
        };
        past_memory((self.draws * per_draw + 64 * self.categories()) as u64)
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
        Sampler::Scalar(_) | Sampler::Categorical(_) => None,
    }
}
