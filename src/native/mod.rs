//! Kernels that are not WGSL: ours for the `cpu` backend, the peers, and users' host functions.

mod cpu;
mod curand;
mod cusparse;
pub mod host;
mod ranking;

use crate::kernel::ClosureKernel;
use crate::scalar::Scalar;
use crate::spec::Op::{self, CsrTranspose, Dsmm, Sddmm, Spgeam, Spgemm, Spmm, SpmmT, Spmv, SpmvT};

pub(crate) fn sparse<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let mut kernels = vec![
        cpu::kernel(Spgemm, "row", cpu::spgemm::by_rows).row_based(),
        cpu::kernel(Spgemm, "merge_path", cpu::spgemm::by_merge_path).merge_path(),
        cpu::kernel(Spgemm, "sprs", cpu::pair_peers::multiply_with_sprs).peer(),
        cpu::kernel(Spgemm, "nalgebra", cpu::pair_peers::multiply_with_nalgebra).peer(),
        cpu::kernel(Spgeam, "row", cpu::spgeam::by_rows).row_based(),
        cpu::kernel(Spgeam, "merge_path", cpu::spgeam::by_merge_path).merge_path(),
        cpu::kernel(Spgeam, "sprs", cpu::pair_peers::add_with_sprs).peer().dropping_zeros(),
        cpu::kernel(Spgeam, "nalgebra", cpu::pair_peers::add_with_nalgebra).peer(),
        cusparse::kernel(Spgemm, cusparse::spgemm::prepare),
        cusparse::kernel(Spgeam, cusparse::spgeam::prepare),
        cpu::kernel(Sddmm, "entries", cpu::sddmm::by_entries),
        cusparse::kernel(Sddmm, cusparse::sddmm::prepare),
        cpu::kernel(CsrTranspose, "bands", cpu::transpose::transpose),
        cpu::kernel(CsrTranspose, "sprs", cpu::pair_peers::transpose_with_sprs).peer(),
        cpu::kernel(CsrTranspose, "nalgebra", cpu::pair_peers::transpose_with_nalgebra).peer(),
        cusparse::kernel(CsrTranspose, cusparse::transpose::prepare),
    ];
    for op in [Spmv, Spmm, Dsmm] {
        kernels.extend([
            cpu::kernel(op, "row", cpu::product::by_rows).row_based(),
            cpu::kernel(op, "merge_path", cpu::product::by_merge_path).merge_path(),
        ]);
    }
    kernels.extend([SpmvT, SpmmT].map(|op| cpu::kernel(op, "bands", cpu::transpose::multiply)));
    for op in [Spmv, Spmm, Dsmm, SpmvT, SpmmT] {
        kernels.extend([
            cpu::kernel(op, "sprs", cpu::product_peers::with_sprs).peer(),
            cpu::kernel(op, "nalgebra", cpu::product_peers::with_nalgebra).peer(),
            cusparse::kernel(op, cusparse::product::prepare),
        ]);
    }
    kernels.push(cusparse::sliced_ell::kernel());
    kernels
}

pub(crate) fn samplers() -> Vec<ClosureKernel<f32>> {
    let counting = cpu::kernel(Op::MultinomialCount, "bisect", cpu::sample::count_by_bisection);
    let peer = |op: &Op| cpu::kernel(*op, "rand_distr", cpu::sample::with_rand_distr).peer();
    let peers = Op::ALL.iter().filter(|op| op.draws()).map(peer);
    [counting].into_iter().chain(curand::kernels()).chain(peers).collect()
}
