//! The ten scalar laws and their parameters.

use std::fmt;
use std::str::FromStr;

use super::Cdf;
use crate::error::{Error, Result, ensure};
use crate::kernels::{Distribution as Family, Sampler};
use crate::spec::{Args, Op, split_spec, unknown};

/// A scalar law whose parameters are in range, and rounded to `f32` as a kernel would get them.
///
/// Parse one from a spec such as `poisson:lambda=30`.
#[derive(Clone, Debug, PartialEq)]
pub struct Law {
    op: Op,
    family: Family,
    arguments: String,
}

/// The values that a draw may take. Both ends belong to it.
#[derive(Clone, Copy)]
pub(crate) struct Support {
    pub lowest: f32,
    pub highest: f32,
    pub is_whole: bool,
}

impl Support {
    pub fn contains(self, value: f32) -> bool {
        value >= self.lowest && value <= self.highest && (!self.is_whole || value.fract() == 0.0)
    }
}

impl Law {
    /// The operation that samples it.
    pub fn op(&self) -> Op {
        self.op
    }

    /// Its family and parameters.
    pub fn family(&self) -> Family {
        self.family
    }

    /// For a multinomial's marginals, whose probabilities are not `f32`s.
    pub(super) fn binomial(trials: u32, p: f64) -> Self {
        Self {
            op: Op::Binomial,
            family: Family::Binomial { trials, p },
            arguments: format!("trials={trials},p={p}"),
        }
    }

    /// The finite `f32`s that it can give.
    pub(crate) fn support(&self) -> Support {
        let real = |lowest, highest| Support { lowest, highest, is_whole: false };
        let counts = |trials: f32, p: f64| {
            let (lowest, highest) =
                (if p == 1.0 { trials } else { 0.0 }, if p == 0.0 { 0.0 } else { trials });
            Support { lowest, highest, is_whole: true }
        };
        match self.family {
            Family::Bernoulli { p } => counts(1.0, p),
            Family::Binomial { trials, p } => counts(trials as f32, p),
            Family::Poisson { .. } => Support { is_whole: true, ..real(0.0, f32::MAX) },
            Family::Beta { .. } => real(0.0, 1.0),
            Family::Laplace { .. } | Family::StudentT { .. } => real(f32::MIN, f32::MAX),
            _ => real(0.0, f32::MAX),
        }
    }

    /// As `support`, with infinity at an end where the law itself overflows an `f32`.
    pub(crate) fn attainable(&self, cdf: &Cdf) -> Support {
        /// Below this chance of overflowing, a law may not give an infinity.
        const NEGLIGIBLE: f64 = 1e-20;
        let mut support = self.support();
        if cdf.tails(f32::MAX.into())[1] > NEGLIGIBLE {
            support.highest = f32::INFINITY;
        }
        if cdf.tails(f32::MIN.into())[0] > NEGLIGIBLE {
            support.lowest = f32::NEG_INFINITY;
        }
        support
    }

    /// How many of the first three moments exist.
    pub(super) fn moments(&self) -> usize {
        let tail_index = match self.family {
            Family::StudentT { df } => df,
            Family::F { df2, .. } => df2 / 2.0,
            _ => f64::INFINITY,
        };
        (1..=3).filter(|order| f64::from(*order) < tail_index).count()
    }
}

pub(super) fn read_trials(op: Op, args: &mut Args<'_>) -> Result<u32> {
    let trials: usize = args.required("trials")?;
    let most = Sampler::MAX_TRIALS as usize;
    ensure!(trials <= most, "{op}: trials is from 0 to {most}, not {trials}");
    Ok(trials as u32)
}

impl FromStr for Law {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        let (name, text) = split_spec(spec);
        let laws = || Op::ALL.iter().filter(|op| !parameters_of(**op).is_empty());
        let op = *laws()
            .find(|op| op.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| unknown("law", name, laws().map(|op| op.name())))?;
        let mut args = Args::parse(name, text, parameters_of(op))?;
        let trials = if op == Op::Binomial { read_trials(op, &mut args)? } else { 0 };
        let read = |key: &&str| match *key {
            "scale" => args.or(key, 1.0),
            "loc" => args.or(key, 0.0),
            _ => args.required(key),
        };
        let keys = parameters_of(op).iter().filter(|key| **key != "trials");
        let given: Vec<f64> = keys.map(read).collect::<Result<_>>()?;
        let family_of = |values: &[f64]| match (op, values[0], values[values.len() - 1]) {
            (Op::Bernoulli, p, _) => Family::Bernoulli { p },
            (Op::Beta, alpha, beta) => Family::Beta { alpha, beta },
            (Op::Gamma, shape, scale) => Family::Gamma { shape, scale },
            (Op::Exponential, rate, _) => Family::Exponential { rate },
            (Op::Poisson, lambda, _) => Family::Poisson { lambda },
            (Op::Binomial, p, _) => Family::Binomial { trials, p },
            (Op::Laplace, loc, scale) => Family::Laplace { loc, scale },
            (Op::ChiSquared, df, _) => Family::ChiSquared { df },
            (Op::StudentT, df, _) => Family::StudentT { df },
            (_, df1, df2) => Family::F { df1, df2 },
        };
        family_of(&given).check().map_err(|error| Error::Invalid(format!("{op}: {error}")))?;
        let family = family_of(&Vec::from_iter(given.iter().map(|value| f64::from(*value as f32))));
        Ok(Self { op, family, arguments: args.spelling() })
    }
}

/// Empty for an operation that is not a scalar law.
pub(crate) fn parameters_of(op: Op) -> &'static [&'static str] {
    match op {
        Op::Bernoulli => &["p"],
        Op::Beta => &["alpha", "beta"],
        Op::Gamma => &["shape", "scale"],
        Op::Exponential => &["rate"],
        Op::Poisson => &["lambda"],
        Op::Binomial => &["trials", "p"],
        Op::Laplace => &["loc", "scale"],
        Op::ChiSquared | Op::StudentT => &["df"],
        Op::F => &["df1", "df2"],
        _ => &[],
    }
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.op, self.arguments)
    }
}
