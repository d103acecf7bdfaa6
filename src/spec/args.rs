//! `key=value,...` lists: read by key, and written back in one canonical spelling.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::unknown;
use crate::error::{Error, Result, ensure};

/// Characters that separate the parts of a spec or an id, so that text values must escape them.
const RESERVED: &AsciiSet = &CONTROLS.add(b',').add(b'@').add(b'+').add(b'%').add(b' ');

/// Splits `name:args` at its colon. A bare name has no arguments.
pub(crate) fn split_spec(spec: &str) -> (&str, &str) {
    let (name, args) = spec.split_once(':').unwrap_or((spec, ""));
    (name.trim(), args)
}

/// As much of a user's text as a message repeats.
fn clipped(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// A type that can stand after `=`.
pub(crate) trait Value: Sized {
    /// The value, or what was expected instead.
    fn parse(text: &str) -> Result<Self, String>;
    fn spell(&self) -> String;
}

/// Reads a whole number written as `1048576`, `1_048_576`, `2^20` or `1e6`.
fn parse_count(text: &str) -> Option<usize> {
    let text = text.replace('_', "");
    if let Some((base, power)) = text.split_once('^') {
        return base.parse::<usize>().ok()?.checked_pow(power.parse().ok()?);
    }
    let whole = |real: &f64| real.fract() == 0.0 && (0.0..1e18).contains(real);
    text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|real| real as usize))
}

impl Value for usize {
    fn parse(text: &str) -> Result<Self, String> {
        parse_count(text).ok_or_else(|| "expected a whole number, such as 1000 or 2^10".into())
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}

impl Value for f64 {
    fn parse(text: &str) -> Result<Self, String> {
        let finite = text.parse().ok().filter(|real: &f64| real.is_finite());
        finite.ok_or_else(|| "expected a finite number".into())
    }

    fn spell(&self) -> String {
        // `Debug` switches to an exponent where `Display` would print hundreds of zeros.
        let text = format!("{self:?}");
        text.strip_suffix(".0").unwrap_or(&text).to_owned()
    }
}

impl Value for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "1" | "true" => Ok(true),
            "0" | "false" => Ok(false),
            _ => Err("expected 0 or 1".into()),
        }
    }

    fn spell(&self) -> String {
        u8::from(*self).to_string()
    }
}

impl Value for String {
    fn parse(text: &str) -> Result<Self, String> {
        percent_decode_str(text).decode_utf8().map(Into::into).map_err(|error| error.to_string())
    }

    fn spell(&self) -> String {
        utf8_percent_encode(self, RESERVED).to_string()
    }
}

/// One or more numbers, joined by `_`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Numbers(pub std::sync::Arc<[f64]>);

impl Value for Numbers {
    fn parse(text: &str) -> Result<Self, String> {
        let numbers = text.split('_').map(str::parse).collect::<Result<_, _>>();
        numbers.map(Self).map_err(|_| "expected numbers joined by `_`, such as 4_5".into())
    }

    fn spell(&self) -> String {
        self.0.iter().map(Value::spell).collect::<Vec<_>>().join("_")
    }
}

/// The arguments of one spec. Reading a key also adds it to the canonical spelling.
pub(crate) struct Args<'a> {
    owner: &'a str,
    pairs: Vec<(&'a str, &'a str)>,
    spelling: Vec<String>,
}

impl<'a> Args<'a> {
    /// Splits `text`, refusing any key outside `keys`. `owner` names the spec in messages.
    pub fn parse(owner: &'a str, text: &'a str, keys: &[&str]) -> Result<Self> {
        let mut pairs: Vec<(&str, &str)> = Vec::new();
        for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').ok_or_else(|| {
                Error::Invalid(format!("{owner}: expected key=value, found `{}`", clipped(pair)))
            })?;
            let key = key.trim();
            if !keys.contains(&key) {
                return Err(unknown(&format!("{owner} key"), key, keys.iter().copied()));
            }
            ensure!(pairs.iter().all(|(seen, _)| *seen != key), "{owner}: `{key}` is given twice");
            pairs.push((key, value.trim()));
        }
        Ok(Self { owner, pairs, spelling: Vec::new() })
    }

    /// How many keys are given.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    fn lookup<V: Value>(&self, key: &str) -> Result<Option<V>> {
        let given = self.pairs.iter().find(|(name, _)| *name == key);
        let parse = |(_, text): &(&str, &str)| {
            V::parse(text).map_err(|cause| {
                Error::Invalid(format!("{}: {key}={}: {cause}", self.owner, clipped(text)))
            })
        };
        given.map(parse).transpose()
    }

    fn spelt<V: Value>(&mut self, key: &str, value: V) -> V {
        self.spelling.push(format!("{key}={}", value.spell()));
        value
    }

    pub fn required<V: Value>(&mut self, key: &str) -> Result<V> {
        let missing = || Error::Invalid(format!("{} needs `{key}=...`", self.owner));
        let value = self.lookup(key)?.ok_or_else(missing)?;
        Ok(self.spelt(key, value))
    }

    /// A key with a default, always spelt out.
    pub fn or<V: Value>(&mut self, key: &str, default: V) -> Result<V> {
        let value = self.lookup(key)?.unwrap_or(default);
        Ok(self.spelt(key, value))
    }

    /// A key with a default, spelt out only where it differs.
    pub fn quietly_or<V: Value + PartialEq>(&mut self, key: &str, default: V) -> Result<V> {
        let given = self.lookup(key)?.filter(|value| *value != default);
        Ok(given.map_or(default, |value| self.spelt(key, value)))
    }

    pub fn optional<V: Value>(&mut self, key: &str) -> Result<Option<V>> {
        Ok(self.lookup(key)?.map(|value| self.spelt(key, value)))
    }

    /// The keys read so far, in the order read.
    pub fn spelling(&self) -> String {
        self.spelling.join(",")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_may_be_written_four_ways() {
        for text in ["1000000", "1_000_000", "10^6", "1e6"] {
            assert_eq!(parse_count(text), Some(1_000_000), "{text}");
        }
        for text in ["-1", "1.5", "2^99", "", "nan"] {
            assert_eq!(parse_count(text), None, "{text}");
        }
    }

    #[test]
    fn text_with_separators_survives_its_spelling() {
        let path = "my data/a,b@c+d%20é.mtx".to_owned();
        assert!(!path.spell().contains([',', '@', '+', ' ']));
        assert_eq!(<String as Value>::parse(&path.spell()), Ok(path));
    }

    #[test]
    fn a_misspelt_key_gets_a_suggestion() {
        let error = Args::parse("rmat", "scael=3", &["scale", "degree"]).err().unwrap();
        assert!(error.to_string().contains("did you mean `scale`?"), "{error}");
    }
}
