//! Reports. They read records and nothing else.

mod balance;
mod comparison;
mod console;
mod details;
mod folder;
mod speed;
mod summary;
mod tables;
mod units;

pub(crate) use console::table;
pub(crate) use details::case_details;
pub(crate) use folder::ReportFolder;
pub(crate) use summary::closing_summary;
pub(crate) use units::{bytes, draw_rate, rate};
