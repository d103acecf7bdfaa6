//! Choosing devices by name.

use crate::error::{Error, Result};
use crate::record::DeviceInfo;
use crate::spec::{Backend, split_spec};

/// `vulkan`, or `vulkan:llvmpipe` for the adapters whose id has that in it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selector {
    pub backend: Backend,
    adapter: String,
}

impl Selector {
    pub fn matches(&self, device: &DeviceInfo) -> bool {
        let adapter = device.id.split_once(':').map_or("", |(_, adapter)| adapter);
        device.backend == self.backend && adapter.contains(&self.adapter)
    }
}

impl std::str::FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, adapter) = split_spec(text);
        let backend = name.parse()?;
        Ok(Self { backend, adapter: adapter.trim().to_lowercase() })
    }
}

impl std::fmt::Display for Selector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let colon = if self.adapter.is_empty() { "" } else { ":" };
        write!(f, "{}{colon}{}", self.backend, self.adapter)
    }
}
