//! The names that one kernel's manifest may use, and which of them it has used so far.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::formats::{self, BSR, BSR_SIZES};
use crate::error::{Result, ensure};
use crate::formula::{Formula, Kind, Names, Number, check_filled, check_plain_name};
use crate::op::{DenseNames, Offer};
use crate::spec::{Dtype, Op, unknown};

pub(super) struct Scope {
    pub op: Op,
    pub dtype: Dtype,
    /// Each scratch buffer's stride. It is 0 until a pass binds the buffer.
    pub scratch: BTreeMap<String, usize>,
    pub used: BTreeSet<String>,
    pub written: BTreeSet<String>,
    pub has_integer_output: bool,
    /// Whether each buffer of values that has been bound has 16 bits.
    pub is_half: BTreeMap<String, bool>,
    /// Whether the kernel has a `block_size`.
    pub has_blocks: bool,
    /// The manifest's own settings, where they are plain numbers.
    pub fixed: BTreeMap<String, Number>,
    /// Of the loops that the current pass is in.
    pub counters: Vec<&'static str>,
}

impl Scope {
    pub fn new(op: Op, dtype: Dtype) -> Self {
        let (scratch, used, written, fixed, is_half) = Default::default();
        Self {
            op,
            dtype,
            scratch,
            used,
            written,
            has_integer_output: false,
            is_half,
            has_blocks: false,
            fixed,
            counters: Vec::new(),
        }
    }

    fn offers(&self) -> impl Iterator<Item = Offer> {
        self.op.vocabulary().buffers().chain(formats::offers(self.op))
    }

    pub fn dense(&self) -> impl Iterator<Item = DenseNames> {
        let of_a = formats::are_offered(self.op).then_some(formats::DENSE);
        self.op.vocabulary().dense.iter().copied().chain(of_a)
    }

    fn numbers(&self) -> Vec<&str> {
        let lds = self.dense().filter(|dense| dense.extents.len() == 2).map(|dense| dense.ld);
        self.op
            .vocabulary()
            .numbers()
            .chain(formats::number_names(self.op))
            .chain(lds)
            .chain(self.counters.iter().copied())
            .collect()
    }

    /// Refuses a name of the manifest's own that is malformed or taken. `kind` says what it is to name.
    pub fn check_new(&self, name: &str, kind: &str) -> Result<()> {
        check_plain_name(name, kind)?;
        let is_number = self.op.vocabulary().numbers().any(|known| known == name);
        ensure!(!is_number && !self.is_buffer(name), "{} already has a `{name}`", self.op);
        Ok(())
    }

    fn check_blocks(&self, name: &str) -> Result<()> {
        let is_of_blocks = BSR.contains(&name) || BSR_SIZES.contains(&name);
        ensure!(self.has_blocks || !is_of_blocks, "`{name}` needs the kernel's `block_size`");
        Ok(())
    }

    pub fn offer(&self, name: &str) -> Option<Offer> {
        self.offers().find(|offer| offer.name == name)
    }

    pub fn is_buffer(&self, name: &str) -> bool {
        self.offer(name).is_some() || self.scratch.contains_key(name)
    }

    pub fn check_buffer(&self, name: &str) -> Result<()> {
        check_filled(name)?;
        let offered = self.offers().map(|offer| offer.name);
        let known = offered.chain(self.scratch.keys().map(String::as_str));
        if self.is_buffer(name) {
            self.check_blocks(name)
        } else {
            Err(unknown("buffer", name, known))
        }
    }

    pub fn formula(&mut self, value: &Value) -> Result<Formula> {
        Formula::read(value, self)
    }

    pub fn count(&mut self, value: &Value) -> Result<Formula> {
        Formula::read_count(value, self)
    }

    /// Checks a formula without counting its names as bound.
    pub fn aside<V>(&mut self, read: impl FnOnce(&mut Self) -> Result<V>) -> Result<V> {
        let used = self.used.clone();
        let outcome = read(self);
        self.used = used;
        outcome
    }
}

impl Names for Scope {
    fn kind_of(&mut self, name: &str) -> Result<Kind> {
        ensure!(!self.is_buffer(name), "`{name}` is a buffer, and a number is needed here");
        let vocabulary = self.op.vocabulary();
        if !self.numbers().contains(&name) {
            let own = self.fixed.keys().map(String::as_str);
            return Err(unknown("number", name, self.numbers().into_iter().chain(own)));
        }
        ensure!(
            name != "c.nnz" || self.written.contains("c.row_ptr"),
            "`c.nnz` is not known until an earlier pass or scan has written `c.row_ptr`"
        );
        self.check_blocks(name)?;
        self.used.insert(name.into());
        Ok(if vocabulary.real.contains(&name) { Kind::Real } else { Kind::Whole })
    }

    /// An operation's number hides a setting of the same name.
    fn fixed(&self, name: &str) -> Option<Number> {
        let is_hidden = self
            .op
            .vocabulary()
            .numbers()
            .chain(self.counters.iter().copied())
            .any(|known| known == name);
        self.fixed.get(name).copied().filter(|_| !is_hidden)
    }

    fn check_readable(&mut self, buffer: &str) -> Result<()> {
        self.check_buffer(buffer)?;
        ensure!(self.written.contains(buffer), "`{buffer}` is read before any pass has written it");
        Ok(())
    }
}
