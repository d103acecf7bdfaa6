//! The `name:key=value,...` grammar, the interface's names, and case ids.

mod args;
mod braces;
mod case_id;
mod irregular;
mod names;

pub(crate) use args::{Args, Numbers, Value, split_spec};
pub(crate) use braces::{expand_argument, expand_braces};
pub(crate) use case_id::CaseId;
pub(crate) use irregular::Irregularities;
pub use irregular::Irregularity;
pub use names::{Backend, Dtype, Limits, Op, Platform, Schedule};
pub(crate) use names::{named_enum, unknown};
