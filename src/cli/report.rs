//! `kernel-assay report`

use std::path::PathBuf;

use super::{Exit, Stop, say, session};
use crate::error::Result;
use crate::report::{ReportFolder, closing_summary, merge, read_results};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay report shard-1 shard-2 shard-3 --out merged
  kernel-assay report linux macos windows --out all-backends")]
pub(super) struct Arguments {
    /// Folders that runs wrote, or their results.json files
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    /// Folder for the merged reports
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the reports that --out already holds
    #[arg(long)]
    overwrite: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    let mut results =
        merge(arguments.runs.iter().map(|path| read_results(path)).collect::<Result<_>>()?)?;
    ReportFolder::write(&arguments.out, arguments.overwrite, &mut results)?;
    say(closing_summary(&results) + "\n");
    Ok(session::close(&results, Some(&arguments.out)))
}
