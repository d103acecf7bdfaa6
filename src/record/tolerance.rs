//! Where the bounds of a case came from, if its operation is data.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};

/// With none of these, every element's bound was derived from a WGSL reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tolerance {
    /// The reference is a program, and came with this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<GivenTolerance>,
    /// The kernel declares that it needs this many times the room.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factor: Option<f64>,
    /// Only this many elements were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<u64>,
}

/// An element may be `absolute + relative * |expected|` from what is expected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GivenTolerance {
    #[serde(alias = "rtol")]
    pub relative: f64,
    #[serde(alias = "atol")]
    pub absolute: f64,
}

impl GivenTolerance {
    pub fn checked(self) -> Result<Self> {
        let is_sound = [self.relative, self.absolute].iter().all(|it| it.is_finite() && *it >= 0.0);
        ensure!(is_sound, "a tolerance is finite and not negative");
        Ok(self)
    }
}

impl Tolerance {
    /// What holds for all of a kernel's cases, and sets its passes apart from others'.
    pub fn caveat(&self) -> Option<String> {
        let given = self.given.map(|GivenTolerance { relative, absolute }| {
            format!("a tolerance that was given and not derived (relative {relative:e}, absolute {absolute:e})")
        });
        let factor = self.factor.map(|factor| format!("a bound factor of {factor}"));
        given.into_iter().chain(factor).reduce(|given, factor| format!("{given}, and {factor}"))
    }
}
