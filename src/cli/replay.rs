//! `kernel-assay replay`

use std::collections::BTreeSet;

use super::flags::RunFlags;
use super::session::{self, Detail};
use super::{Exit, Stop};
use crate::kernel::Registry;
use crate::op::AnyInput;
use crate::spec::{CaseId, unknown};
use crate::suite::Trial;

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay replay 'spmv/merge_path/f32/arrow:n=5000@values=exact' --backend vulkan")]
pub(super) struct Arguments {
    /// op/kernel/dtype/input, as a failure or --list prints it
    #[arg(value_name = "CASE-ID")]
    case: CaseId,
    #[command(flatten)]
    flags: RunFlags,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit, Stop> {
    let CaseId { op, kernel, dtype, input } = arguments.case.clone();
    let lineup = arguments.flags.lineup(registry)?;
    let candidates = lineup.infos().into_iter().filter(|info| (info.op, info.dtype) == (op, dtype));
    let names: BTreeSet<&str> = candidates.map(|info| info.name).collect();
    if !names.contains(kernel.as_str()) {
        let hint = if arguments.flags.kernels.is_empty() {
            "; a manifest's kernel needs --kernels"
        } else {
            ""
        };
        let error = unknown(&format!("{op} kernel"), &kernel, names);
        return Err(Stop { exit: Exit::BadInput, message: format!("{error}{hint}") });
    }
    let trial = Trial {
        input: AnyInput::parse(op, &input)?,
        dtype,
        timed: true,
        sweep: None,
        kernels: Some(vec![kernel]),
        size: None,
    };
    session::run(&arguments.flags, &[trial], lineup, Detail::EachCase)
}
