//! `kernel-assay replay`

use std::collections::BTreeSet;

use super::flags::RunFlags;
use super::session::{self, Detail};
use super::{Exit, Stop};
use crate::error::{Error, Result};
use crate::kernel::Registry;
use crate::manifest::Lineup;
use crate::op::AnyInput;
use crate::spec::{CaseId, expand_argument, unknown};
use crate::suite::Trial;

#[derive(clap::Args)]
#[command(after_help = "Example:
  kernel-assay replay 'spmv/merge_path/f32/arrow:n=5000@values=exact' --backend vulkan")]
pub(super) struct Arguments {
    /// op/kernel/dtype/input, as a failure or --list prints it
    #[arg(value_name = "CASE-ID")]
    case: String,
    #[command(flatten)]
    flags: RunFlags,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit, Stop> {
    let lineup = arguments.flags.lineup(registry)?;
    let ids = expand_argument(&arguments.case)?;
    let ids = ids.iter().map(|id| id.parse()).collect::<Result<Vec<CaseId>>>()?;
    let mut flags = arguments.flags.clone();
    if flags.cases.filter.is_empty() {
        // A trial is also given to the user's kernels of that name in other types.
        let of_type = |id: &CaseId| format!("{}/*/{}/*", id.op, id.dtype);
        flags.cases.filter.extend(BTreeSet::from_iter(ids.iter().map(of_type)));
    }
    let trials = ids.into_iter().map(|id| trial_of(id, &lineup)).collect::<Result<Vec<_>>>()?;
    session::run(&flags, &trials, lineup, Detail::EachCase)
}

fn trial_of(CaseId { op, kernel, dtype, input }: CaseId, lineup: &Lineup<'_>) -> Result<Trial> {
    let candidates = lineup.infos().into_iter().filter(|info| (info.op, info.dtype) == (op, dtype));
    let names: BTreeSet<&str> = candidates.map(|info| info.name).collect();
    if !names.contains(kernel.as_str()) {
        let namesake =
            lineup.infos().into_iter().find(|info| (info.op, info.name) == (op, &kernel));
        if let Some(other) = namesake {
            return Err(Error::Invalid(format!(
                "{op}/{kernel} is a kernel in {}, not {dtype}",
                other.dtype
            )));
        }
        let hint =
            if lineup.manifests.is_empty() { "; a manifest's kernel needs --kernels" } else { "" };
        let error = unknown(&format!("{op} kernel"), &kernel, names);
        return Err(Error::Invalid(format!("{error}{hint}")));
    }
    Ok(Trial {
        input: AnyInput::parse(op, &input)?,
        dtype,
        timed: true,
        sweep: None,
        kernels: Some([kernel].into()),
        size: None,
        is_long_scan: None,
    })
}
