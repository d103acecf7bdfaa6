//! Parameters, exact laws, and goodness-of-fit tests.

pub(crate) mod battery;
mod cdf;
mod law;
mod multinomial;
mod special;

pub use battery::{Battery, Findings, LEVEL};
pub use cdf::Cdf;
pub use law::{Family, Law};
pub(crate) use law::{Support, parameters_of};
pub use multinomial::Multinomial;
