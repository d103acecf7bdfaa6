//! Which devices a run uses.

use std::str::FromStr;
use std::time::Duration;

use super::protocol::{Reply, Request};
use super::supervisor::Worker;
use crate::backend::Selector;
use crate::browser::{self, Choice};
use crate::error::{Error, Result};
use crate::record::{DeviceInfo, DeviceKind};
use crate::spec::{Backend, Limits, Platform, unknown};

const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(120);

/// One item of `--require`.
#[derive(Clone, Debug)]
pub(crate) enum Requirement {
    /// A wgpu adapter that is a real GPU.
    Hardware,
    Device(Selector),
}

impl Requirement {
    pub fn is_met_by(&self, device: &DeviceInfo) -> bool {
        device.unusable.is_none()
            && match self {
                Self::Hardware => {
                    device.kind == DeviceKind::Gpu && device.backend.platform() == Platform::Wgpu
                }
                Self::Device(selector) => selector.matches(device),
            }
    }

    pub fn concerns(&self, backend: Backend) -> bool {
        match self {
            Self::Hardware => backend.is_wgpu_driver(),
            Self::Device(selector) => selector.backend == backend,
        }
    }
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("hardware") {
            return Ok(Self::Hardware);
        }
        let names = Backend::ALL.iter().map(|backend| backend.name()).chain(["hardware"]);
        text.parse().map(Self::Device).map_err(|_| unknown("backend", text, names))
    }
}

impl std::fmt::Display for Requirement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hardware => f.write_str("hardware"),
            Self::Device(selector) => selector.fmt(f),
        }
    }
}

/// Every device of the `wanted` backends, usable or not. Each backend is probed in a worker of
/// its own, since a driver may crash just from being loaded.
pub(crate) fn survey(
    wanted: impl Fn(Backend) -> bool,
    limits: Limits,
    choice: &Choice,
) -> Result<Vec<DeviceInfo>> {
    let mut devices = Vec::new();
    for &backend in Backend::ALL.iter().filter(|backend| wanted(**backend)) {
        if backend == Backend::Browser
            && let Err(cause) = browser::start(choice)
        {
            devices.push(DeviceInfo::absent(backend, limits, cause));
            continue;
        }
        match Worker::start()?.ask(&Request::Discover { backend, limits }, DISCOVERY_TIMEOUT) {
            Ok(Reply::Devices(found)) => devices.extend(found),
            outcome => {
                let cause =
                    outcome.err().map_or("no devices were listed".into(), |loss| loss.message);
                devices.push(DeviceInfo::absent(
                    backend,
                    limits,
                    format!("probing it failed: {cause}"),
                ));
            }
        }
    }
    Ok(devices)
}

/// Whether the flags choose a backend. With no `--backend` they choose all, but a browser only if
/// `--browser` names one.
pub(crate) fn is_chosen(backend: Backend, selectors: &[Selector], choice: &Choice) -> bool {
    match selectors {
        [] => backend != Backend::Browser || choice.browser.is_some(),
        _ => selectors.iter().any(|selector| selector.backend == backend),
    }
}

/// The usable devices that `selectors` choose, or all if there are none. A required device is
/// added to them, so that a gate cannot pass without running on it.
pub(crate) fn usable_devices(
    found: &[DeviceInfo],
    selectors: &[Selector],
    required: &[Requirement],
) -> Vec<DeviceInfo> {
    let is_selected = |device: &DeviceInfo| {
        device.unusable.is_none()
            && (selectors.is_empty() || selectors.iter().any(|selector| selector.matches(device)))
    };
    let is_unmet = |requirement: &&Requirement| {
        !found.iter().any(|device| is_selected(device) && requirement.is_met_by(device))
    };
    let unmet: Vec<_> = required.iter().filter(is_unmet).collect();
    let is_used = |device: &&DeviceInfo| {
        is_selected(device) || unmet.iter().any(|requirement| requirement.is_met_by(device))
    };
    found.iter().filter(is_used).cloned().collect()
}

pub(super) fn explain_absence(wanted: &Requirement, found: &[DeviceInfo]) -> String {
    let describe = |device: &DeviceInfo| match &device.unusable {
        Some(reason) => format!("{} is unusable: {reason}", device.id),
        None => format!("{} ({})", device.id, device.kind),
    };
    let near: Vec<_> =
        found.iter().filter(|device| wanted.concerns(device.backend)).map(describe).collect();
    match near.is_empty() {
        true => format!("no adapter was found for it.\n{}", install_advice()),
        false => format!("no usable device fits. Found: {}", near.join("; ")),
    }
}

/// How to get a wgpu adapter on this system.
pub(crate) fn install_advice() -> &'static str {
    match std::env::consts::OS {
        "linux" => {
            "Install your GPU's Vulkan driver, or Mesa's software drivers:\n  \
             Debian, Ubuntu: sudo apt-get install mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri\n  \
             Fedora:         sudo dnf install mesa-vulkan-drivers vulkan-loader mesa-libEGL mesa-dri-drivers"
        }
        "macos" => "Metal comes with macOS. In a virtual machine, turn on GPU passthrough.",
        _ => "Install your GPU vendor's current driver.",
    }
}
