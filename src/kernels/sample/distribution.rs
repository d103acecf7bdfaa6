//! The scalar distributions: each one's parameters, their ranges, and how its shader takes them.

use std::ops::RangeInclusive;

use super::alias_table::AliasTable;
use super::inverse_table::InverseTable;
use super::quantiles::GammaLaw;
use super::{Sampler, wide_number};
use crate::kernels::engine::{Planner, Shader};
use crate::kernels::error::{Result, require};

const SHAPES: RangeInclusive<f32> = 1e-3..=1e5;
const SCALES: RangeInclusive<f32> = 1e-20..=1e20;
const LOCATIONS: RangeInclusive<f32> = -1e20..=1e20;
const MEANS: RangeInclusive<f32> = 1e-6..=1e7;
const PROBABILITIES: RangeInclusive<f32> = 0.0..=1.0;

/// A distribution of single numbers, with its parameters. docs/samplers.md gives their ranges.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub enum Distribution {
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
    Normal { mean: f64, std_dev: f64 },
    Uniform { low: f64, high: f64 },
}

impl Distribution {
    /// The parameters that are not counts: each one's name, value and range.
    pub fn parameters(self) -> Vec<(&'static str, f64, RangeInclusive<f32>)> {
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
            Self::Normal { mean, std_dev } => {
                vec![("mean", mean, LOCATIONS), ("std_dev", std_dev, SCALES)]
            }
            Self::Uniform { low, high } => vec![("low", low, LOCATIONS), ("high", high, LOCATIONS)],
        }
    }

    /// Refuses a parameter outside the range in which the sampler has been checked.
    ///
    /// # Errors
    /// Names the parameter and its range.
    pub fn check(self) -> Result<()> {
        if let Self::Binomial { trials, .. } = self {
            Sampler::check_trials(trials)?;
        }
        for (name, value, range) in self.parameters() {
            // A probability just outside its range must not round into it.
            let is_inside = range.contains(&(value as f32))
                && (range != PROBABILITIES || (0.0..=1.0).contains(&value));
            require!(
                is_inside,
                "{name} is from {:?} to {:?}, not {value:?}",
                range.start(),
                range.end()
            );
        }
        if let Self::Uniform { low, high } = self {
            let (low, high, least) = (low as f32, high as f32, SCALES.start());
            require!(
                high - low >= *least,
                "high must be at least {least:?} above low, and in f32 they are {high:?} and {low:?}"
            );
        }
        Ok(())
    }

    fn as_gamma_law(self) -> Option<GammaLaw> {
        Some(match self {
            Self::Gamma { shape, scale } => GammaLaw::Gamma { shape, scale },
            Self::ChiSquared { df } => GammaLaw::Gamma { shape: df / 2.0, scale: 2.0 },
            Self::Beta { alpha, beta } => GammaLaw::Beta { shapes: [alpha, beta] },
            Self::StudentT { df } => GammaLaw::FoldedT { shapes: [0.5, df / 2.0] },
            Self::F { df1, df2 } => GammaLaw::F { shapes: [df1 / 2.0, df2 / 2.0] },
            _ => return None,
        })
    }

    /// Chooses the method, gives `planner` what its shader reads, and returns the shader.
    pub(super) fn bind(self, planner: &mut Planner) -> Result<Shader> {
        Ok(match self.as_gamma_law().map(InverseTable::new) {
            Some(Some(table)) => Shader::new(table.bind(planner)?),
            Some(None) => Shader::new(self.bind_own_shader(planner)?).labelled("rejection"),
            None => Shader::new(self.bind_own_shader(planner)?),
        })
    }

    fn bind_own_shader(self, planner: &mut Planner) -> Result<&'static str> {
        let (path, numbers): (_, &[(&str, f64)]) = match self {
            Self::Poisson { lambda } => return AliasTable::poisson(lambda).bind(planner),
            Self::Binomial { trials, p } => return AliasTable::binomial(trials, p).bind(planner),
            Self::Bernoulli { p } => {
                let threshold =
                    wide_number(["threshold_low", "threshold_high"], libm::scalbn(p, 64) as u64);
                (
                    "sample/bernoulli.wgsl",
                    &[threshold[0], threshold[1], ("is_certain", f64::from(p == 1.0))],
                )
            }
            Self::Exponential { rate } => ("sample/exponential.wgsl", &[("scale", 1.0 / rate)]),
            Self::Laplace { loc, scale } => {
                ("sample/laplace.wgsl", &[("loc", loc), ("scale", scale)])
            }
            Self::Normal { mean, std_dev } => {
                ("sample/normal.wgsl", &[("mean", mean), ("std_dev", std_dev)])
            }
            Self::Uniform { low, high } => {
                let (low, high) = (low as f32, high as f32);
                // A device may take a subnormal for 0.
                let highest = high.next_down().min(high - f32::MIN_POSITIVE);
                let [low, width, highest] = [low, high - low, highest].map(f64::from);
                ("sample/uniform.wgsl", &[("low", low), ("width", width), ("highest", highest)])
            }
            Self::Gamma { shape, scale } => {
                ("sample/gamma.wgsl", &[("shape", shape), ("scale", scale)])
            }
            Self::ChiSquared { df } => {
                ("sample/gamma.wgsl", &[("shape", df / 2.0), ("scale", 2.0)])
            }
            Self::Beta { alpha, beta } => {
                ("sample/beta.wgsl", &[("shape", alpha), ("other_shape", beta)])
            }
            Self::StudentT { df } => ("sample/student_t.wgsl", &[("shape", df / 2.0)]),
            Self::F { df1, df2 } => (
                "sample/f.wgsl",
                &[("shape", df1 / 2.0), ("other_shape", df2 / 2.0), ("scale", df2 / df1)],
            ),
        };
        numbers.iter().for_each(|(name, value)| planner.number(name, *value));
        Ok(path)
    }
}
