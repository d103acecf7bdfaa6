//! What is known about an adapter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::spec::{Backend, Limits, named_enum};

named_enum! {
    pub(crate) enum DeviceKind as "device kind" {
        Gpu = "gpu",
        /// A GPU emulated on the host.
        Software = "software",
        Cpu = "cpu",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DeviceInfo {
    /// As `--backend` takes it: `vulkan:llvmpipe`, `cpu`.
    pub id: String,
    pub backend: Backend,
    pub name: String,
    pub driver: String,
    /// What compiles a shader for it, on a wgpu backend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    pub kind: DeviceKind,
    /// Why no case can run here.
    pub unusable: Option<String>,
    pub limits_setting: Limits,
    pub limits: BTreeMap<String, u64>,
    pub features: Vec<String>,
    pub probes: Probes,
}

impl DeviceInfo {
    /// A usable device of which only the name is known so far.
    pub fn new(id: &str, backend: Backend, kind: DeviceKind, limits_setting: Limits) -> Self {
        Self {
            id: id.to_owned(),
            backend,
            name: String::new(),
            driver: String::new(),
            compiler: None,
            kind,
            unusable: None,
            limits_setting,
            limits: BTreeMap::new(),
            features: Vec::new(),
            probes: Probes::default(),
        }
    }

    /// Stands for a backend whose devices could not even be listed.
    pub fn absent(backend: Backend, limits: Limits, cause: String) -> Self {
        Self {
            unusable: Some(cause),
            ..Self::new(backend.name(), backend, DeviceKind::Gpu, limits)
        }
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|name| name == feature)
    }
}

/// Behaviour measured on the device. `None` means not probed, or for `loop_cap`, none seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Probes {
    /// Iterations after which the driver silently ends an invocation's loops.
    pub loop_cap: Option<u64>,
    pub keeps_subnormals: Option<bool>,
    pub fused_fma: Option<bool>,
    /// The size of a subgroup, where it is fixed and each holds consecutive threads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordered_subgroups: Option<u32>,
    /// Whether device timestamps agree with the wall clock.
    pub timestamps: bool,
    /// The step of those timestamps, where a browser coarsens them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock_step_s: Option<f64>,
    /// Bytes read plus bytes written, per second, in a large copy.
    pub copy_bytes_per_s: Option<f64>,
    /// cuRAND's rate of uniform `f32`s, the ceiling for a sampler on this hardware.
    pub uniforms_per_s: Option<f64>,
    /// The size of the last cache before memory, as CUDA or the host reports it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_bytes: Option<u64>,
}
