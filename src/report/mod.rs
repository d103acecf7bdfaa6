//! Reports. They read records and nothing else.

mod balance;
mod comparison;
mod console;
mod folder;
mod tables;
mod units;

pub(crate) use console::{case_details, closing_summary, table};
pub(crate) use folder::ReportFolder;
pub(crate) use units::{bytes, draw_rate, rate};
