//! `kernel-assay init`

use std::path::PathBuf;

use super::{Exit, Stop, say};
use crate::manifest::starting_manifest;
use crate::spec::Op;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay init spmv.wgsl --op spmv > kernels.toml
  kernel-assay suite quick --kernels kernels.toml")]
pub(super) struct Arguments {
    /// The shader. Save the manifest in the current folder, or beside the shader
    #[arg(value_name = "SHADER.wgsl")]
    shader: PathBuf,
    /// What it computes: a sparse operation such as spmv or sddmm, or a sampler such as poisson
    #[arg(long)]
    op: Op,
    /// The entry point [default: those named after the operation, or else all]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    say(starting_manifest(&arguments.shader, arguments.op, arguments.entry.as_deref())?.trim_end());
    Ok(Exit::Success)
}
