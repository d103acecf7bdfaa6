//! The form in which a scalar law is defined.

use std::fmt::Display;

use rand_distr::Distribution;

use super::Family;
use super::table::Table;
use crate::spec::Op;
use crate::stream::Rng;

/// A law's parameters, in its definition's order. Any that it has no use for are 0.
pub(super) type Values = [f64; 2];

/// Fills a slice with whole draws.
pub(crate) type Fill = Box<dyn Fn(&mut Rng, &mut [f32]) + Sync>;

pub(crate) struct Definition {
    pub op: Op,
    pub parameters: &'static [Parameter],
    /// It also knows each parameter's range. The other functions get only values in range.
    pub(super) family: fn(Values) -> Family,
    pub(super) form: Form,
    /// rand_distr's sampler.
    pub(super) peer: fn(Values) -> Result<Fill, String>,
}

pub(super) enum Form {
    Discrete {
        /// The lowest and highest value that it can give.
        range: fn(Values) -> [f32; 2],
        table: fn(Values) -> Table,
    },
    Continuous {
        range: [f32; 2],
        /// P(X ≤ x) and P(X > x). A law whose range starts at 0 is asked only of x above 0.
        tails: fn(Values, f64) -> [f64; 2],
        /// The moments of lower order than this exist.
        tail_index: fn(Values) -> f64,
    },
    /// Even from its first parameter to its second.
    Flat,
}

impl Definition {
    pub fn is_discrete(&self) -> bool {
        matches!(self.form, Form::Discrete { .. })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub name: &'static str,
    /// Whether it is a number of trials, and not a real number.
    pub is_count: bool,
    /// Its value where a spec leaves it out.
    pub default: Option<f64>,
    /// The only value that a kernel is given if its manifest does not bind it.
    pub assumed: Option<f64>,
    /// Words that shaders use for it.
    pub synonyms: &'static str,
}

impl Parameter {
    pub(super) const fn real(name: &'static str) -> Self {
        Self { name, is_count: false, default: None, assumed: None, synonyms: "" }
    }

    /// One that both specs and manifests may leave out.
    pub(super) const fn usually(self, value: f64) -> Self {
        Self { default: Some(value), assumed: Some(value), ..self }
    }

    pub(super) const fn called(self, synonyms: &'static str) -> Self {
        Self { synonyms, ..self }
    }
}

/// In `f64`, rounded afterwards: as near to the law as rand_distr comes.
pub(super) fn fill_with<D: Distribution<f64> + Sync + 'static>(
    law: Result<D, impl Display>,
) -> Result<Fill, String> {
    let law = law.map_err(|error| error.to_string())?;
    Ok(Box::new(move |rng, out| out.fill_with(|| law.sample(rng) as f32)))
}
