//! The kernels that a run can choose from.

use std::collections::{BTreeMap, HashSet};

use super::{ClosureKernel, Kernel};
use crate::error::{Result, ensure};
use crate::op::Half;
use crate::scalar::Scalar;
use crate::spec::{Dtype, Irregularity, Op, Platform};

fn boxed<T: Scalar>(
    kernels: impl IntoIterator<Item = ClosureKernel<T>>,
) -> Vec<Box<dyn Kernel<T>>> {
    kernels.into_iter().map(|kernel| Box::new(kernel) as _).collect()
}

/// A set of kernels. Within one operation, scalar type and platform, names are unique.
#[derive(Default)]
pub struct Registry {
    single: Vec<Box<dyn Kernel<f32>>>,
    double: Vec<Box<dyn Kernel<f64>>>,
    /// They are given `f32` values that f16 has too.
    half: Vec<Box<dyn Kernel<f32>>>,
    /// The arithmetic of each of those.
    halves: Vec<Half>,
    /// Those that did not ship with kernel-assay.
    added: HashSet<(Op, Dtype, String, Platform)>,
    /// The name that each of a manifest's tuned kernels has there, by [`KernelInfo::key`].
    families: BTreeMap<String, String>,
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
    pub accepts: &'a [Irregularity],
    /// Present if its type is f16.
    pub half: Option<Half>,
}

impl KernelInfo<'_> {
    /// `op/kernel/dtype`.
    pub fn key(&self) -> String {
        crate::record::kernel_key(self.op, self.name, self.dtype)
    }
}

impl Registry {
    /// Kernels that ship with kernel-assay, and so are not the user's.
    pub(crate) fn shipped(
        single: Vec<ClosureKernel<f32>>,
        double: Vec<ClosureKernel<f64>>,
        (half, arithmetic): (Vec<ClosureKernel<f32>>, Half),
    ) -> Self {
        let halves = vec![arithmetic; half.len()];
        Self {
            single: boxed(single),
            double: boxed(double),
            half: boxed(half),
            halves,
            ..Self::default()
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

    /// The caller has checked its name, and that no f16 kernel has it.
    pub(crate) fn with_f16(mut self, kernel: impl Kernel<f32> + 'static, half: Half) -> Self {
        self.added.insert((kernel.op(), Dtype::F16, kernel.name().into(), kernel.platform()));
        self.half.push(Box::new(kernel));
        self.halves.push(half);
        self
    }

    pub(crate) fn f16_kernels(&self) -> &[Box<dyn Kernel<f32>>] {
        &self.half
    }

    /// The `f32` kernels.
    pub fn f32_kernels(&self) -> &[Box<dyn Kernel<f32>>] {
        &self.single
    }

    /// The `f64` kernels.
    pub fn f64_kernels(&self) -> &[Box<dyn Kernel<f64>>] {
        &self.double
    }

    pub(crate) fn note_family(&mut self, key: String, family: &str) {
        self.families.insert(key, family.into());
    }

    pub(crate) fn families(&self) -> &BTreeMap<String, String> {
        &self.families
    }

    pub(crate) fn infos(&self) -> Vec<KernelInfo<'_>> {
        let single = self.single.iter().map(|kernel| self.info(kernel.as_ref(), None));
        let double = self.double.iter().map(|kernel| self.info(kernel.as_ref(), None));
        let halves = self.half.iter().zip(&self.halves);
        single
            .chain(double)
            .chain(halves.map(|(kernel, half)| self.info(kernel.as_ref(), Some(*half))))
            .collect()
    }

    pub(crate) fn find(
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

    fn info<'a, T: Scalar>(&self, kernel: &'a dyn Kernel<T>, half: Option<Half>) -> KernelInfo<'a> {
        let dtype = half.map_or(T::DTYPE, |_| Dtype::F16);
        let (name, op, platform, is_peer) =
            (kernel.name(), kernel.op(), kernel.platform(), kernel.is_peer());
        let is_own = !is_peer && self.added.contains(&(op, dtype, name.to_owned(), platform));
        KernelInfo { name, op, dtype, half, platform, is_peer, is_own, accepts: kernel.accepts() }
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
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
