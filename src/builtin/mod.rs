//! The library's kernels, as the harness checks and times them: by the calls that any user makes.

mod accepts;
mod counting;
mod dense_products;
mod passes;
mod samplers;
mod sddmm;
mod sparse_results;
#[cfg(test)]
mod tests;
mod transpose;

pub(crate) use passes::{ExportedFile, export_passes};

use crate::backend::{Bindings, JobError};
use crate::kernel::{ClosureKernel, Partition, Registry};
use crate::kernels::{Choice, DeviceCsr, Jobs, Workers};
use crate::matrix::Csr;
use crate::native;
use crate::scalar::Scalar;
use crate::spec::Schedule;

impl Registry {
    /// The kernels that ship with kernel-assay, and their peers.
    pub fn builtin() -> Self {
        let mut single = sparse();
        single.push(counting::kernel());
        single.extend(samplers::kernels().chain(native::samplers()));
        Self::shipped(single, sparse(), dense_products::half_kernels())
    }
}

fn sparse<T: Scalar>() -> Vec<ClosureKernel<T>> {
    [
        dense_products::kernels(),
        sparse_results::kernels(),
        sddmm::kernels(),
        transpose::kernels(),
        native::sparse(),
    ]
    .into_iter()
    .flatten()
    .map(accepts::declared)
    .collect()
}

/// `auto`, with the kernels ruled out whose sums vary from run to run.
const REPRODUCIBLE: &str = "reproducible";

/// `None` for a kernel that is of neither kind, or that chooses.
fn schedule_of(kernel: &str) -> Option<Schedule> {
    match kernel {
        "auto" | REPRODUCIBLE | "teams" | "sliced" | "column_blocks" => None,
        "merge_path" => Some(Schedule::MergePath),
        _ => Some(Schedule::RowBased),
    }
}

fn input_matrix<'a, T: Scalar>(
    bindings: &mut Bindings<'a>,
    a: &'a Csr<T>,
) -> Result<DeviceCsr<T>, JobError> {
    let (values, col_idx) =
        (bindings.input("values", a.values())?, bindings.input("col_idx", a.col_idx())?);
    Ok(DeviceCsr::from_buffers(
        a.shape(),
        bindings.input("row_ptr", a.row_ptr())?,
        col_idx,
        values,
    )?)
}

/// What a record says of a plan's choice: nothing, if that is only the kernel's own name.
fn variant_of(choice: &Choice, kernel: &str) -> Option<String> {
    Some(choice.variant.clone()).filter(|variant| variant != kernel)
}

/// The work that each worker got, where `rows` gives each row's entries or products. A row costs
/// one more than that.
fn partition_of(workers: Vec<Workers>, rows: &[usize]) -> Partition {
    let mut partition = Partition::default();
    for Workers { jobs, per_workgroup, step } in workers {
        let work: Vec<usize> = match jobs {
            Jobs::AllRows => rows.iter().map(|len| len + 1).collect(),
            Jobs::Rows(listed) => listed.iter().map(|row| rows[*row as usize] + 1).collect(),
            Jobs::Shares(sizes) => sizes.iter().map(|size| *size as usize).collect(),
            Jobs::Path(share_len, first_rows) => path_shares(share_len, &first_rows, rows),
            Jobs::FilledRows(span) => {
                for work in rows.chunks(span).map(|lens| lens.iter().map(|len| len + 1)) {
                    // One thread finishes an empty row, and no team waits for it.
                    partition.add_workers(work.clone().filter(|work| *work == 1), 1, 1);
                    partition.add_workers(work.filter(|work| *work > 1), per_workgroup, step);
                }
                continue;
            }
        };
        partition.add_workers(work, per_workgroup, step);
    }
    partition
}

/// A cut is a step within its row, so a wrong row shows as uneven work.
fn path_shares(share_len: usize, first_rows: &[u32], rows: &[usize]) -> Vec<usize> {
    let mut starts = vec![0];
    rows.iter().for_each(|len| starts.push(starts[starts.len() - 1] + len + 1));
    let start_of = |row: u32| starts[rows.len().min(row as usize)];
    let step_at =
        |(share, &row): (usize, &u32)| (share * share_len).clamp(start_of(row), start_of(row + 1));
    let steps: Vec<usize> = first_rows.iter().enumerate().map(step_at).collect();
    steps.windows(2).map(|ends| ends[1].saturating_sub(ends[0])).collect()
}

/// Calls the method of that name on whichever plan this is.
macro_rules! any_plan {
    ($plan:expr, $($kind:ident)|+, $one:ident => $call:expr) => {
        match $plan {
            $(Plan::$kind($one) => $call,)+
        }
    };
}
use any_plan;
