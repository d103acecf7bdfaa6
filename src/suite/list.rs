//! A list in a suite file, which may be written as its only item.

use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, Error, IntoDeserializer, SeqAccess, Visitor};
use toml::Spanned;

/// Each item comes with its offset in the file, unless it stands alone.
pub(super) struct Items<V>(pub Vec<(Option<usize>, V)>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Items<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany(PhantomData))
    }
}

struct OneOrMany<V>(PhantomData<V>);

fn alone<'de, V: Deserialize<'de>, E: Error>(
    item: impl IntoDeserializer<'de, E>,
) -> Result<Items<V>, E> {
    Ok(Items(vec![(None, V::deserialize(item.into_deserializer())?)]))
}

impl<'de, V: Deserialize<'de>> Visitor<'de> for OneOrMany<V> {
    type Value = Items<V>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list in [brackets], or one value")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Items<V>, A::Error> {
        let items = Vec::<Spanned<V>>::deserialize(SeqAccessDeserializer::new(list))?;
        Ok(Items(
            items.into_iter().map(|item| (Some(item.span().start), item.into_inner())).collect(),
        ))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Items<V>, E> {
        alone(text)
    }

    fn visit_i64<E: Error>(self, whole: i64) -> Result<Items<V>, E> {
        alone(whole)
    }

    fn visit_f64<E: Error>(self, real: f64) -> Result<Items<V>, E> {
        alone(real)
    }
}
