//! `kernel-assay known-issues`

use std::path::PathBuf;

use super::{Exit, Stop, say, warn};
use crate::record::Status;
use crate::report::{known_issues_file, read_results};

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay suite all --kernels kernels.toml --out today
  kernel-assay known-issues today > known-issues.toml
  kernel-assay suite all --kernels kernels.toml --known-issues known-issues.toml")]
pub(super) struct Arguments {
    /// The folder that a run wrote, or its results.json
    #[arg(value_name = "RUN-DIR")]
    run: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    let results = read_results(&arguments.run)?;
    say(known_issues_file(&results).trim_end());
    let errors = results.records.iter().filter(|record| record.status == Status::Error);
    let errors = errors.map(|record| format!("{}: {}", record.id, record.message)).take(5);
    let unmet = if results.context.complete { results.shortfalls() } else { results.objections() };
    errors.chain(unmet).for_each(|line| warn(format!("No known issue can excuse this: {line}")));
    Ok(Exit::Success)
}
