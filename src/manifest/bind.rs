//! Matches a pass's `bind` and `constants` to what its shader declares.

use naga::valid::GlobalUse;
use naga::{ArraySize, Handle, Scalar, ScalarKind, Type, TypeInner};
use toml::Value;

use super::recipe::{Argument, Field};
use super::reflect::{Source, Variable, is_padding};
use super::scope::Scope;
use crate::error::{Error, Result, ensure};
use crate::formula::{Formula, Kind};
use crate::op::Content;
use crate::spec::{Dtype, unknown};
use crate::text_file::{Table, TextFile};

pub(super) struct Binder<'a> {
    pub manifest: &'a TextFile,
    pub source: &'a Source,
    pub scope: &'a mut Scope,
}

impl Binder<'_> {
    pub fn variables(
        &mut self,
        entry: &str,
        bind: &Table,
    ) -> Result<Vec<(Option<naga::ResourceBinding>, Argument)>> {
        let (source, manifest) = (self.source, self.manifest);
        let declared = source.variables(entry);
        let used = || declared.iter().filter(|variable| !variable.uses.is_empty());
        let mut arguments = Vec::new();
        for (key, value) in bind {
            manifest.with(key, |name| {
                let variable = (declared.iter().find(|variable| variable.name == name))
                    .ok_or_else(|| unknown("variable", name, used().map(|variable| variable.name)))?;
                let argument = self.argument(variable, value).map_err(|cause| {
                    Error::Invalid(format!("`{name}` ({}): {cause}", source.place_of(variable.offset)))
                })?;
                if let Argument::Buffer { name: buffer, is_writable, .. } = &argument {
                    let clashes = |(_, other): &(&Variable<'_>, Argument)| {
                        matches!(other, Argument::Buffer { name, is_writable: too, .. }
                            if name == buffer && (*is_writable || *too))
                    };
                    ensure!(
                        variable.uses.is_empty() || !arguments.iter().any(clashes),
                        "`{buffer}` is bound twice in one pass, which WebGPU allows only for reading"
                    );
                }
                // A host may bind what an entry point does not use, and so may a manifest.
                arguments.extend((!variable.uses.is_empty()).then_some((variable, argument)));
                Ok(())
            })?;
        }
        if let Some(Variable { name, offset, .. }) =
            used().find(|variable| !bind.contains_key(variable.name))
        {
            let place = source.place_of(*offset);
            return Err(Error::Invalid(format!(
                "`{entry}` uses `{name}` ({place}), which this pass does not bind"
            )));
        }
        for (variable, argument) in &arguments {
            if let Argument::Buffer { name, .. } = argument {
                self.scope.used.insert(name.clone());
                self.scope.written.extend(variable.is_written().then(|| name.clone()));
            }
        }
        Ok(arguments.into_iter().map(|(variable, argument)| (variable.place, argument)).collect())
    }

    fn argument(&mut self, variable: &Variable<'_>, value: &Value) -> Result<Argument> {
        let elements = self.source.elements(variable.ty);
        let wants_buffer =
            variable.is_storage && (elements.has_open_length || variable.is_written());
        match value.as_str().map(str::trim) {
            Some(name) if wants_buffer || self.scope.is_buffer(name) => self.buffer(variable, name),
            _ => {
                ensure!(
                    !variable.is_written(),
                    "the shader writes it, so it needs an output or a scratch buffer"
                );
                let mut fields = Vec::new();
                self.fields(variable.name, variable.ty, 0, value, &mut fields)?;
                let ends =
                    fields.iter().map(|field| field.offset + usize::from(field.scalar.width));
                let bytes = ends.fold(elements.least_bytes, usize::max);
                ensure!(bytes <= 1 << 16, "numbers may fill at most 64 KiB");
                Ok(Argument::Numbers { bytes, fields })
            }
        }
    }

    fn buffer(&mut self, variable: &Variable<'_>, name: &str) -> Result<Argument> {
        self.scope.check_buffer(name)?;
        let (elements, ty) =
            (self.source.elements(variable.ty), self.source.type_name(variable.ty));
        let space = if variable.place.is_some() { "a uniform" } else { "an immediate" };
        ensure!(variable.is_storage, "it is {space}, and `{name}` needs a `var<storage>`");
        if let Some(offer) = self.scope.offer(name) {
            let dtype = self.scope.dtype;
            let is_integer = matches!(elements.scalar, Some(Scalar::U32 | Scalar::I32));
            let is_float = elements.scalar
                == Some(if dtype == Dtype::F64 { Scalar::F64 } else { Scalar::F32 });
            // WGSL adds floats atomically by swapping their bits.
            let is_bits =
                is_integer && elements.is_atomic && offer.is_output && dtype != Dtype::F64;
            // Without the feature, a shader unpacks two from each word.
            let is_packed = elements.scalar == Some(Scalar::U32) && !elements.is_atomic;
            let is_half =
                dtype == Dtype::F16 && (elements.scalar == Some(Scalar::F16) || is_packed);
            let (fits, wanted) = match offer.content {
                Content::Indices => (is_integer, "u32 or i32"),
                Content::Scalars if dtype.is_integer() => (is_integer, dtype.name()),
                Content::Scalars => (is_float || is_bits || is_half, dtype.name()),
                Content::Counts => (is_float || is_integer, "f32, u32 or i32"),
            };
            let hint = match (offer.content, elements.scalar) {
                (Content::Scalars, Some(Scalar::F16)) => ", unless the kernel's `dtype` is f16",
                (Content::Scalars, Some(Scalar::U32))
                    if self.scope.op.check_dtype(Dtype::U32).is_ok() =>
                {
                    ", unless the kernel's `dtype` is u32"
                }
                _ => "",
            };
            ensure!(fits, "its type is {ty}, and `{name}` is an array of {wanted}{hint}");
            if offer.content == Content::Scalars && !variable.uses.is_empty() {
                let earlier = *self.scope.is_half.entry(name.into()).or_insert(is_half);
                ensure!(
                    earlier == is_half,
                    "`{name}` is bound as f16 in one place and as f32 in another"
                );
            }
            ensure!(
                elements.has_open_length || self.scope.op.is_declared(),
                "its type is {ty}, and `{name}` needs an array with no fixed length"
            );
            self.scope.has_integer_output |= offer.content == Content::Counts && is_integer;
        } else if let Some(stride) = self.scope.scratch.get_mut(name) {
            *stride = elements.stride.max(*stride);
        }
        let (is_writable, is_length_read) =
            (variable.is_writable, variable.uses.contains(GlobalUse::QUERY));
        Ok(Argument::Buffer { name: name.into(), elements, is_writable, is_length_read })
    }

    /// Lays `value` out as the type `ty`, which starts at `offset`.
    fn fields(
        &mut self,
        path: &str,
        ty: Handle<Type>,
        offset: usize,
        value: &Value,
        fields: &mut Vec<Field>,
    ) -> Result<()> {
        let source = self.source;
        let shape_error = |wanted: String| {
            Error::Invalid(format!("`{path}` is a {}, so it takes {wanted}", source.type_name(ty)))
        };
        let list = |len: Option<usize>| {
            let items = value.as_array().filter(|items| len.is_none_or(|len| len == items.len()));
            items.ok_or_else(|| {
                shape_error(len.map_or("a list".into(), |len| format!("a list of {len}")))
            })
        };
        match source.inner(ty) {
            TypeInner::Scalar(scalar) => {
                fields.push(self.field(path.into(), offset, *scalar, value)?)
            }
            TypeInner::Vector { size, scalar } => {
                for (at, item) in list(Some(*size as usize))?.iter().enumerate() {
                    let offset = offset + at * usize::from(scalar.width);
                    fields.push(self.field(format!("{path}[{at}]"), offset, *scalar, item)?);
                }
            }
            TypeInner::Array { base, size, stride } => {
                let len = if let ArraySize::Constant(len) = size {
                    Some(len.get() as usize)
                } else {
                    None
                };
                for (at, item) in list(len)?.iter().enumerate() {
                    self.fields(
                        &format!("{path}[{at}]"),
                        *base,
                        offset + at * *stride as usize,
                        item,
                        fields,
                    )?;
                }
            }
            TypeInner::Struct { members, .. } => {
                let names = || members.iter().map(|member| member.name.as_deref().unwrap_or(""));
                let table = value.as_table().ok_or_else(|| {
                    shape_error(format!(
                        "a table such as {{ {} = ... }}",
                        names().next().unwrap_or("")
                    ))
                })?;
                if let Some(stranger) = table.keys().find(|key| names().all(|name| name != *key)) {
                    return Err(unknown("member", stranger, names()));
                }
                for (name, member) in names().zip(members) {
                    let (path, offset) =
                        (format!("{path}.{name}"), offset + member.offset as usize);
                    match table.get(name) {
                        Some(item) => self.fields(&path, member.ty, offset, item, fields)?,
                        None => {
                            ensure!(is_padding(name), "`{path}` is not bound");
                        }
                    }
                }
            }
            _ => return Err(shape_error("nothing that a manifest can give".into())),
        }
        Ok(())
    }

    fn field(
        &mut self,
        path: String,
        offset: usize,
        scalar: Scalar,
        value: &Value,
    ) -> Result<Field> {
        ensure!(
            scalar.width >= 4 || self.scope.dtype == Dtype::F16,
            "`{path}` has 16 bits, and only an f16 kernel's numbers fit those"
        );
        let formula = self.typed(&path, scalar, value)?;
        Ok(Field { path, offset, scalar, formula })
    }

    fn typed(&mut self, path: &str, scalar: Scalar, value: &Value) -> Result<Formula> {
        let formula = self.scope.formula(value)?;
        ensure!(
            formula.kind != Kind::Real || scalar.kind == ScalarKind::Float,
            "`{path}` is an integer, and `{}` is not",
            formula.text
        );
        Ok(formula)
    }

    /// Each override's key for wgpu, and its value.
    pub fn constants(&mut self, entry: &str, table: &Table) -> Result<Vec<(String, Formula)>> {
        let (source, manifest) = (self.source, self.manifest);
        let overrides = || {
            source
                .program
                .module
                .overrides
                .iter()
                .filter_map(|(_, one)| Some((one.name.as_deref()?, one)))
        };
        let mut constants = Vec::new();
        for (key, value) in table {
            constants.push(manifest.with(key, |name| {
                let (_, declared) =
                    (overrides().find(|(known, _)| known == name)).ok_or_else(|| {
                        unknown("override", name, overrides().map(|(known, _)| known))
                    })?;
                let scalar = source.inner(declared.ty).scalar().unwrap_or(Scalar::F32);
                let key = declared.id.map_or(name.clone(), |id| id.to_string());
                Ok((key, self.typed(name, scalar, value)?))
            })?);
        }
        let unset = source
            .required_overrides(entry)
            .into_iter()
            .find(|name| !table.contains_key(name.as_str()));
        match unset {
            Some(name) => Err(Error::Invalid(format!(
                "`override {name}` has no default, so `constants` must set it"
            ))),
            None => Ok(constants),
        }
    }
}
