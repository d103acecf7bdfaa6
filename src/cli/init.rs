//! `kernel-assay init`

use std::path::PathBuf;

use super::{Exit, Stop, say, warn};
use crate::manifest::starting_manifest;
use crate::spec::Op;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay init spmv.wgsl --op spmv > kernels.toml
  kernel-assay init row_max.wgsl --op row_max > kernels.toml    # then fill in its reference
  kernel-assay suite quick --kernels kernels.toml")]
pub(super) struct Arguments {
    /// The shader. Save the manifest in the current folder, or beside the shader
    #[arg(value_name = "SHADER.wgsl")]
    shader: PathBuf,
    /// What it computes, such as spmv, softmax or poisson. Any other name starts a new operation
    /// [default: by the names of the shader and its entry points]
    #[arg(long)]
    op: Option<String>,
    /// The entry point [default: those named after the operation, or else all]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Exit, Stop> {
    let Arguments { shader, op, entry } = arguments;
    let is_mistyped = |name: &&String| {
        !Op::is_built_in(name.trim())
            && Op::built_in()
                .any(|op| strsim::damerau_levenshtein(op.name(), name) < name.len() / 3 + 1)
    };
    if let Some(Err(doubt)) = op.as_ref().filter(is_mistyped).map(|name| name.parse::<Op>()) {
        warn(format!("note: {doubt}\nThis manifest declares it as a new one."));
    }
    say(starting_manifest(shader, op.as_deref(), entry.as_deref())?.trim_end());
    Ok(Exit::Success)
}
