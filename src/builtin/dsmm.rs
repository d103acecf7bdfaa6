//! Host side of shaders/dsmm/.
//!
//! The tuned kernels transpose X, run an SpMM, and transpose the result back. Both transpositions
//! are part of every timed run.

use super::merge_path::Packing;
use super::product_job::ProductJob;
use super::spmm::Method;
use super::spmv;
use crate::backend::{JobError, Shader};
use crate::scalar::Scalar;

pub(super) fn element<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    let shader = Shader::of::<T>("dsmm/element.wgsl");
    job.push_row_pass(&shader, job.product.output_len(), 1, 1)
}

pub(super) fn row_split<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    through_spmm(job, Method::Rows)
}

pub(super) fn merge_path<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    through_spmm(job, Method::MergePath)
}

pub(super) fn auto<T: Scalar>(job: &mut ProductJob<'_, T>) -> Result<(), JobError> {
    if job.product.width == 1 {
        return spmv::auto(job);
    }
    let (method, _) = Method::choose(job);
    through_spmm(job, method)
}

fn through_spmm<T: Scalar>(job: &mut ProductJob<'_, T>, method: Method) -> Result<(), JobError> {
    let (product, packs) = (job.product, job.product.width.div_ceil(4));
    job.bindings.count("packs", packs);
    job.bindings.scratch::<[T; 4]>("packed_x", product.a.cols() * packs)?;
    job.bindings.scratch::<[T; 4]>("packed_y", product.a.rows() * packs)?;
    let transpose = |job: &mut ProductJob<'_, T>, path, lines, packed, length: usize| {
        job.bindings.alias("lines", lines);
        job.bindings.alias("packed", packed);
        job.bindings.count("length", length);
        let pass = job.bindings.threads(&Shader::of::<T>(path), length.next_multiple_of(8) * packs);
        pass.map(|pass| job.passes.push(pass))
    };

    transpose(job, "dsmm/pack.wgsl", "x", "packed_x", product.a.cols())?;
    job.bindings.alias("x", "packed_x");
    job.bindings.alias("y", "packed_y");
    job.bindings.number("beta", 0.0);
    method.plan(job, Packing { columns: 4, packs })?;
    job.bindings.number("beta", product.beta.widen());
    transpose(job, "dsmm/unpack.wgsl", "y", "packed_y", product.a.rows())
}
