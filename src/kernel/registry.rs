//! The kernels that a run can choose from.

use std::collections::HashSet;

use super::builtin::Builtin;
use super::{
    Kernel, Manifest, cpu, curand, cusparse, dsmm, pair_job, product_job, sample, spgeam, spgemm,
    spmm, spmv,
};
use crate::error::{Result, ensure};
use crate::scalar::Scalar;
use crate::spec::Op::{Dsmm, Spgeam, Spgemm, Spmm, Spmv};
use crate::spec::{Dtype, Op, Platform};

fn sparse<T: Scalar>() -> Vec<Builtin<T>> {
    let (product, multiply, add) =
        (product_job::kernel::<T>, pair_job::spgemm::<T>, pair_job::spgeam::<T>);
    let mut kernels = vec![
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
    ];
    for op in [Spmv, Spmm, Dsmm] {
        kernels.extend([
            cpu::kernel(op, "row", cpu::product::by_rows).row_based(),
            cpu::kernel(op, "merge_path", cpu::product::by_merge_path).merge_path(),
            cpu::kernel(op, "sprs", cpu::product_peers::with_sprs).peer(),
            cpu::kernel(op, "nalgebra", cpu::product_peers::with_nalgebra).peer(),
            cusparse::kernel(op, cusparse::product::prepare),
        ]);
    }
    kernels
}

fn samplers() -> Vec<Builtin<f32>> {
    let mut kernels = vec![
        sample::count::kernel(),
        cpu::kernel(Op::MultinomialCount, "bisect", cpu::sample::count_by_bisection),
        curand::kernel(),
    ];
    for &op in Op::ALL.iter().filter(|op| op.draws()) {
        kernels.extend([
            sample::kernel(op),
            cpu::kernel(op, "rand_distr", cpu::sample::with_rand_distr).peer(),
        ]);
    }
    kernels
}

fn boxed<T: Scalar>(kernels: impl IntoIterator<Item = Builtin<T>>) -> Vec<Box<dyn Kernel<T>>> {
    kernels.into_iter().map(|kernel| Box::new(kernel) as _).collect()
}

/// A set of kernels. Within one operation, scalar type and platform, names are unique.
#[derive(Default)]
pub struct Registry {
    single: Vec<Box<dyn Kernel<f32>>>,
    double: Vec<Box<dyn Kernel<f64>>>,
    /// Those that did not ship with kernel-assay.
    added: HashSet<(Op, Dtype, String, Platform)>,
}

/// What planning a run needs to know of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct KernelInfo<'a> {
    pub name: &'a str,
    pub op: Op,
    pub dtype: Dtype,
    pub platform: Platform,
    pub is_peer: bool,
    /// It is the user's: neither built in nor a peer.
    pub is_own: bool,
}

impl KernelInfo<'_> {
    /// `op/kernel/dtype`.
    pub fn key(&self) -> String {
        crate::record::kernel_key(self.op, self.name, self.dtype)
    }
}

impl Registry {
    /// The kernels that ship with kernel-assay, and their peers.
    pub fn builtin() -> Self {
        Self {
            single: boxed(sparse().into_iter().chain(samplers())),
            double: boxed(sparse()),
            added: HashSet::new(),
        }
    }

    /// Adds an `f32` kernel, in place of any that it shares name, operation and platform with.
    ///
    /// # Panics
    /// If its name could not stand in a case id.
    #[must_use]
    pub fn with_f32(mut self, kernel: impl Kernel<f32> + 'static) -> Self {
        self.added.insert(insert(&mut self.single, Box::new(kernel)));
        self
    }

    /// As [`with_f32`](Self::with_f32), for an `f64` kernel.
    #[must_use]
    pub fn with_f64(mut self, kernel: impl Kernel<f64> + 'static) -> Self {
        self.added.insert(insert(&mut self.double, Box::new(kernel)));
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
        let single = self.single.iter().map(|kernel| self.info(kernel.as_ref()));
        single.chain(self.double.iter().map(|kernel| self.info(kernel.as_ref()))).collect()
    }

    pub(super) fn find(
        &self,
        op: Op,
        dtype: Dtype,
        name: &str,
        platform: Platform,
    ) -> Option<KernelInfo<'_>> {
        let mut infos = self.infos().into_iter();
        infos.find(|info| {
            (info.op, info.dtype, info.name, info.platform) == (op, dtype, name, platform)
        })
    }

    fn info<'a, T: Scalar>(&self, kernel: &'a dyn Kernel<T>) -> KernelInfo<'a> {
        let (name, op, platform, is_peer) =
            (kernel.name(), kernel.op(), kernel.platform(), kernel.is_peer());
        let is_own = !is_peer && self.added.contains(&(op, T::DTYPE, name.to_owned(), platform));
        KernelInfo { name, op, dtype: T::DTYPE, platform, is_peer, is_own }
    }
}

/// The kernels of one run: those of its manifests, the program's, or both.
pub(crate) struct Lineup<'a> {
    pub manifests: Vec<Manifest>,
    described: Registry,
    compiled: Option<&'a Registry>,
}

impl<'a> Lineup<'a> {
    /// With manifests, the program's kernels run only `beside` them.
    pub fn new(compiled: &'a Registry, manifests: Vec<Manifest>, beside: bool) -> Result<Self> {
        let described = Registry::default().with_manifests(&manifests)?;
        let compiled = (manifests.is_empty() || beside).then_some(compiled);
        for KernelInfo { op, dtype, name, platform, .. } in described.infos() {
            ensure!(
                compiled.is_none_or(|compiled| compiled.find(op, dtype, name, platform).is_none()),
                "a built-in {op} kernel is called `{name}` too; rename yours to run them side by side"
            );
        }
        Ok(Self { manifests, described, compiled })
    }

    /// Beside manifests, only the operations that those have are of interest.
    pub fn infos(&self) -> Vec<KernelInfo<'_>> {
        let described = self.described.infos();
        let is_rival = |info: &KernelInfo<'_>| {
            described.is_empty()
                || described.iter().any(|own| (own.op, own.dtype) == (info.op, info.dtype))
        };
        let compiled = self.compiled.into_iter().flat_map(Registry::infos).filter(is_rival);
        described.iter().copied().chain(compiled).collect()
    }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    ensure!(
        !name.is_empty() && name.chars().all(is_plain),
        "`{name}` cannot name a kernel: use letters, digits, `_`, `-` and `.`"
    );
    Ok(())
}

fn insert<T: Scalar>(
    kernels: &mut Vec<Box<dyn Kernel<T>>>,
    kernel: Box<dyn Kernel<T>>,
) -> (Op, Dtype, String, Platform) {
    let (name, op, platform) = (kernel.name().to_owned(), kernel.op(), kernel.platform());
    check_name(&name).unwrap_or_else(|error| panic!("{error}"));
    kernels.retain(|other| (other.name(), other.op(), other.platform()) != (&name, op, platform));
    kernels.push(kernel);
    (op, T::DTYPE, name, platform)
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
