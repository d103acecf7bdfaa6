//! A manifest as it is written. docs/manifests.md describes each key.

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::text_file::Table;

type Key<V> = Option<Spanned<V>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawManifest {
    #[serde(default)]
    pub kernel: Vec<Spanned<RawKernel>>,
    /// They are read with the other operations.
    #[serde(default)]
    pub op: Vec<serde::de::IgnoredAny>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawKernel {
    pub name: Spanned<String>,
    pub op: Spanned<String>,
    pub dtype: Key<String>,
    #[serde(default)]
    pub drops_zeros: bool,
    pub accepts: Key<Value>,
    pub sums_in: Key<String>,
    pub row_major: Key<Value>,
    pub column_major: Key<Value>,
    pub padding: Key<Value>,
    pub block_size: Key<Value>,
    pub domain: Key<Value>,
    pub serial_loop_len: Key<Value>,
    pub capacity: Key<Value>,
    pub zeroed: Key<Value>,
    pub uncleared: Key<Value>,
    pub bound_factor: Key<f64>,
    #[serde(default)]
    pub starts_as: Table,
    #[serde(default)]
    pub scratch: Table,
    #[serde(default)]
    pub pass: Vec<Spanned<RawPass>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawPass {
    pub shader: Key<Value>,
    pub prelude: Key<String>,
    #[serde(default)]
    pub replace: Table,
    #[serde(default)]
    pub defines: Table,
    pub entry: Key<String>,
    pub threads: Key<Value>,
    pub workgroups: Key<Value>,
    pub fold: Key<Value>,
    #[serde(default)]
    pub constants: Table,
    #[serde(default)]
    pub bind: Table,
    pub scan: Key<String>,
    pub into: Key<String>,
    pub length: Key<Value>,
    #[serde(default)]
    pub repeat: Table,
    pub when: Key<Value>,
    #[serde(default)]
    pub analysis: bool,
}

impl RawPass {
    /// The tables whose values may be tuned.
    pub fn settings(&self) -> impl Iterator<Item = (&Spanned<String>, &Value)> {
        self.constants.iter().chain(&self.defines).chain(&self.replace)
    }

    pub fn settings_mut(&mut self) -> impl Iterator<Item = (&Spanned<String>, &mut Value)> {
        self.constants.iter_mut().chain(&mut self.defines).chain(&mut self.replace)
    }
}
