//! An `[[op]]` as it is written. docs/operations.md describes each key.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer};
use toml::{Spanned, Value};

use crate::record::GivenTolerance;
use crate::text_file::Table;

type Key<V> = Option<Spanned<V>>;

/// A manifest, of which only the operations are of interest.
#[derive(Deserialize)]
pub(super) struct RawOps {
    #[serde(default)]
    pub op: Vec<Spanned<RawOp>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawOp {
    pub name: Spanned<String>,
    #[serde(default)]
    pub sizes: Table,
    #[serde(default)]
    pub parameters: Table,
    #[serde(default)]
    pub inputs: Table,
    pub outputs: Spanned<Table>,
    pub reference: Spanned<RawReference>,
    pub tolerance: Key<GivenTolerance>,
    pub dtypes: Key<Value>,
    pub domain: Key<Value>,
    pub flops: Key<Value>,
    pub bytes: Key<Value>,
    pub values: Key<Value>,
    #[serde(default)]
    pub cases: Vec<Spanned<String>>,
    #[serde(default)]
    pub timed: Vec<Spanned<String>>,
    #[serde(default)]
    pub large_timed: Vec<Spanned<String>>,
    #[serde(default)]
    pub hints: RawHints,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawHints {
    #[serde(default)]
    pub aliases: String,
    pub threads: Option<String>,
    pub threads_in_plane: Option<[String; 2]>,
    #[serde(default)]
    pub synonyms: std::collections::BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawArray {
    pub shape: Value,
    pub dtype: Option<String>,
    pub range: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReferenceKeys {
    #[serde(skip)]
    pub path: Option<String>,
    pub wgsl: Key<String>,
    pub command: Option<Vec<String>>,
}

/// A path or a table. An untagged enum would lose the lines of the WGSL.
pub(super) struct RawReference(pub ReferenceKeys);

impl RawReference {
    pub const FORMS: &str = "a path in quotes, { wgsl = \"...\" } or { command = [\"...\"] }";
}

impl<'de> Deserialize<'de> for RawReference {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = ReferenceKeys;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(RawReference::FORMS)
            }

            fn visit_str<E>(self, path: &str) -> Result<ReferenceKeys, E> {
                Ok(ReferenceKeys { path: Some(path.into()), ..ReferenceKeys::default() })
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<ReferenceKeys, M::Error> {
                ReferenceKeys::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}
