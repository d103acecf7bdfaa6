//! What a user's shader declares, and where in its files.

use std::sync::Arc;

use naga::valid::GlobalUse;
use naga::{AddressSpace, ArraySize, Handle, Scalar, ShaderStage, Type, TypeInner};

use crate::error::{Error, Result};
use crate::shader_module::Program;
use crate::shader_text::ShaderText;
use crate::source_map::Place;
use crate::spec::unknown;

/// One or more files, joined and compiled.
#[derive(Clone)]
pub(super) struct Source {
    text: ShaderText,
    pub program: Arc<Program>,
}

/// A uniform, storage or immediate variable.
pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// An immediate has none.
    pub place: Option<naga::ResourceBinding>,
    pub ty: Handle<Type>,
    pub is_storage: bool,
    pub is_writable: bool,
    /// What the entry point does with it.
    pub uses: GlobalUse,
    /// Of its declaration.
    pub offset: usize,
}

/// The elements of a variable that can be bound to a buffer.
#[derive(Clone, Copy)]
pub(super) struct Elements {
    pub stride: usize,
    /// The size of the type, with one element if their number is open.
    pub least_bytes: usize,
    /// `None` for a struct.
    pub scalar: Option<Scalar>,
    pub is_atomic: bool,
    pub has_open_length: bool,
}

impl Source {
    pub fn compile(text: ShaderText) -> Result<Self> {
        match Program::parse(&text.wgsl) {
            Ok(program) => Ok(Self { text, program: program.into() }),
            Err(rejection) => Err(text.at(rejection.offset, rejection.cause)),
        }
    }

    /// `file:line`.
    pub fn place_of(&self, offset: usize) -> String {
        let Place { file, line, .. } = self.text.place(offset);
        format!("{file}:{line}")
    }

    pub fn entry_names(&self) -> Vec<&str> {
        let entries = self.program.module.entry_points.iter();
        entries
            .filter(|entry| entry.stage == ShaderStage::Compute)
            .map(|entry| &*entry.name)
            .collect()
    }

    /// The compute entry point of this name, or the only one.
    pub fn entry(&self, name: Option<&str>) -> Result<&str> {
        let (names, path) = (self.entry_names(), &self.text.files[self.text.files.len() - 1]);
        match (name, &names[..]) {
            (_, []) => Err(Error::Invalid(format!("{path} has no @compute entry point"))),
            (None, [only]) => Ok(only),
            (None, _) => Err(Error::Invalid(format!(
                "{path} has several entry points, so `entry` must name one of: {}",
                names.join(", ")
            ))),
            (Some(name), _) => (names.iter().copied().find(|known| *known == name))
                .ok_or_else(|| unknown("entry point", name, names.iter().copied())),
        }
    }

    /// Every bindable variable of the module, whether `entry` uses it or not.
    pub fn variables(&self, entry: &str) -> Vec<Variable<'_>> {
        let Program { module, info, .. } = &*self.program;
        let index = module.entry_points.iter().position(|one| one.name == entry);
        let info = info.get_entry_point(index.expect("`entry` found it"));
        let globals = module.global_variables.iter();
        globals
            .filter(|(_, global)| {
                global.binding.is_some() || global.space == AddressSpace::Immediate
            })
            .filter_map(|(handle, global)| {
                Some(Variable {
                    name: global.name.as_deref()?,
                    place: global.binding,
                    ty: global.ty,
                    is_storage: matches!(global.space, AddressSpace::Storage { .. }),
                    is_writable: global.space.access().contains(naga::StorageAccess::STORE),
                    uses: info[handle],
                    offset: module.global_variables.get_span(handle).to_range()?.start,
                })
            })
            .collect()
    }

    /// The overrides that `entry` uses and that have no default.
    pub fn required_overrides(&self, entry: &str) -> Vec<String> {
        let mut module = self.program.module.clone();
        module.entry_points.retain(|one| one.name == entry);
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
        let unset = module.overrides.iter().filter(|(_, one)| one.init.is_none());
        unset.filter_map(|(_, one)| one.name.clone()).collect()
    }

    /// As declared, with 1 where an override decides.
    pub fn workgroup_size(&self, entry: &str) -> [u32; 3] {
        let mut entries = self.program.module.entry_points.iter();
        entries.find(|one| one.name == entry).map_or([1; 3], |one| one.workgroup_size)
    }

    pub fn inner(&self, ty: Handle<Type>) -> &TypeInner {
        &self.program.module.types[ty].inner
    }

    pub fn size_of(&self, ty: Handle<Type>) -> usize {
        self.inner(ty).size(self.program.module.to_ctx()) as usize
    }

    /// As WGSL spells it.
    pub fn type_name(&self, ty: Handle<Type>) -> String {
        use naga::common::wgsl::TypeContext;
        self.program.module.to_ctx().type_to_string(ty)
    }

    /// Looks through a struct that only wraps an array. A lone value is an array of one.
    pub fn elements(&self, ty: Handle<Type>) -> Elements {
        let (element, stride, has_open_length) = match self.inner(ty) {
            TypeInner::Struct { members, .. } if members.len() == 1 => {
                return self.elements(members[0].ty);
            }
            TypeInner::Array { base, size, stride } => {
                (*base, *stride as usize, *size == ArraySize::Dynamic)
            }
            _ => (ty, self.size_of(ty), false),
        };
        let (scalar, is_atomic) = match *self.inner(element) {
            TypeInner::Atomic(scalar) => (Some(scalar), true),
            TypeInner::Scalar(scalar) => (Some(scalar), false),
            // A `vec3` leaves gaps in an array.
            TypeInner::Vector { scalar, size } if size != naga::VectorSize::Tri => {
                (Some(scalar), false)
            }
            _ => (None, false),
        };
        Elements { stride, least_bytes: self.size_of(ty), scalar, is_atomic, has_open_length }
    }
}

impl Variable<'_> {
    pub fn is_written(&self) -> bool {
        self.uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
    }
}

pub(super) fn is_padding(member: &str) -> bool {
    member.starts_with('_') || member.starts_with("pad")
}
