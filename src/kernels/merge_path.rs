//! The passes around a merge-path product: cutting the path before it, adding carries after it.

use super::Real;
use super::dense_product::DenseProduct;
use super::engine::{Planner, Shader, shader_constant};
use super::error::Result;
use super::pieces::Strides;
use super::thresholds::spmv::ROOM_FOR_FIRST_ROW;
use super::workers::{Crew, Jobs};

const SHARES_PER_CARRY_GROUP: usize = shader_constant("common/add_carries.wgsl", "THREADS");
pub(super) const WINDOW_QUADS: usize = shader_constant("spmv/window.wgsl", "QUADS");
/// The entries that fit SpMV's window however they align.
pub(super) const WINDOW_LEN: usize = 4 * WINDOW_QUADS - 3;
pub(super) const WHOLE_ROWS_SHARE: usize = WINDOW_LEN - ROOM_FOR_FIRST_ROW;

/// How the columns of the dense operands are dealt to threads.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    /// Neighbouring columns that one thread takes: 1, 2 or 4.
    pub columns: usize,
    /// Threads across one row.
    pub packs: usize,
}

impl Packing {
    pub fn scalars(width: usize) -> Self {
        Self { columns: 1, packs: width }
    }

    /// The widest vectors that fill a row of `width` exactly.
    pub fn widest(width: usize) -> Self {
        let columns = 1 << width.trailing_zeros().min(2);
        Self { columns, packs: width / columns }
    }

    /// The widest that leave `packs` threads across a row. A GPU gathers fastest when neighbouring
    /// threads cover a whole row of X in small loads.
    pub fn across(width: usize, packs: usize) -> Self {
        let columns = Self::widest(width).columns.min(1 << (width / packs).max(1).ilog2());
        Self { columns, packs: width / columns }
    }

    pub fn row_major(self) -> Strides {
        [[self.packs, 1]; 2]
    }

    pub fn shader<T: Real>(self, path: &'static str) -> Shader {
        match self.columns {
            1 => Shader::of::<T>(path),
            columns => Shader::of::<T>(path).with("Pack", format!("vec{columns}<Scalar>")),
        }
    }
}

/// Plans `walk`, a shader that gives each share of `share_len` steps `threads_per_share` threads.
/// The cuts are submitted now.
pub(super) fn plan<T: Real>(
    plan: &mut DenseProduct<T>,
    walk: Shader,
    packing: Packing,
    share_len: usize,
    threads_per_share: usize,
) -> Result<()> {
    let (shares, planner) = ((plan.a.rows + plan.a.nnz).div_ceil(share_len), &mut plan.planner);
    planner.count("packs", packing.packs);
    let first_rows = planner.scratch::<u32>("first_rows", shares + 1)?;
    planner.scratch::<T>("carries", shares * packing.packs * packing.columns)?;

    let sized = |shader: Shader| shader.with_u32("SHARE", share_len);
    submit_cuts(planner, &sized(Shader::of::<T>("common/partition.wgsl")), shares)?;

    let walk = planner.threads(&sized(walk), shares * threads_per_share)?;
    let jobs = move |rows: Vec<u32>| Jobs::Path(share_len, rows[..=shares].into());
    let per_workgroup = walk.workgroup_size().div_ceil(threads_per_share);
    let step = 4 * (threads_per_share / packing.packs);
    plan.crews.push(Crew::on_device(&first_rows, jobs, per_workgroup, step));
    plan.passes.push(walk);
    if shares > 1 {
        let add_carries = sized(packing.shader::<T>("common/add_carries.wgsl"));
        let workgroups = shares.div_ceil(SHARES_PER_CARRY_GROUP) * packing.packs;
        plan.passes.push(planner.workgroups(&add_carries, workgroups)?);
    }
    Ok(())
}

/// Submits spmv/cut_rows.wgsl. Returns its `cuts`, and the number of shares between them.
pub(super) fn cut_at_rows<T: Real>(plan: &mut DenseProduct<T>) -> Result<(wgpu::Buffer, usize)> {
    let shares = (plan.a.rows + plan.a.nnz).div_ceil(WHOLE_ROWS_SHARE);
    let cuts = plan.planner.scratch::<[u32; 2]>("cuts", shares + 1)?;
    let shader = Shader::of::<T>("spmv/cut_rows.wgsl").with_u32("SHARE", WHOLE_ROWS_SHARE);
    submit_cuts(&plan.planner, &shader, shares).map(|()| (cuts, shares))
}

/// Runs a shader that has a thread for each end of a share.
fn submit_cuts(planner: &Planner, shader: &Shader, shares: usize) -> Result<()> {
    planner.submit(&[planner.threads(shader, shares + 1)?.dividing_work()])
}
