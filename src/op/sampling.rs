//! The sampler operations, and the last part of their case ids: `spec@draws=N,scan=N`.

use std::fmt;
use std::str::FromStr;

use crate::distribution::{Battery, Cdf, Findings, Law, Multinomial, Support};
use crate::error::{Error, Result, ensure};
use crate::memory::past_memory;
use crate::spec::{Args, Op, split_spec, unknown};

/// The most values that one case holds at once.
const MAX_VALUES: usize = 1 << 30;
const MAX_SCAN: usize = 1 << 40;

/// What a sampler draws from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sampler {
    /// One value per draw.
    Scalar(Law),
    /// One count per category per draw.
    Multinomial(Multinomial),
}

/// Which draws a sampler's next run makes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// The stream.
    pub seed: u64,
    /// The index of the first draw, a multiple of 4.
    pub first: u64,
    /// How many draws.
    pub count: usize,
}

impl Window {
    /// The first `count` draws of a seed.
    pub fn new(seed: u64, count: usize) -> Self {
        Self { seed, first: 0, count }
    }

    /// The seed for a sampler that can only start a stream at its beginning: `seed` itself for the
    /// first window, and an unrelated one for each later window.
    pub(crate) fn own_seed(self) -> u64 {
        match self.first {
            0 => self.seed,
            first => xxhash_rust::xxh3::xxh3_64_with_seed(&first.to_le_bytes(), self.seed),
        }
    }

    /// This window's draws in consecutive parts of at most `largest`.
    pub(crate) fn split(self, largest: usize) -> impl Iterator<Item = Self> {
        let step = (largest / 4 * 4).max(4);
        let part = move |start: usize| Self {
            first: self.first + start as u64,
            count: step.min(self.count - start),
            ..self
        };
        (0..self.count).step_by(step).map(part)
    }
}

impl Sampler {
    /// The operation that draws it.
    pub fn op(&self) -> Op {
        match self {
            Self::Scalar(law) => law.op(),
            Self::Multinomial(law) => law.op(),
        }
    }

    /// The values in one draw.
    pub fn width(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Multinomial(law) => law.weights().len(),
        }
    }

    pub(crate) fn support(&self) -> Support {
        match self {
            Self::Scalar(law) => law.support(),
            Self::Multinomial(law) => law.support(),
        }
    }

    /// As `support`, with infinity where the law itself overflows.
    pub(crate) fn attainable(&self) -> Support {
        match self {
            Self::Scalar(law) if !law.support().is_whole => law.attainable(&Cdf::new(law)),
            _ => self.support(),
        }
    }

    pub(crate) fn judge(&self, draws: &[f32], other_seeds: &[&[f32]]) -> Findings {
        match self {
            Self::Scalar(law) => Battery::new(law).judge(draws, other_seeds),
            Self::Multinomial(law) => law.judge(draws, other_seeds),
        }
    }
}

impl FromStr for Sampler {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        let (name, samplers) = (split_spec(spec).0, Op::ALL.iter().filter(|op| !op.is_sparse()));
        match name.parse() {
            Ok(Op::Multinomial | Op::MultinomialCount) => spec.parse().map(Self::Multinomial),
            Ok(op) if !op.is_sparse() => spec.parse().map(Self::Scalar),
            _ => Err(unknown("sampler", name, samplers.map(|op| op.name()))),
        }
    }
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(law) => law.fmt(f),
            Self::Multinomial(law) => law.fmt(f),
        }
    }
}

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
        let per_draw = match &sampler {
            Sampler::Multinomial(law) if law.op() == Op::MultinomialCount => {
                sampler.width().max(law.trials() as usize)
            }
            _ => sampler.width(),
        };
        let most = MAX_VALUES / per_draw;
        ensure!(draws <= most, "{sampler}: draws is from 0 to {most}, not {draws}");
        ensure!(scan <= MAX_SCAN, "{sampler}: scan is from 0 to {MAX_SCAN}, not {scan}");
        Ok(Self {
            scan: if sampler.op() == Op::MultinomialCount { 0 } else { scan },
            sampler,
            draws,
        })
    }

    pub fn parse(op: Op, text: &str) -> Result<Self> {
        let (spec, settings) = text.split_once('@').unwrap_or((text, ""));
        let (sampler, mut args): (Sampler, _) =
            (spec.parse()?, Args::parse(op.name(), settings, &["draws", "scan"])?);
        ensure!(sampler.op() == op, "`{spec}` is not an input of {op}");
        Self::new(sampler, args.or("draws", Self::USUAL_DRAWS)?, args.or("scan", 0)?)
    }

    pub fn refusal(&self) -> Option<String> {
        let per_draw = match &self.sampler {
            Sampler::Multinomial(law) if law.op() == Op::MultinomialCount => {
                12 * law.trials() as usize + 40 * self.sampler.width()
            }
            sampler => 12 * sampler.width() + 16,
        };
        past_memory((self.draws * per_draw) as u64)
    }
}

impl fmt::Display for SamplerInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@draws={}", self.sampler, self.draws)?;
        if self.scan > 0 { write!(f, ",scan={}", self.scan) } else { Ok(()) }
    }
}
