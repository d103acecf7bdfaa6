//! `kernel-assay suite`

use super::flags::RunFlags;
use super::session::{self, Detail};
use super::{Exit, Stop};
use crate::kernel::Registry;
use crate::suite;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay suite quick
  kernel-assay suite all --require vulkan --shard 2/4 --out shard-2
  kernel-assay suite sparse speed --kernels kernels.toml --with-builtin")]
pub(super) struct Arguments {
    /// quick, all, one of its parts (sparse, samplers, arrays, balance, speed), or a suite file
    #[arg(required = true, value_name = "NAME|FILE.toml")]
    pub suites: Vec<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit, Stop> {
    let lineup = arguments.flags.lineup(registry)?;
    let trials = suite::load(&arguments.suites, &lineup.infos())?;
    session::run(&arguments.flags, &trials, lineup, Detail::Summary)
}
