//! The `name:key=value,...` grammar, the interface's names, and case ids.

mod args;
mod braces;
mod case_id;
mod irregular;
mod names;
mod op_names;

pub(crate) use args::{Args, Numbers, Value, split_spec};
pub(crate) use braces::{expand_argument, expand_braces};
pub(crate) use case_id::CaseId;
pub(crate) use irregular::Irregularities;
pub use irregular::Irregularity;
pub use names::{Backend, Dtype, Limits, Platform, Schedule};
pub(crate) use names::{named_enum, unknown};
pub use op_names::{Op, OpName};
pub(crate) use op_names::{built_in_definition, intern};
