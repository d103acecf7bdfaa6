//! What every WGSL kernel for `spmv`, `spmm` and `dsmm` shares. Each adds only a plan.

use std::time::Instant;

use super::{Job, Partition, Prepared, product_of};
use crate::backend::{Bindings, Dispatch, Elapsed, Gpu, JobError, Shader};
use crate::kernel::ClosureKernel;
use crate::matrix::Pattern;
use crate::op::{Output, Product};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

/// Adds a kernel's dispatches to a job whose operands are bound.
type Plan<T> = fn(&mut ProductJob<'_, T>) -> Result<(), JobError>;

pub(super) fn kernel<T: Scalar>(op: Op, name: &'static str, plan: Plan<T>) -> ClosureKernel<T> {
    ClosureKernel::new(op, name, Platform::Wgpu, move |device, problem| {
        prepare(device.gpu()?, product_of(problem)?, plan)
    })
}

fn prepare<'a, T: Scalar>(gpu: &'a Gpu, product: &'a Product<T>, plan: Plan<T>) -> Prepared<'a, T> {
    let (a, mut bindings) = (&product.a, Bindings::new(gpu));
    bindings.output::<T>("y", product.output_len())?;
    bindings.input("x", &product.x)?;
    bindings.input("values", a.values())?;
    bindings.input("col_idx", a.col_idx())?;
    bindings.input("row_ptr", a.row_ptr())?;
    bindings.number("alpha", product.alpha.widen());
    bindings.number("beta", product.beta.widen());
    for (name, count) in [("rows", a.rows()), ("cols", a.cols()), ("nnz", a.nnz())] {
        bindings.count(name, count);
    }
    bindings.count("width", product.width);
    bindings.count("packs", 1);
    let (analysis, passes, variant, workers) = Default::default();
    let mut job =
        ProductJob { product, bindings, host_analysis_s: 0.0, analysis, passes, variant, workers };
    if product.output_len() > 0 {
        plan(&mut job)?;
    }
    Ok(Box::new(job))
}

/// Who does the multiplying: teams of `lanes` threads, each thread taking a quad per step. Where
/// several teams do the same entries for different dense columns, one stands for them all.
#[derive(Clone, Copy)]
pub(super) enum Workers {
    /// A team per row.
    Rows { lanes: usize, per_workgroup: usize },
    /// A workgroup per `rows` rows, whose `teams` teams take the ones that are not empty in rounds.
    FilledRows { lanes: usize, teams: usize, rows: usize },
    /// A team per share of `share_len` steps, cut where `first_rows` says.
    Shares { share_len: usize, lanes: usize, per_workgroup: usize },
}

pub(super) struct ProductJob<'a, T> {
    pub product: &'a Product<T>,
    pub bindings: Bindings<'a>,
    host_analysis_s: f64,
    /// Runs once per matrix.
    pub analysis: Vec<Dispatch>,
    /// Runs once per product.
    pub passes: Vec<Dispatch>,
    pub variant: Option<String>,
    pub workers: Option<Workers>,
}

impl<T> ProductJob<'_, T> {
    /// Adds a pass of `threads` threads, in which teams of `lanes` take whole rows and
    /// `side_by_side` neighbouring teams take the same one.
    pub fn push_row_pass(
        &mut self,
        shader: &Shader,
        threads: usize,
        lanes: usize,
        side_by_side: usize,
    ) -> Result<(), JobError> {
        let pass = self.bindings.threads(shader, threads)?;
        self.workers = Some(Workers::Rows {
            lanes,
            per_workgroup: pass.workgroup_size().div_ceil(lanes * side_by_side),
        });
        self.passes.push(pass);
        Ok(())
    }

    /// Finding them counts as analysis.
    pub fn row_lens(&mut self) -> RowLens {
        let (start, a) = (Instant::now(), &self.product.a);
        let tally =
            |(longest, filled), len: usize| (len.max(longest), filled + usize::from(len > 0));
        let (longest, filled) = a.row_lens().fold((0, 0), tally);
        let are_in_step = are_in_step(a);
        self.host_analysis_s += start.elapsed().as_secs_f64();
        let are_mostly_empty = 2 * filled < a.rows();
        RowLens { longest, mean: a.nnz() / filled.max(1), are_mostly_empty, are_in_step }
    }
}

pub(super) struct RowLens {
    pub longest: usize,
    /// Of the rows that are not empty.
    pub mean: usize,
    pub are_mostly_empty: bool,
    /// Most rows end where the one before does, or a column on, so neighbours gather alike.
    pub are_in_step: bool,
}

fn are_in_step(a: &Pattern) -> bool {
    // Odd, so that the sample does not keep to one place in a grid's lines or a matrix's blocks.
    let sample = (1..a.rows()).step_by((a.rows() / 1000) | 1);
    let follows = |row: &usize| match (a.row(row - 1).last(), a.row(*row).last()) {
        (Some(before), Some(last)) => last.wrapping_sub(*before) <= 1,
        _ => false,
    };
    2 * sample.clone().filter(follows).count() > sample.len()
}

impl<T: Scalar> Job<T> for ProductJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        let Elapsed { wall_s, device_s } = self.bindings.gpu.execute(&self.analysis, 1)?;
        let with_host = |seconds: f64| seconds + self.host_analysis_s;
        Ok(Elapsed { wall_s: with_host(wall_s), device_s: device_s.map(with_host) })
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.bindings.write("y", initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.bindings.gpu.execute(&self.passes, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        self.bindings.read("y").map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }

    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        let (a, mut partition) = (&self.product.a, Partition::default());
        match self.workers {
            None => return Ok(None),
            Some(Workers::Rows { lanes, per_workgroup }) => {
                let work = a.row_lens().map(|len| len + 1);
                partition.add_workers(work, per_workgroup, 4 * lanes);
            }
            Some(Workers::FilledRows { lanes, teams, rows }) => {
                for first in (0..a.rows()).step_by(rows) {
                    let work = (first..a.rows().min(first + rows)).map(|row| a.row(row).len() + 1);
                    // One thread finishes an empty row, and no team waits for it.
                    partition.add_workers(work.clone().filter(|work| *work == 1), 1, 1);
                    partition.add_workers(work.filter(|work| *work > 1), teams, 4 * lanes);
                }
            }
            Some(Workers::Shares { share_len, lanes, per_workgroup }) => {
                let first_rows: Vec<u32> = self.bindings.read("first_rows")?;
                // A cut is a step within its row, so a wrong row shows as uneven work.
                let step_at = |(share, &row): (usize, &u32)| {
                    let row_start =
                        |row: usize| a.row_ptr()[row.min(a.rows())] as usize + row.min(a.rows());
                    (share * share_len).clamp(row_start(row as usize), row_start(row as usize + 1))
                };
                let steps: Vec<usize> = first_rows.iter().enumerate().map(step_at).collect();
                let work = steps.windows(2).map(|ends| ends[1].saturating_sub(ends[0]));
                partition.add_workers(work, per_workgroup, 4 * lanes);
            }
        }
        Ok(Some(partition))
    }

    fn variant(&self) -> Option<String> {
        self.variant.clone()
    }
}
