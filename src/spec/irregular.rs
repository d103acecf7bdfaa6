//! The ways in which an input may be less tidy than usual.

use std::fmt;
use std::str::FromStr;

use super::named_enum;
use crate::error::{Error, Result};

named_enum! {
    /// Something that a kernel meets only if it [accepts](crate::Kernel::accepts) it.
    pub enum Irregularity as "irregularity" {
        /// A row's columns are in any order.
        Unsorted = "unsorted",
        /// A row has a column more than once, and those entries add up.
        Duplicates = "duplicates",
        /// Operands hold NaN and infinities. Each element whose own terms are finite must be right.
        NonFinite = "non_finite",
    }
}

/// A set of them, spelt `unsorted+duplicates`, or `none`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Irregularities(u8);

impl Irregularities {
    pub const NONE: Self = Self(0);

    pub fn has(self, one: Irregularity) -> bool {
        self.0 & (1 << one as u8) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Irregularity> {
        Irregularity::ALL.iter().copied().filter(move |one| self.has(*one))
    }
}

impl FromIterator<Irregularity> for Irregularities {
    fn from_iter<I: IntoIterator<Item = Irregularity>>(all: I) -> Self {
        Self(all.into_iter().fold(0, |bits, one| bits | (1 << one as u8)))
    }
}

impl FromStr for Irregularities {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split('+')
            .filter(|name| name.trim() != "none")
            .map(str::parse::<Irregularity>)
            .collect()
    }
}

impl fmt::Display for Irregularities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NONE => f.write_str("none"),
            _ => f.write_str(&Vec::from_iter(self.iter().map(Irregularity::name)).join("+")),
        }
    }
}
