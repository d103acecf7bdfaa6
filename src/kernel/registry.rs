//! The kernels that a run can choose from.

use std::collections::{BTreeMap, HashSet};

use super::{ClosureKernel, Kernel};
use crate::error::{Result, ensure};
use crate::formula::{Formula, NamedNumbers};
use crate::op::Half;
use crate::record::kernel_key;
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
    double: Vec<Box<dyn Kernel<f64>>>,
    /// The others are all given `f32`s: values that their own type has too, or an integer's bits.
    by_dtype: BTreeMap<Dtype, Vec<Box<dyn Kernel<f32>>>>,
    /// The arithmetic of each f16 kernel, in their order.
    halves: Vec<Half>,
    /// Those that did not ship with kernel-assay.
    added: HashSet<(Op, Dtype, String, Platform)>,
    /// The name that each of a manifest's tuned kernels has there, by [`KernelInfo::key`].
    families: BTreeMap<String, String>,
    /// By the same key, for a manifest's kernels whose operations are data.
    sizings: BTreeMap<String, Sizing>,
}

/// What the sizes of a kernel's own cases are chosen by.
pub(crate) struct Sizing {
    pub tiles: Vec<usize>,
    pub domain: Vec<Formula>,
}

impl Sizing {
    /// A condition on what is known only on the device is left until the case runs.
    pub fn takes(&self, numbers: &mut NamedNumbers) -> bool {
        self.domain.iter().all(|condition| condition.holds(numbers) != Ok(false))
    }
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
    pub sizing: Option<&'a Sizing>,
}

impl KernelInfo<'_> {
    /// `op/kernel/dtype`.
    pub fn key(&self) -> String {
        kernel_key(self.op, self.name, self.dtype)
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
        let by_dtype = [(Dtype::F32, boxed(single)), (Dtype::F16, boxed(half))].into();
        Self { double: boxed(double), by_dtype, halves, ..Self::default() }
    }

    /// Adds an `f32` kernel, in place of any that it shares name, operation and platform with.
    /// Where the operation has only integers, as `sort` has, the kernel is of their type.
    ///
    /// # Panics
    /// If its name could not stand in a case id.
    #[must_use]
    pub fn with_f32(self, kernel: impl Kernel<f32> + 'static) -> Self {
        let dtype = Some(kernel.op().usual_dtype()).filter(|dtype| dtype.is_integer());
        self.with_typed(kernel, dtype.unwrap_or(Dtype::F32), None)
    }

    /// As [`with_f32`](Self::with_f32), for an `f64` kernel.
    #[must_use]
    pub fn with_f64(mut self, kernel: impl Kernel<f64> + 'static) -> Self {
        self.added.insert(insert(&mut self.double, Box::new(kernel), Dtype::F64));
        self
    }

    /// `half` is for an f16 kernel, whose name the caller has checked that no other has.
    pub(crate) fn with_typed(
        mut self,
        kernel: impl Kernel<f32> + 'static,
        dtype: Dtype,
        half: Option<Half>,
    ) -> Self {
        self.added.insert(insert(self.by_dtype.entry(dtype).or_default(), Box::new(kernel), dtype));
        self.halves.extend(half);
        self
    }

    /// Of any type but f64.
    pub(crate) fn kernels_in(&self, dtype: Dtype) -> &[Box<dyn Kernel<f32>>] {
        self.by_dtype.get(&dtype).map_or(&[], Vec::as_slice)
    }

    /// The `f32` kernels.
    pub fn f32_kernels(&self) -> &[Box<dyn Kernel<f32>>] {
        self.kernels_in(Dtype::F32)
    }

    /// The `f64` kernels.
    pub fn f64_kernels(&self) -> &[Box<dyn Kernel<f64>>] {
        &self.double
    }

    pub(crate) fn note_family(&mut self, key: String, family: &str) {
        self.families.insert(key, family.into());
    }

    pub(crate) fn note_sizing(&mut self, key: String, sizing: Sizing) {
        self.sizings.insert(key, sizing);
    }

    pub(crate) fn families(&self) -> &BTreeMap<String, String> {
        &self.families
    }

    pub(crate) fn infos(&self) -> Vec<KernelInfo<'_>> {
        let mut infos =
            Vec::from_iter(self.double.iter().map(|it| self.info(it.as_ref(), Dtype::F64, None)));
        for (&dtype, kernels) in &self.by_dtype {
            let half = |at: usize| (dtype == Dtype::F16).then(|| self.halves[at]);
            infos.extend(
                kernels.iter().enumerate().map(|(at, it)| self.info(it.as_ref(), dtype, half(at))),
            );
        }
        infos.sort_by_key(|info| info.dtype);
        infos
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

    fn info<'a, T: Scalar>(
        &'a self,
        kernel: &'a dyn Kernel<T>,
        dtype: Dtype,
        half: Option<Half>,
    ) -> KernelInfo<'a> {
        let (name, op, platform, is_peer) =
            (kernel.name(), kernel.op(), kernel.platform(), kernel.is_peer());
        let is_own = !is_peer && self.added.contains(&(op, dtype, name.to_owned(), platform));
        let (accepts, sizing) = (kernel.accepts(), self.sizings.get(&kernel_key(op, name, dtype)));
        KernelInfo { name, op, dtype, half, platform, is_peer, is_own, accepts, sizing }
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
    dtype: Dtype,
) -> (Op, Dtype, String, Platform) {
    let (name, op, platform) = (kernel.name().to_owned(), kernel.op(), kernel.platform());
    check_name(&name).unwrap_or_else(|error| panic!("{error}"));
    kernels.retain(|other| (other.name(), other.op(), other.platform()) != (&name, op, platform));
    kernels.push(kernel);
    (op, dtype, name, platform)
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
