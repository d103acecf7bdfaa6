//! What a sampler draws from, and which draws it makes.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::distribution::{Battery, Categorical, Cdf, Findings, LAWS, Law, Multinomial, Support};
use crate::error::{Error, Result};
use crate::spec::{Op, split_spec, unknown};

/// What a sampler draws from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sampler {
    /// One value per draw.
    Scalar(Law),
    /// One count per category per draw.
    Multinomial(Multinomial),
    /// One category's index per draw.
    Categorical(Categorical),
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
            Self::Categorical(_) => Op::Categorical,
        }
    }

    /// The values in one draw.
    pub fn width(&self) -> usize {
        match self {
            Self::Scalar(_) | Self::Categorical(_) => 1,
            Self::Multinomial(law) => law.weights().len(),
        }
    }

    pub(crate) fn support(&self) -> Support {
        match self {
            Self::Scalar(law) => law.support(),
            Self::Multinomial(law) => law.support(),
            Self::Categorical(law) => law.support(),
        }
    }

    /// Whether the law can give `value` at `place` among its draws' values, if it is in the support.
    pub(crate) fn has_weight(&self, place: usize, value: f32) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Multinomial(law) => value == 0.0 || law.weights()[place % self.width()] > 0.0,
            Self::Categorical(law) => law.weights()[value as usize] > 0.0,
        }
    }

    pub(crate) fn as_categorical(&self) -> Option<&Categorical> {
        if let Self::Categorical(law) = self { Some(law) } else { None }
    }

    /// As `support`, with infinity where the law itself overflows.
    pub(crate) fn attainable(&self) -> Support {
        match self {
            Self::Scalar(law) if !law.support().is_whole => Cdf::new(law).attainable(),
            Self::Scalar(_) | Self::Multinomial(_) | Self::Categorical(_) => self.support(),
        }
    }

    pub(crate) fn judge(&self, draws: &[f32], other_seeds: &[&[f32]]) -> Findings {
        match self {
            Self::Scalar(law) => Battery::new(law).judge(draws, other_seeds),
            Self::Multinomial(law) => law.judge(draws, other_seeds),
            Self::Categorical(law) => law.judge(draws, other_seeds),
        }
    }

    /// Laws of the same kind with plainer parameters. A long list of weights is named as `file`.
    pub(super) fn plainer<'a>(&'a self, file: &'a Path) -> Box<dyn Iterator<Item = Self> + 'a> {
        match self {
            Self::Scalar(law) => Box::new(law.plainer().into_iter().map(Self::Scalar)),
            Self::Multinomial(law) => Box::new(law.plainer().map(Self::Multinomial)),
            Self::Categorical(law) => Box::new(law.plainer(file).map(Self::Categorical)),
        }
    }

    /// A file's path is taken from `base`.
    pub(crate) fn from_spec(spec: &str, base: &Path) -> Result<Self> {
        let (name, samplers) = (split_spec(spec).0, Op::ALL.iter().filter(|op| op.is_sampler()));
        let op = name.parse().ok().filter(|op: &Op| op.is_sampler());
        let op = op.ok_or_else(|| unknown("sampler", name, samplers.map(|op| op.name())))?;
        if LAWS.iter().any(|law| law.op == op) {
            spec.parse().map(Self::Scalar)
        } else if op == Op::Categorical {
            Categorical::from_spec(spec, base).map(Self::Categorical)
        } else {
            spec.parse().map(Self::Multinomial)
        }
    }
}

impl FromStr for Sampler {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        Self::from_spec(spec, Path::new(""))
    }
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(law) => law.fmt(f),
            Self::Multinomial(law) => law.fmt(f),
            Self::Categorical(law) => law.fmt(f),
        }
    }
}
