//! `kernel-assay compare`

use std::path::PathBuf;

use super::{Exit, Stop, say};
use crate::report::{Changes, read_results};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay compare main-results branch-results
  kernel-assay compare before after --threshold 10")]
pub(super) struct Arguments {
    /// The folder of the earlier run, or its results.json
    #[arg(value_name = "OLD-DIR")]
    old: PathBuf,
    /// The same, of the later run
    #[arg(value_name = "NEW-DIR")]
    new: PathBuf,
    /// The least slowdown that counts, however quiet the machine
    #[arg(long, value_name = "PERCENT", default_value_t = 25, value_parser = clap::value_parser!(u32).range(1..))]
    threshold: u32,
    /// List every change, and not only the first few of each kind
    #[arg(long)]
    all: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    let (old, new) = (read_results(&arguments.old)?, read_results(&arguments.new)?);
    let changes = Changes::between(&old, &new, 1.0 + f64::from(arguments.threshold) / 100.0);
    say(changes.describe(arguments.all));
    Ok(if changes.regressions() == 0 { Exit::Success } else { Exit::Failure })
}
