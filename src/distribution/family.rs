//! The scalar laws' parameters and their ranges.

use std::ops::RangeInclusive;

use crate::error::{Result, ensure};

const SHAPES: RangeInclusive<f32> = 1e-3..=1e5;
const SCALES: RangeInclusive<f32> = 1e-20..=1e20;
const LOCATIONS: RangeInclusive<f32> = -1e20..=1e20;
const MEANS: RangeInclusive<f32> = 1e-6..=1e7;
const PROBABILITIES: RangeInclusive<f32> = 0.0..=1.0;

/// A distribution of single numbers, with its parameters. docs/samplers.md gives their ranges.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub enum Family {
    Bernoulli { p: f64 },
    Beta { alpha: f64, beta: f64 },
    Gamma { shape: f64, scale: f64 },
    Exponential { rate: f64 },
    Poisson { lambda: f64 },
    Binomial { trials: u32, p: f64 },
    Laplace { loc: f64, scale: f64 },
    ChiSquared { df: f64 },
    StudentT { df: f64 },
    F { df1: f64, df2: f64 },
}

impl Family {
    /// The parameters that are not counts: each one's name, value and range.
    pub(super) fn parameters(self) -> Vec<(&'static str, f64, RangeInclusive<f32>)> {
        match self {
            Self::Bernoulli { p } | Self::Binomial { p, .. } => vec![("p", p, PROBABILITIES)],
            Self::Beta { alpha, beta } => vec![("alpha", alpha, SHAPES), ("beta", beta, SHAPES)],
            Self::Gamma { shape, scale } => {
                vec![("shape", shape, SHAPES), ("scale", scale, SCALES)]
            }
            Self::Exponential { rate } => vec![("rate", rate, SCALES)],
            Self::Poisson { lambda } => vec![("lambda", lambda, MEANS)],
            Self::Laplace { loc, scale } => vec![("loc", loc, LOCATIONS), ("scale", scale, SCALES)],
            Self::ChiSquared { df } | Self::StudentT { df } => vec![("df", df, SHAPES)],
            Self::F { df1, df2 } => vec![("df1", df1, SHAPES), ("df2", df2, SHAPES)],
        }
    }

    /// Refuses a parameter outside the range in which the sampler has been checked.
    ///
    /// # Errors
    /// Names the parameter and its range.
    pub(super) fn check(self) -> Result<()> {
        for (name, value, range) in self.parameters() {
            // A probability just outside its range must not round into it.
            let is_inside = range.contains(&(value as f32))
                && (range != PROBABILITIES || (0.0..=1.0).contains(&value));
            ensure!(
                is_inside,
                "{name} is from {:?} to {:?}, not {value:?}",
                range.start(),
                range.end()
            );
        }
        Ok(())
    }
}
