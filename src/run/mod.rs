//! Running cases: the plan, worker processes, checking, measurement and shrinking.

mod agenda;
mod case;
mod devices;
mod draws;
mod interrupt;
mod loop_cap;
mod measure;
mod plan;
mod protocol;
mod references;
mod resume;
mod runner;
mod sanitize;
mod shrink;
mod shrink_draws;
mod shrink_sizes;
mod side_by_side;
mod supervisor;
mod timing;
mod worker;
mod yardstick;

pub(crate) use agenda::{Agenda, Refusal, Wishes};
pub(crate) use devices::{Requirement, install_advice, is_chosen, survey, usable_devices};
pub(crate) use draws::stream_draws;
pub(crate) use interrupt::catch_signals;
pub(crate) use plan::{Case, Selection, refusal_of};
pub(crate) use runner::Runner;
pub(crate) use side_by_side::run_side_by_side;
pub(crate) use worker::serve_if_worker;
