//! The kernels that a run can choose from.

use super::cpu::{self, CpuProduct};
use super::cusparse::CusparseProduct;
use super::product_job::ProductKernel;
use super::{Kernel, dsmm, spmm, spmv};
use crate::scalar::Scalar;
use crate::spec::Op::{Dsmm, Spmm, Spmv};
use crate::spec::{Dtype, Op, Platform};

fn builtin<T: Scalar>() -> Vec<Box<dyn Kernel<T>>> {
    let mut kernels: Vec<Box<dyn Kernel<T>>> = vec![
        ProductKernel::by_rows(Spmv, "row", spmv::row, spmv::row_loop_len),
        ProductKernel::by_rows(Spmv, "vector", spmv::vector, spmv::vector_loop_len),
        ProductKernel::balanced(Spmv, "merge_path", spmv::merge_path),
        ProductKernel::balanced(Spmv, "auto", spmv::auto),
        ProductKernel::by_rows(Spmm, "element", spmm::element, spmv::row_loop_len),
        ProductKernel::by_rows(Spmm, "row_split", spmm::row_split, spmv::row_loop_len),
        ProductKernel::balanced(Spmm, "merge_path", spmm::merge_path),
        ProductKernel::balanced(Spmm, "auto", spmm::auto),
        ProductKernel::by_rows(Dsmm, "element", dsmm::element, spmv::row_loop_len),
        ProductKernel::by_rows(Dsmm, "row_split", dsmm::row_split, spmv::row_loop_len),
        ProductKernel::balanced(Dsmm, "merge_path", dsmm::merge_path),
        ProductKernel::balanced(Dsmm, "auto", dsmm::auto),
    ];
    for op in [Spmv, Spmm, Dsmm] {
        kernels.extend([
            CpuProduct::ours(op, "row", cpu::product::by_rows),
            CpuProduct::ours(op, "merge_path", cpu::product::by_merge_path),
            CpuProduct::peer(op, "sprs", cpu::product_peers::with_sprs),
            CpuProduct::peer(op, "nalgebra", cpu::product_peers::with_nalgebra),
            Box::new(CusparseProduct(op)),
        ]);
    }
    kernels
}

/// A set of kernels. Within one operation, scalar type and platform, names are unique.
#[derive(Default)]
pub struct Registry {
    single: Vec<Box<dyn Kernel<f32>>>,
    double: Vec<Box<dyn Kernel<f64>>>,
}

/// What planning a run needs to know of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct KernelInfo<'a> {
    pub name: &'a str,
    pub op: Op,
    pub dtype: Dtype,
    pub platform: Platform,
    pub is_peer: bool,
}

impl Registry {
    /// The kernels that ship with kernel-assay, and their peers.
    pub fn builtin() -> Self {
        Self { single: builtin(), double: builtin() }
    }

    /// Adds an `f32` kernel, in place of any that it shares name, operation and platform with.
    ///
    /// # Panics
    /// If its name could not stand in a case id.
    #[must_use]
    pub fn with_f32(mut self, kernel: impl Kernel<f32> + 'static) -> Self {
        insert(&mut self.single, Box::new(kernel));
        self
    }

    /// As [`with_f32`](Self::with_f32), for an `f64` kernel.
    #[must_use]
    pub fn with_f64(mut self, kernel: impl Kernel<f64> + 'static) -> Self {
        insert(&mut self.double, Box::new(kernel));
        self
    }

    /// The `f32` kernels.
    pub fn f32_kernels(&self) -> &[Box<dyn Kernel<f32>>] {
        &self.single
    }

    /// The `f64` kernels.
    pub fn f64_kernels(&self) -> &[Box<dyn Kernel<f64>>] {
        &self.double
    }

    pub(crate) fn infos(&self) -> Vec<KernelInfo<'_>> {
        let single = self.single.iter().map(|kernel| info(kernel.as_ref()));
        single.chain(self.double.iter().map(|kernel| info(kernel.as_ref()))).collect()
    }
}

fn info<T: Scalar>(kernel: &dyn Kernel<T>) -> KernelInfo<'_> {
    let (name, op, platform) = (kernel.name(), kernel.op(), kernel.platform());
    KernelInfo { name, op, dtype: T::DTYPE, platform, is_peer: kernel.is_peer() }
}

fn insert<T: Scalar>(kernels: &mut Vec<Box<dyn Kernel<T>>>, kernel: Box<dyn Kernel<T>>) {
    let name = kernel.name();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    assert!(!name.is_empty() && name.chars().all(is_plain), "`{name}` cannot name a kernel");
    let key = (name, kernel.op(), kernel.platform());
    kernels.retain(|other| (other.name(), other.op(), other.platform()) != key);
    kernels.push(kernel);
}

/// Finds a kernel in a list of one scalar type.
pub(crate) trait Lookup<T> {
    fn named(&self, op: Op, name: &str, platform: Platform) -> Option<&dyn Kernel<T>>;
}

impl<T: Scalar> Lookup<T> for [Box<dyn Kernel<T>>] {
    fn named(&self, op: Op, name: &str, platform: Platform) -> Option<&dyn Kernel<T>> {
        let mut kernels = self.iter().map(AsRef::as_ref);
        kernels
            .find(|kernel| (kernel.op(), kernel.name(), kernel.platform()) == (op, name, platform))
    }
}
