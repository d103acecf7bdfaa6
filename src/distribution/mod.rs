//! Parameters, exact laws, and goodness-of-fit tests.

pub(crate) mod battery;
mod cdf;
mod definition;
mod law;
mod laws;
mod multinomial;
mod special;
mod table;

pub(crate) use crate::kernels::Distribution as Family;
pub use battery::{Battery, Findings, LEVEL};
pub use cdf::Cdf;
pub(crate) use definition::{Definition, Fill, Parameter};
pub use law::Law;
pub(crate) use law::Support;
pub(crate) use laws::LAWS;
pub use multinomial::Multinomial;
