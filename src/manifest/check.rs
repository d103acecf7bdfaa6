//! From a manifest's text to recipes. All that can be found wrong without a case is found here.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use toml::{Spanned, Value};

use super::Manifest;
use super::bind::Binder;
use super::raw::{RawKernel, RawManifest, RawPass};
use super::recipe::{Action, Grid, Pass, Recipe, Scratch, Step};
use super::reflect::Source;
use super::scope::Scope;
use super::storage::Storage;
use super::tuning::{Candidate, candidates, fixed_numbers};
use crate::error::{Error, Result, ensure};
use crate::formula::Formula;
use crate::kernel::check_name;
use crate::op::{Content, Setting};
use crate::shader_text::ShaderText;
use crate::spec::{Op, intern};
use crate::text_file::{TextFile, in_written_order, one_or_many, strings};

/// The most workgroups in one dimension that WebGPU promises.
pub(super) const MAX_WORKGROUPS: usize = 65_535;

pub(super) fn recipes(manifest: &Manifest) -> Result<Vec<(usize, Recipe)>> {
    let file = &manifest.file;
    let candidates = candidates(file)?;
    if candidates.is_empty() && file.toml::<RawManifest>()?.op.is_empty() {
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
    fn kernel(&mut self, raw: &RawKernel, family: Option<String>) -> Result<Recipe> {
        let file = self.file;
        file.with(&raw.name, |name| check_name(name))?;
        let op: Op = file.with(&raw.op, |name| name.parse())?;
        let dtype = self.file.optional(&raw.dtype, |name| {
            let dtype = name.parse()?;
            op.check_dtype(dtype).map(|()| dtype)
        })?;
        let mut scope = Scope::new(op, dtype.unwrap_or(op.usual_dtype()));
        scope.fixed = fixed_numbers(raw.pass.iter().map(Spanned::get_ref));
        scope.has_blocks = raw.block_size.is_some();
        let accepts = self.file.optional(&raw.accepts, |names| {
            ensure!(op.has(Setting::With), "{op} has no irregular inputs to accept");
            strings(names)?.into_iter().map(str::parse).collect()
        })?;
        let conditions = |value: &Value| {
            one_or_many(value).iter().map(|one| Formula::read_condition(one, &mut scope)).collect()
        };
        let domain: Vec<Formula> = self.file.optional(&raw.domain, conditions)?.unwrap_or_default();
        let serial_loop_len = self.file.optional(&raw.serial_loop_len, |len| {
            scope.used.clear();
            let len = scope.count(len)?;
            ensure!(!scope.used.is_empty(), "a fixed `serial_loop_len` would excuse every wrong result, or none; give it in terms of the input's sizes");
            Ok(len)
        })?;
        scope.used.clear();
        for key in raw.scratch.keys() {
            file.with(key, |name| scope.check_new(name, "a scratch buffer"))?;
            scope.scratch.insert(key.get_ref().clone(), 0);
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
                self.step(pass, &mut scope)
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
                capacity = self
                    .file
                    .optional(&raw.capacity, |len| scope.aside(|scope| scope.count(len)))?;
                if capacity.is_none() && !scope.written.contains("c.row_ptr") {
                    if op != Op::CsrTranspose {
                        return Err(file.at(pass.span().start, "C cannot be sized here: write `c.row_ptr` in an earlier pass or scan, or give the kernel a `capacity`"));
                    }
                    capacity = Some(scope.aside(|scope| scope.count(&"a.nnz".into()))?);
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
        self.file.optional(&raw.capacity, |_| {
            let sized = Op::ALL.iter().filter(|op| op.has_sparse_result());
            let names: Vec<&str> = sized.map(|op| op.name()).collect();
            ensure!(op.has_sparse_result(), "only these have a `capacity`: {}", names.join(", "));
            Ok(())
        })?;
        let bound_factor = file.optional(&raw.bound_factor, |&factor| {
            ensure!(
                op.is_declared(),
                "the bound of {op} holds for any algorithm, so it takes no factor"
            );
            ensure!(factor.is_finite() && factor >= 1.0, "a `bound_factor` is at least 1");
            Ok(factor)
        })?;
        steps.splice(..0, self.copies(raw, &mut scope)?);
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
            bound_factor: bound_factor.unwrap_or(1.0),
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

    fn step(&mut self, raw: &RawPass, scope: &mut Scope) -> Result<Step> {
        let shared = scope.fixed.clone();
        scope.fixed.extend(fixed_numbers([raw]));
        let mut repeats = Vec::new();
        for (key, times) in in_written_order(&raw.repeat) {
            let times = self.file.with(key, |name| {
                scope.check_new(name, "a counter")?;
                scope.count(times)
            })?;
            scope.counters.push(intern(key.get_ref()));
            repeats.push((intern(key.get_ref()), times));
        }
        let when = self.file.optional(&raw.when, |when| Formula::read_condition(when, scope))?;
        let action =
            if raw.scan.is_some() { self.scan(raw, scope) } else { self.pass(raw, scope) }?;
        (scope.fixed, scope.counters) = (shared, Vec::new());
        Ok(Step { action, repeats, when })
    }

    /// The steps that begin each run.
    fn copies(&self, raw: &RawKernel, scope: &mut Scope) -> Result<Vec<Step>> {
        let copy = |(key, input): (&Spanned<String>, &Value)| {
            self.file.with(key, |into| {
                ensure!(scope.op.is_declared(), "{} has no kernels that work in place", scope.op);
                let input = input.as_str().unwrap_or_default();
                [into, input].into_iter().try_for_each(|name| scope.check_buffer(name))?;
                let is_input = |name| scope.offer(name).is_some_and(|offer| !offer.is_output);
                ensure!(
                    is_input(input) && !is_input(into),
                    "an output or a scratch buffer starts as an input, as in {{ y = \"x\" }}"
                );
                if let Some(&is_half) = scope.is_half.get(into) {
                    scope.is_half.entry(input.into()).or_insert(is_half);
                }
                scope.used.insert(input.into());
                let action = Action::Copy { input: input.into(), into: into.clone() };
                Ok(Step { action, repeats: Vec::new(), when: None })
            })
        };
        raw.starts_as.iter().map(copy).collect()
    }

    fn cleared(&self, raw: &RawKernel, scope: &Scope) -> Result<BTreeSet<String>> {
        let mut cleared: BTreeSet<String> = scope.scratch.keys().cloned().collect();
        self.file.optional(&raw.uncleared, |names| {
            strings(names)?.into_iter().try_for_each(|name| {
                ensure!(scope.scratch.contains_key(name), "`{name}` is not a scratch buffer");
                cleared.remove(name);
                Ok(())
            })
        })?;
        self.file.optional(&raw.zeroed, |names| {
            strings(names)?.into_iter().try_for_each(|name| {
                scope.check_buffer(name)?;
                ensure!(
                    scope.offer(name).is_none_or(|offer| offer.is_output),
                    "`{name}` is an input"
                );
                ensure!(
                    name != "y" || scope.op.is_declared() || !scope.used.contains("beta"),
                    "a kernel that binds `beta` needs the old `y`"
                );
                cleared.insert(name.into());
                Ok(())
            })
        })?;
        Ok(cleared)
    }

    fn scan(&self, raw: &RawPass, scope: &mut Scope) -> Result<Action> {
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
        let counts = self.file.optional(&raw.scan, of_counts)?.unwrap_or_default();
        let into = self.file.optional(&raw.into, of_counts)?.unwrap_or_else(|| counts.clone());
        ensure!(
            scope.written.contains(&counts),
            "`{counts}` is scanned before any pass has written it"
        );
        let length = self.file.optional(&raw.length, |length| scope.count(length))?;
        scope.used.insert(into.clone());
        scope.written.insert(into.clone());
        Ok(Action::PrefixSum { counts, into, length })
    }

    fn pass(&mut self, raw: &RawPass, scope: &mut Scope) -> Result<Action> {
        let text = (self.manifest.shader_of(raw)?)
            .ok_or_else(|| Error::Invalid("a pass needs a `shader` or a `scan`".into()))?;
        ensure!(raw.into.is_none() && raw.length.is_none(), "`into` and `length` belong to a scan");
        let source = self.compile(text)?;
        let named = self.file.optional(&raw.entry, |name| source.entry(Some(name)))?;
        let entry = named.map_or_else(|| source.entry(None), Ok)?;
        let grid = self.grid(raw, scope)?;
        let mut binder = Binder { manifest: self.file, source: &source, scope };
        let constants = binder.constants(entry, &raw.constants)?;
        let fixed = |(key, formula): &(String, Formula)| Some((key.clone(), formula.constant()?));
        if let Some(fixed) = constants.iter().map(fixed).collect() {
            source.program.specialise(entry, &fixed).map_err(Error::Invalid)?;
        }
        let variables = binder.variables(entry, &raw.bind)?;
        Ok(Action::Pass(Pass {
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
        let fold = self.file.optional(&raw.fold, |fold| {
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
