//! Reports. They read records and nothing else.

mod balance;
mod break_even;
mod changes;
mod commands;
mod comparison;
mod console;
mod counterexamples;
mod details;
mod difference;
mod drift;
mod findings;
mod fit_data;
mod folder;
#[cfg(test)]
mod gate_tests;
mod glance;
mod html;
mod junit;
mod known_issues;
mod markdown;
mod merge;
mod page_data;
mod race;
mod speed;
mod speed_data;
mod stored;
mod summary;
mod tables;
mod tuning;
mod units;

pub(crate) use changes::Changes;
pub(crate) use console::table;
pub(crate) use details::case_details;
pub(crate) use findings::describe_counterexample;
pub(crate) use folder::ReportFolder;
pub(crate) use known_issues::known_issues_file;
pub(crate) use merge::merge;
pub(crate) use stored::read_results;
pub(crate) use summary::{closing_summary, verdict_line};
pub(crate) use units::{bytes, counted, draw_rate, duration, rate};
