//! Our own WGSL kernels, as the harness runs them.

mod dsmm;
mod merge_path;
mod pair_job;
mod product_job;
pub(crate) mod sample;
pub(crate) mod scan;
mod spgeam;
mod spgemm;
mod spmm;
mod spmv;
#[cfg(test)]
mod tests;

use crate::kernel::*;
use crate::native;
use crate::scalar::Scalar;
use crate::spec::Op::{self, Dsmm, Spmm, Spmv};

impl Registry {
    /// The kernels that ship with kernel-assay, and their peers.
    pub fn builtin() -> Self {
        let single = [sparse(), native::sparse(), samplers(), native::samplers()];
        let double = [sparse(), native::sparse()];
        Self::shipped(
            single.into_iter().flatten().collect(),
            double.into_iter().flatten().collect(),
        )
    }
}

fn sparse<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let (product, multiply, add) =
        (product_job::kernel::<T>, pair_job::spgemm::<T>, pair_job::spgeam::<T>);
    vec![
        product(Spmv, "row", spmv::row).looping(spmv::row_loop_len),
        product(Spmv, "vector", spmv::vector).looping(spmv::vector_loop_len),
        product(Spmv, "filled_rows", spmv::filled_rows).looping(spmv::filled_rows_loop_len),
        product(Spmv, "merge_path", spmv::merge_path).merge_path(),
        product(Spmv, "auto", spmv::auto),
        product(Spmm, "element", spmm::element).looping(spmv::row_loop_len),
        product(Spmm, "row_split", spmm::row_split).looping(spmv::row_loop_len),
        product(Spmm, "merge_path", spmm::merge_path).merge_path(),
        product(Spmm, "auto", spmm::auto),
        product(Dsmm, "element", dsmm::element).looping(spmv::row_loop_len),
        product(Dsmm, "row_split", dsmm::row_split).looping(spmv::row_loop_len),
        product(Dsmm, "merge_path", dsmm::merge_path).merge_path(),
        product(Dsmm, "auto", dsmm::auto),
        multiply("dense_row", spgemm::dense_row::run).looping(spgemm::dense_row::loop_len),
        multiply("hash_row", spgemm::hash_row::run).looping(spgemm::bitmap::loop_len),
        multiply("merge_rows", spgemm::merge_rows::run).looping(spgemm::bitmap::loop_len),
        multiply("merge_path", spgemm::merge_path::run).merge_path(),
        multiply("auto", spgemm::auto::run),
        add("row", spgeam::row).looping(spgeam::row_loop_len),
        add("wavefront", spgeam::wavefront).looping(spgeam::wavefront_loop_len::<T, 32>),
        add("wavefront_32", spgeam::portable_wavefront::<T, 32>)
            .looping(spgeam::wavefront_loop_len::<T, 32>),
        add("wavefront_64", spgeam::portable_wavefront::<T, 64>)
            .looping(spgeam::wavefront_loop_len::<T, 64>),
        add("merge_path", spgeam::merge_path).merge_path(),
        add("auto", spgeam::auto),
    ]
}

fn samplers() -> Vec<ClosureKernel<f32>> {
    let drawing = Op::ALL.iter().filter(|op| op.draws()).map(|op| sample::kernel(*op));
    [sample::count::kernel()].into_iter().chain(drawing).collect()
}
