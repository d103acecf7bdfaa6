//! A scalar law with its parameters.

use std::fmt;
use std::str::FromStr;

use super::Family;
use super::definition::{Definition, Fill, Form, Parameter, Values};
use super::laws::{BINOMIAL, LAWS};
use crate::error::{Error, Result, ensure};
use crate::kernels::Sampler;
use crate::spec::{Args, Op, split_spec, unknown};

/// A scalar law whose parameters are in range, and rounded to `f32` as a kernel would get them.
///
/// Parse one from a spec such as `poisson:lambda=30`.
#[derive(Clone)]
pub struct Law {
    pub(super) definition: &'static Definition,
    pub(super) values: Values,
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
        self.definition.op
    }

    /// Its family and parameters.
    pub fn family(&self) -> Family {
        (self.definition.family)(self.values)
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = (Parameter, f64)> {
        self.definition.parameters.iter().copied().zip(self.values)
    }

    /// For a multinomial's marginals, whose probabilities are not `f32`s.
    pub(super) fn binomial(trials: u32, p: f64) -> Self {
        let arguments = format!("trials={trials},p={p}");
        Self { definition: &BINOMIAL, values: [trials.into(), p], arguments }
    }

    /// The finite `f32`s that it can give.
    pub(crate) fn support(&self) -> Support {
        let [lowest, highest] = match self.definition.form {
            Form::Discrete { range, .. } => range(self.values),
            Form::Continuous { range, .. } => range,
            Form::Flat => self.values.map(|end| end as f32),
        };
        Support { lowest, highest, is_whole: self.definition.is_discrete() }
    }

    /// How many of the first three moments exist.
    pub(super) fn moments(&self) -> usize {
        let tail_index = match self.definition.form {
            Form::Discrete { .. } | Form::Flat => f64::INFINITY,
            Form::Continuous { tail_index, .. } => tail_index(self.values),
        };
        (1..=3).filter(|order| f64::from(*order) < tail_index).count()
    }

    /// How far a right draw may be from its true value, where that is more than a few of its ULPs.
    /// Uniforms are made on an even grid, commonly of 2^23 or 2^24 steps, however near to 0 they are.
    pub(super) fn grain(&self) -> f64 {
        match self.definition.form {
            Form::Flat => (self.values[1] - self.values[0]) / f64::from(1 << 22),
            Form::Discrete { .. } | Form::Continuous { .. } => 0.0,
        }
    }

    /// The laws that have one parameter plainer: at its usual value, with fewer digits, or halved
    /// if it is a count.
    pub(crate) fn plainer(&self) -> Vec<Self> {
        let with = |changed: &str, plain: f64| {
            let spell = |(Parameter { name, .. }, value): (Parameter, f64)| {
                format!("{name}={}", (if name == changed { plain } else { value }) as f32)
            };
            let arguments = Vec::from_iter(self.parameters().map(spell)).join(",");
            format!("{}:{arguments}", self.op()).parse::<Self>().ok()
        };
        let of_parameter = |(parameter, value): (Parameter, f64)| {
            let rounder = match parameter.is_count {
                true => Some((value / 2.0).floor()),
                false => format!("{value:.0e}").parse().ok(),
            };
            let plain = parameter.assumed.into_iter().chain(rounder);
            plain.filter_map(move |plain| with(parameter.name, plain))
        };
        self.parameters().flat_map(of_parameter).filter(|law| law.values != self.values).collect()
    }

    /// rand_distr's sampler, or why it has none for these parameters.
    pub(crate) fn peer(&self) -> Result<Fill, String> {
        (self.definition.peer)(self.values)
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
        let definition = (LAWS.iter().find(|law| law.op.name().eq_ignore_ascii_case(name)))
            .ok_or_else(|| unknown("law", name, LAWS.iter().map(|law| law.op.name())))?;
        let &Definition { op, parameters, family, .. } = definition;
        let keys: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
        let (mut args, mut values) = (Args::parse(name, text, &keys)?, Values::default());
        for (value, parameter) in values.iter_mut().zip(parameters) {
            *value = match parameter.default {
                _ if parameter.is_count => read_trials(op, &mut args)?.into(),
                Some(default) => args.or(parameter.name, default)?,
                None => args.required(parameter.name)?,
            };
        }
        family(values).check().map_err(|error| Error::Invalid(format!("{op}: {error}")))?;
        let values = values.map(|value| (value as f32).into());
        Ok(Self { definition, values, arguments: args.spelling() })
    }
}

impl PartialEq for Law {
    fn eq(&self, other: &Self) -> bool {
        (self.family(), &self.arguments) == (other.family(), &other.arguments)
    }
}

impl fmt::Debug for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Law").field(&self.family()).finish()
    }
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.op(), self.arguments)
    }
}
