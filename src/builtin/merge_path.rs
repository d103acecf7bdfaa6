//! The passes around a merge-path product: cutting the path before it, adding carries after it.

use super::product_job::{ProductJob, Workers};
use crate::backend::{JobError, Shader};
use crate::scalar::Scalar;

/// THREADS in common/add_carries.wgsl.
const SHARES_PER_CARRY_GROUP: usize = 128;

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

    pub fn shader<T: Scalar>(self, path: &'static str) -> Shader {
        match self.columns {
            1 => Shader::of::<T>(path),
            columns => Shader::of::<T>(path).with("Pack", format!("vec{columns}<Scalar>")),
        }
    }
}

/// Plans `walk`, a shader that gives each share of `share_len` steps `threads_per_share` threads.
pub(super) fn plan<T: Scalar>(
    job: &mut ProductJob<'_, T>,
    walk: Shader,
    packing: Packing,
    share_len: usize,
    threads_per_share: usize,
) -> Result<(), JobError> {
    let (a, bindings) = (&job.product.a, &mut job.bindings);
    let shares = (a.rows() + a.nnz()).div_ceil(share_len);
    bindings.count("packs", packing.packs);
    bindings.scratch::<u32>("first_rows", shares + 1)?;
    bindings.scratch::<T>("carries", shares * packing.packs * packing.columns)?;

    let sized = |shader: Shader| shader.with_u32("SHARE", share_len);
    let partition = sized(Shader::of::<T>("common/partition.wgsl"));
    job.analysis.push(bindings.threads(&partition, shares + 1)?);
    let walk = bindings.threads(&sized(walk), shares * threads_per_share)?;
    let (lanes, per_workgroup) =
        (threads_per_share / packing.packs, walk.workgroup_size().div_ceil(threads_per_share));
    job.workers = Some(Workers::Shares { share_len, lanes, per_workgroup });
    job.passes.push(walk);
    if shares > 1 {
        let add_carries = sized(packing.shader::<T>("common/add_carries.wgsl"));
        let workgroups = shares.div_ceil(SHARES_PER_CARRY_GROUP) * packing.packs;
        job.passes.push(bindings.workgroups(&add_carries, workgroups)?);
    }
    Ok(())
}
