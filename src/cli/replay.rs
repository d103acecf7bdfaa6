//! `kernel-assay replay`

use std::collections::BTreeSet;

use super::Exit;
use super::session::{self, Detail, RunFlags};
use crate::error::Result;
use crate::kernel::Registry;
use crate::op::AnyInput;
use crate::spec::{CaseId, unknown};
use crate::suite::Trial;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// op/kernel/dtype/input, as a failure or --list prints it
    #[arg(value_name = "CASE-ID")]
    case: CaseId,
    #[command(flatten)]
    flags: RunFlags,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit> {
    let CaseId { op, kernel, dtype, input } = arguments.case.clone();
    let candidates =
        registry.infos().into_iter().filter(|info| (info.op, info.dtype) == (op, dtype));
    let names: BTreeSet<&str> = candidates.map(|info| info.name).collect();
    if !names.contains(kernel.as_str()) {
        return Err(unknown(&format!("{op} kernel"), &kernel, names));
    }
    let trial = Trial {
        input: AnyInput::parse(op, &input)?,
        dtype,
        timed: true,
        sweep: None,
        kernels: Some(vec![kernel]),
        size: None,
    };
    session::run(&arguments.flags, &[trial], registry, Detail::EachCase)
}
