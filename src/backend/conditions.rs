//! The conditions of the run that this process works for.

use std::sync::{Mutex, PoisonError};

use crate::record::Conditions;

/// A worker serves one run, and `Device::Cpu` has no room for them.
static CURRENT: Mutex<Conditions> = Mutex::new(Conditions::USUAL);

pub(crate) fn conditions() -> Conditions {
    *CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn set_conditions(conditions: Conditions) {
    *CURRENT.lock().unwrap_or_else(PoisonError::into_inner) = conditions;
}
