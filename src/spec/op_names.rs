//! The names of operations. Those of the operations that are data make an open set.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::unknown;
use crate::error::Error;

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/ops");
/// By the manifests that this process has read.
static DECLARED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

fn locked<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One copy of each name, which lasts as long as the process.
pub(crate) fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = locked(&NAMES);
    let kept = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(kept);
    kept
}

/// The text of an operation's file in ops/.
pub(crate) fn built_in_definition(name: &str) -> Option<&'static str> {
    BUILT_IN.get_file(format!("{name}.toml"))?.contents_utf8()
}

/// The name of an operation that is data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpName(&'static str);

macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident = $text:literal,)+) => {
        /// An operation that a kernel computes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $($(#[$doc])* $variant,)+
            /// One that is data: `matmul`, `softmax` and their like, or a manifest's `[[op]]` once
            /// that has been read. Parse its name to get it.
            Declared(OpName),
        }

        impl Op {
            /// Every operation that is not data, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name as users write it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                    Self::Declared(OpName(name)) => name,
                }
            }
        }
    };
}

operations! {
    /// y = αAx + βy, with A in CSR.
    Spmv = "spmv",
    /// Y = αAX + βY, with A in CSR and X row-major.
    Spmm = "spmm",
    /// Y = αXS + βY, with X row-major and S in CSC.
    Dsmm = "dsmm",
    /// C = A·B, all in CSR.
    Spgemm = "spgemm",
    /// C = αA + βB, all in CSR.
    Spgeam = "spgeam",
    /// 1 with probability `p`, else 0.
    Bernoulli = "bernoulli",
    /// Beta draws, of shapes `alpha` and `beta`.
    Beta = "beta",
    /// Gamma draws, of `shape` and `scale`.
    Gamma = "gamma",
    /// Exponential draws, of `rate`.
    Exponential = "exponential",
    /// Poisson draws, of mean `lambda`.
    Poisson = "poisson",
    /// Successes in `trials` of chance `p`.
    Binomial = "binomial",
    /// Laplace draws, of `loc` and `scale`.
    Laplace = "laplace",
    /// Chi-squared draws, with `df` degrees of freedom.
    ChiSquared = "chi_squared",
    /// Student's t draws, with `df` degrees of freedom.
    StudentT = "student_t",
    /// F draws, with `df1` and `df2` degrees of freedom.
    F = "f",
    /// Counts of `trials` choices by `weights`.
    Multinomial = "multinomial",
    /// Counts of given uniforms by the steps of a cdf.
    MultinomialCount = "multinomial_count",
    /// Normal draws, of `mean` and `std_dev`.
    Normal = "normal",
    /// Uniform draws, from `low` to `high`.
    Uniform = "uniform",
    /// The index of one category, chosen by `weights`.
    Categorical = "categorical",
    /// y = αAᵀx + βy, with A in CSR.
    SpmvT = "spmv_t",
    /// Y = αAᵀX + βY, with A in CSR and X row-major.
    SpmmT = "spmm_t",
    /// U·Vᵀ at the entries of A, each times A's value there.
    Sddmm = "sddmm",
    /// C = Aᵀ, both in CSR.
    CsrTranspose = "csr_transpose",
}

impl Op {
    /// The operations on sparse matrices.
    pub const SPARSE: &[Self] = &[
        Self::Spmv,
        Self::Spmm,
        Self::Dsmm,
        Self::Spgemm,
        Self::Spgeam,
        Self::SpmvT,
        Self::SpmmT,
        Self::Sddmm,
        Self::CsrTranspose,
    ];

    /// Those that need no manifest.
    pub(crate) fn built_in() -> impl Iterator<Item = Self> {
        let names = BUILT_IN.files().filter_map(|file| file.path().file_stem()?.to_str());
        Self::ALL.iter().copied().chain(names.map(|name| Self::Declared(OpName(name))))
    }

    pub(crate) fn is_built_in(name: &str) -> bool {
        Self::built_in().any(|op| op.name().eq_ignore_ascii_case(name))
    }

    /// Whether or not any manifest has declared it. Stored results come without their manifests.
    pub(crate) fn named(name: &str) -> Self {
        let fixed = Self::ALL.iter().find(|op| op.name() == name);
        fixed.copied().unwrap_or_else(|| Self::Declared(OpName(intern(name))))
    }

    /// Lets its name be parsed.
    pub(crate) fn make_known(self) {
        locked(&DECLARED).insert(self.name());
    }

    pub(crate) fn is_declared(self) -> bool {
        matches!(self, Self::Declared(_))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let declared = Vec::from_iter(locked(&DECLARED).iter().copied());
        let names: Vec<&str> = Self::built_in().map(Self::name).chain(declared).collect();
        let text = text.trim();
        let alike = names.iter().filter(|name| name.eq_ignore_ascii_case(text));
        match alike.max_by_key(|name| **name == text) {
            Some(name) => Ok(Self::named(name)),
            None => Err(unknown("operation", text, names)),
        }
    }
}

impl Serialize for Op {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Op {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::named(&name))
    }
}
