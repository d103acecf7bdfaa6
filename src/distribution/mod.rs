//! Parameters, exact laws, and goodness-of-fit tests.

pub(crate) mod battery;
mod cdf;
mod law;
mod multinomial;
mod special;

pub(crate) use crate::kernels::Distribution as Family;
pub use battery::{Battery, Findings, LEVEL};
pub use cdf::Cdf;
pub use law::Law;
pub(crate) use law::{Support, parameters_of};
pub use multinomial::Multinomial;
