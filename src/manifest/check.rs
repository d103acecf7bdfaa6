//! From a manifest's text to recipes. All that can be found wrong without a case is found here.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use toml::{Spanned, Value};

use super::Manifest;
use super::bind::Binder;
use super::formula::{Formula, Kind};
use super::operands::Numbers;
use super::raw::{RawKernel, RawPass};
use super::recipe::{Grid, Pass, Recipe, Scratch, Step};
use super::reflect::Source;
use super::scope::Scope;
use super::storage::Storage;
use super::tuning::{Candidate, candidates, fixed_numbers};
use crate::error::{Error, Result, ensure};
use crate::kernel::check_name;
use crate::op::{Content, Setting};
use crate::shader_text::ShaderText;
use crate::spec::{Dtype, Op};
use crate::text_file::{TextFile, one_or_many, strings};

/// The most workgroups in one dimension that WebGPU promises.
pub(super) const MAX_WORKGROUPS: usize = 65_535;

pub(super) fn recipes(manifest: &Manifest) -> Result<Vec<(usize, Recipe)>> {
    let file = &manifest.file;
    let candidates = candidates(file)?;
    if candidates.is_empty() {
        return Err(file.at(0, "a manifest needs a [[kernel]]"));
    }
    let mut checker = Checker { file, manifest, compiled: HashMap::new() };
    let check = |candidate: &Candidate| {
        let Candidate { kernel, family } = candidate;
        let recipe = file.with(kernel, |raw| checker.kernel(raw, family.clone()));
        Ok((kernel.get_ref().name.span().start, recipe.map_err(|error| candidate.blame(error))?))
    };
    candidates.iter().map(check).collect()
}

struct Checker<'a> {
    file: &'a TextFile,
    manifest: &'a Manifest,
    /// By text.
    compiled: HashMap<Arc<str>, Source>,
}

