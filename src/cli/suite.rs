//! `kernel-assay suite`

use super::Exit;
use super::session::{self, Detail, RunFlags};
use crate::error::Result;
use crate::kernel::Registry;
use crate::suite;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// quick, all, one of its parts (sparse, samplers, balance, speed), or a suite file
    #[arg(required = true, value_name = "NAME|FILE.toml")]
    suites: Vec<String>,
    #[command(flatten)]
    flags: RunFlags,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit> {
    let mut kernels: Vec<&str> = registry.infos().iter().map(|kernel| kernel.name).collect();
    kernels.sort_unstable();
    kernels.dedup();
    let trials = suite::load(&arguments.suites, &kernels)?;
    session::run(&arguments.flags, &trials, registry, Detail::Summary)
}
