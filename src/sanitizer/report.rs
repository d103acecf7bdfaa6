//! All that was learnt from some dispatches.

use std::collections::BTreeMap;
use std::fmt;

use super::{Execution, Hazard, Order, Place, Severity};

/// What a [`Sanitizer`](super::Sanitizer) has found. Print it to read the hazards.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One for each kind and source line, however often it happened.
    pub hazards: Vec<Hazard>,
    /// What was asked for and not checked, such as textures.
    pub refusals: Vec<String>,
    /// Whether the budget ran out, so that some work was not done.
    pub is_over_budget: bool,
    /// The work that was done, as [`Sanitizer::set_budget`](super::Sanitizer::set_budget) counts it.
    pub steps: u64,
    /// Each statement of the pipelines that were made or run, and whether any invocation reached it.
    pub statements: BTreeMap<Place, bool>,
    /// The subgroup sizes that the adapter allows, if a shader that ran could tell them apart.
    pub(super) subgroup_sizes: Vec<u32>,
    pub(super) has_atomics: bool,
}

impl Report {
    /// Whether everything was checked, and no hazard is a failure. There may be notices.
    pub fn passes(&self) -> bool {
        self.refusals.is_empty()
            && !self.is_over_budget
            && self.hazards.iter().all(|hazard| hazard.severity == Severity::Notice)
    }

    /// The executions, other than the default, under which the same work could give another
    /// result. There are none unless it used subgroups or atomics. Each differs from the default
    /// in one way, so a wrong result points to its cause.
    pub fn other_executions(&self) -> Vec<Execution> {
        let usual = Execution::default();
        let sizes = self.subgroup_sizes.iter().filter(|size| **size != usual.subgroup_size);
        let mut executions: Vec<_> = sizes.map(|size| Execution::new(*size, usual.order)).collect();
        if self.has_atomics {
            let orders = [Order::Backwards, Order::Forwards];
            executions.extend(orders.map(|order| Execution::new(usual.subgroup_size, order)));
            // A subgroup runs in step, so only the smallest shows what a small workgroup relies on.
            let smallest = self.subgroup_sizes.first().filter(|size| **size < usual.subgroup_size);
            executions.extend(smallest.map(|size| Execution::new(*size, Order::Backwards)));
        }
        executions
    }

    pub(super) fn add(&mut self, hazard: Hazard) {
        match self.hazards.iter_mut().find(|earlier| hazard.repeats(earlier)) {
            Some(earlier) if earlier.severity < hazard.severity => *earlier = hazard,
            Some(_) => {}
            None => self.hazards.push(hazard),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.hazards.iter().map(ToString::to_string).collect();
        parts.extend(self.refusals.iter().cloned());
        parts.extend(self.is_over_budget.then(|| OVER_BUDGET.into()));
        f.write_str(&if parts.is_empty() { "no hazards".into() } else { parts.join("\n\n") })
    }
}

pub(super) const OVER_BUDGET: &str = "the sanitizer's budget of steps ran out";
