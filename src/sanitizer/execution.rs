//! The choices that WGSL leaves to a GPU, and that a right kernel must not depend on.

use std::fmt;

pub(super) const SUBGROUP_SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];

/// One legal way to run a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// It is rounded to a size that the adapter reports. The last subgroup of a workgroup is
    /// partly filled where this does not divide the workgroup's size.
    pub subgroup_size: u32,
    /// Of workgroups, and of the invocations in each.
    pub order: Order,
}

/// Races are found in any order. It matters only to a shader that uses atomics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Workgroups run first to last, and invocations in step with each other.
    InStep,
    /// Workgroups run first to last, and each invocation runs to its next barrier before the next
    /// one starts. In a shader with subgroup operations, each subgroup does.
    Forwards,
    /// The same, last to first.
    Backwards,
}

impl Execution {
    /// With subgroups of this size, in this order.
    pub fn new(subgroup_size: u32, order: Order) -> Self {
        Self { subgroup_size, order }
    }
}

impl Default for Execution {
    fn default() -> Self {
        Self::new(32, Order::InStep)
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InStep => "invocations in step",
            Self::Forwards => "workgroups and invocations in forward order, one at a time",
            Self::Backwards => "workgroups and invocations in reverse order",
        })
    }
}

impl fmt::Display for Execution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "subgroup size {} and {}", self.subgroup_size, self.order)
    }
}