impl Checker<'_> {
    fn optional<R, V>(
        &self,
        key: &Option<Spanned<R>>,
        read: impl FnOnce(&R) -> Result<V>,
    ) -> Result<Option<V>> {
        key.as_ref().map(|key| self.file.with(key, read)).transpose()
    }

    fn kernel(&mut self, raw: &RawKernel, family: Option<String>) -> Result<Recipe> {
        let file = self.file;
        file.with(&raw.name, |name| check_name(name))?;
        let op: Op = file.with(&raw.op, |name| name.parse())?;
        let dtype = self.optional(&raw.dtype, |name| {
            let dtype = name.parse()?;
            op.check_dtype(dtype).map(|()| dtype)
        })?;
        let mut scope = Scope::new(op, dtype.unwrap_or(Dtype::F32));
        scope.fixed = fixed_numbers(raw.pass.iter().map(Spanned::get_ref));
        scope.has_blocks = raw.block_size.is_some();
        let accepts = self.optional(&raw.accepts, |names| {
            ensure!(op.has(Setting::With), "{op} has no irregular inputs to accept");
            strings(names)?.into_iter().map(str::parse).collect()
        })?;
        let conditions = |value: &Value| {
            one_or_many(value).iter().map(|one| condition(&mut scope, one)).collect()
        };
        let domain: Vec<Formula> = self.optional(&raw.domain, conditions)?.unwrap_or_default();
        let serial_loop_len = self.optional(&raw.serial_loop_len, |len| {
            scope.used.clear();
            let len = scope.count(len)?;
            ensure!(!scope.used.is_empty(), "a fixed `serial_loop_len` would excuse every wrong result, or none; give it in terms of the input's sizes");
            Ok(len)
        })?;
        scope.used.clear();
        for key in raw.scratch.keys() {
            file.with(key, |name| declare_scratch(&mut scope, name))?;
        }

        let (mut analysis, mut steps) = (Vec::new(), Vec::new());
        let (mut lens, mut capacity) = (BTreeMap::new(), None);
        for pass in &raw.pass {
            let written_before = scope.written.clone();
            let step = file.with(pass, |pass| {
                ensure!(!pass.analysis || steps.is_empty(), "analysis passes come first");
                ensure!(
                    !pass.analysis || !op.has_sparse_result(),
                    "{op} is timed as a whole job, with no analysis"
                );
                if pass.scan.is_some() {
                    self.scan(pass, &mut scope)
                } else {
                    let shared = scope.fixed.clone();
                    scope.fixed.extend(fixed_numbers([pass]));
                    let step = self.pass(pass, &mut scope);
                    scope.fixed = shared;
                    step
                }
            })?;
            // Buffers are sized as this step begins, from what the steps before it wrote.
            let written = std::mem::replace(&mut scope.written, written_before);
            for (key, len) in raw
                .scratch
                .iter()
                .filter(|(key, _)| scope.used.contains(key.get_ref()))
                .collect::<Vec<_>>()
            {
                if !lens.contains_key(key.get_ref()) {
                    lens.insert(
                        key.get_ref().clone(),
                        file.with(key, |_| scope.aside(|scope| scope.count(len)))?,
                    );
                }
            }
            if capacity.is_none()
                && op.has_sparse_result()
                && ["c.col_idx", "c.values"].iter().any(|name| scope.used.contains(*name))
            {
                capacity =
                    self.optional(&raw.capacity, |len| scope.aside(|scope| scope.count(len)))?;
                if capacity.is_none() && !scope.written.contains("c.row_ptr") {
                    return Err(file.at(pass.span().start, "C cannot be sized here: write `c.row_ptr` in an earlier pass or scan, or give the kernel a `capacity`"));
                }
            }
            scope.written = written;
            if pass.get_ref().analysis { &mut analysis } else { &mut steps }.push(step);
        }
        ensure!(!steps.is_empty(), "this kernel needs a [[kernel.pass]] that is not analysis");
        if let Some(key) = raw.scratch.keys().find(|key| !lens.contains_key(key.get_ref())) {
            return Err(
                file.at(key.span().start, format!("no pass uses the scratch buffer `{key}`"))
            );
        }
        self.optional(&raw.capacity, |_| {
            let sized = Op::ALL.iter().filter(|op| op.has_sparse_result());
            let names: Vec<&str> = sized.map(|op| op.name()).collect();
            ensure!(op.has_sparse_result(), "only these have a `capacity`: {}", names.join(", "));
            Ok(())
        })?;
        check_complete(&scope, &domain)?;
        let storage = Storage::read(file, raw, &mut scope)?;

        let scratch = |(name, len): (String, Formula)| {
            let stride = scope.scratch[&name].max(4);
            (name, Scratch { len, stride })
        };
        Ok(Recipe {
            name: raw.name.get_ref().clone(),
            family,
            op,
            dtype: scope.dtype,
            drops_zeros: raw.drops_zeros,
            accepts: accepts.unwrap_or_default(),
            storage,
            domain,
            serial_loop_len,
            capacity,
            cleared: self.cleared(raw, &scope)?,
            scratch: lens.into_iter().map(scratch).collect(),
            analysis,
            steps,
            has_integer_output: scope.has_integer_output,
            bound: scope.used,
        })
    }

    fn cleared(&self, raw: &RawKernel, scope: &Scope) -> Result<BTreeSet<String>> {
        let mut cleared: BTreeSet<String> = scope.scratch.keys().cloned().collect();
        self.optional(&raw.uncleared, |names| {
            strings(names)?.into_iter().try_for_each(|name| {
                ensure!(scope.scratch.contains_key(name), "`{name}` is not a scratch buffer");
                cleared.remove(name);
                Ok(())
            })
        })?;
        self.optional(&raw.zeroed, |names| {
            strings(names)?.into_iter().try_for_each(|name| {
                scope.check_buffer(name)?;
                ensure!(
                    scope.offer(name).is_none_or(|offer| offer.is_output),
                    "`{name}` is an input"
                );
                ensure!(
                    name != "y" || !scope.used.contains("beta"),
                    "a kernel that binds `beta` needs the old `y`"
                );
                cleared.insert(name.into());
                Ok(())
            })
        })?;
        Ok(cleared)
    }

    fn scan(&self, raw: &RawPass, scope: &mut Scope) -> Result<Step> {
        let has_shader_keys = raw.shader.is_some()
            || raw.prelude.is_some()
            || raw.entry.is_some()
            || raw.threads.is_some()
            || raw.workgroups.is_some()
            || raw.fold.is_some();
        ensure!(
            !has_shader_keys && raw.bind.is_empty() && raw.settings().next().is_none(),
            "a scan is a [[kernel.pass]] of its own, with only `scan`, `into` and `length`"
        );
        let of_counts = |name: &String| {
            scope.check_buffer(name)?;
            let fits = scope
                .offer(name)
                .is_none_or(|offer| offer.content == Content::Indices && offer.is_output);
            ensure!(fits, "a scan takes a scratch buffer of 32-bit counts, or `c.row_ptr`");
            Ok(name.clone())
        };
        let counts = self.optional(&raw.scan, of_counts)?.unwrap_or_default();
        let into = self.optional(&raw.into, of_counts)?.unwrap_or_else(|| counts.clone());
        ensure!(
            scope.written.contains(&counts),
            "`{counts}` is scanned before any pass has written it"
        );
        let length = self.optional(&raw.length, |length| scope.count(length))?;
        scope.used.insert(into.clone());
        scope.written.insert(into.clone());
        Ok(Step::PrefixSum { counts, into, length })
    }

    fn pass(&mut self, raw: &RawPass, scope: &mut Scope) -> Result<Step> {
        let text = (self.manifest.shader_of(raw)?)
            .ok_or_else(|| Error::Invalid("a pass needs a `shader` or a `scan`".into()))?;
        ensure!(raw.into.is_none() && raw.length.is_none(), "`into` and `length` belong to a scan");
        let source = self.compile(text)?;
        let named = self.optional(&raw.entry, |name| source.entry(Some(name)))?;
        let entry = named.map_or_else(|| source.entry(None), Ok)?;
        let grid = self.grid(raw, scope)?;
        let mut binder = Binder { manifest: self.file, source: &source, scope };
        let constants = binder.constants(entry, &raw.constants)?;
        let fixed = |(key, formula): &(String, Formula)| {
            Some((key.clone(), formula.evaluate(&mut Numbers::new()).ok()?.real()))
        };
        if let Some(fixed) = constants.iter().map(fixed).collect() {
            source.program.specialise(entry, &fixed).map_err(Error::Invalid)?;
        }
        let variables = binder.variables(entry, &raw.bind)?;
        Ok(Step::Pass(Pass {
            program: source.program.clone(),
            entry: entry.into(),
            constants,
            grid,
            variables,
        }))
    }

    fn compile(&mut self, text: ShaderText) -> Result<Source> {
        Ok(match self.compiled.entry(text.wgsl.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => slot.insert(Source::compile(text)?).clone(),
        })
    }

    fn grid(&self, raw: &RawPass, scope: &mut Scope) -> Result<Grid> {
        let size = raw.threads.as_ref().xor(raw.workgroups.as_ref());
        let size = size.ok_or_else(|| {
            Error::Invalid("a pass needs either `threads` or `workgroups`".into())
        })?;
        let extents: Vec<Formula> = self.file.with(size, |size| {
            ensure!((1..=3).contains(&one_or_many(size).len()), "a grid has 1 to 3 dimensions");
            one_or_many(size).iter().map(|extent| scope.count(extent)).collect()
        })?;
        let fold = self.optional(&raw.fold, |fold| {
            ensure!(extents.len() == 1, "only a grid of one dimension is folded");
            match *fold {
                Value::Boolean(folds) => Ok(folds.then_some(MAX_WORKGROUPS)),
                Value::Integer(width @ 1..=65_535) => Ok(Some(width as usize)),
                _ => Err(Error::Invalid("`fold` is true, or a width from 1 to 65535".into())),
            }
        })?;
        Ok(Grid { extents, counts_threads: raw.threads.is_some(), fold: fold.flatten() })
    }
}

fn condition(scope: &mut Scope, value: &Value) -> Result<Formula> {
    let formula = scope.formula(value)?;
    ensure!(
        formula.kind == Kind::Truth,
        "`{}` is not a condition, such as `a.rows <= 4096`",
        formula.text
    );
    Ok(formula)
}

fn declare_scratch(scope: &mut Scope, name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(
        is_plain,
        "`{name}` cannot name a scratch buffer: use a letter, then letters, digits and `_`"
    );
    let is_number = scope.op.vocabulary().numbers().any(|known| known == name);
    ensure!(!is_number && !scope.is_buffer(name), "{} already has a `{name}`", scope.op);
    scope.scratch.insert(name.into(), 0);
    Ok(())
}

fn check_complete(scope: &Scope, domain: &[Formula]) -> Result<()> {
    for (name, _) in &scope.op.vocabulary().outputs {
        ensure!(scope.written.contains(*name), "no pass writes `{name}`");
    }
    for &name in &scope.op.vocabulary().essentials {
        // A shader written for one value of a parameter says so in its domain.
        let is_fixed = domain.iter().any(|condition| condition.mentions(name));
        ensure!(is_fixed || scope.used.contains(name), "no pass receives `{name}`");
    }
    Ok(())
}
