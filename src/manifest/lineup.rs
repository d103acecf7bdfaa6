//! Which kernels a run has, once manifests are given.

use std::collections::BTreeMap;

use super::Manifest;
use crate::error::{Result, ensure};
use crate::kernel::{KernelInfo, Registry};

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

    /// The name that each tuned kernel has in its manifest, by `op/kernel/dtype`.
    pub fn families(&self) -> BTreeMap<String, String> {
        let registries = self.compiled.into_iter().chain([&self.described]);
        registries.flat_map(|registry| registry.families().clone()).collect()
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
