//! Parameters, exact laws, and goodness-of-fit tests.

pub(crate) mod battery;
mod categorical;
mod cdf;
mod definition;
mod law;
mod laws;
mod multinomial;
mod special;
mod table;
mod weights;

pub(crate) use crate::kernels::Distribution as Family;
pub use battery::{Battery, Findings, LEVEL};
pub use categorical::Categorical;
pub use cdf::Cdf;
pub(crate) use definition::{Definition, Fill, Parameter};
pub use law::Law;
pub(crate) use law::Support;
pub(crate) use laws::LAWS;
pub use multinomial::Multinomial;
pub(crate) use weights::cumulative;
