//! Users' WGSL, described by a manifest. docs/manifests.md gives the format.

mod assembly;
mod bind;
mod check;
mod formats;
mod guess;
mod job;
mod laid_output;
mod lineup;
mod loop_count;
mod operands;
mod passes;
mod placement;
mod raw;
mod recipe;
mod reflect;
mod scope;
mod stage;
mod storage;
mod tiles;
mod tuning;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use guess::starting_manifest;
pub(crate) use lineup::Lineup;
pub(crate) use passes::ShaderPass;
use serde::{Deserialize, Serialize};

use self::raw::RawPass;
use self::recipe::Recipe;
use crate::backend::Device;
use crate::error::{Error, Result, ensure};
use crate::kernel::{Kernel, Prepared, Registry};
use crate::op::{Problem, declare_all};
use crate::record::kernel_key;
use crate::scalar::Scalar;
use crate::shader_text::ShaderText;
use crate::spec::{Dtype, Irregularity, Op, Platform};
use crate::text_file::TextFile;

/// A manifest with its shaders. Workers are sent these, so a file that is edited during a run
/// changes nothing in it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub file: TextFile,
    /// By the name that the manifest, or an `#include`, gives each.
    pub shaders: BTreeMap<String, TextFile>,
    /// The same for its operations' references. They are the user's own, so `--shader-dir` does not apply.
    pub references: BTreeMap<String, TextFile>,
}

impl Manifest {
    pub fn read(path: &Path, shader_dir: Option<&Path>) -> Result<Self> {
        let file = TextFile::read(path, "a manifest")?;
        let folder = file.folder().to_owned();
        Self::gather(file, |name| {
            let path =
                shader_dir.map_or_else(|| locate(&folder, name), |dir| Ok(dir.join(name)))?;
            TextFile::read(&path, "a shader")
        })
    }

    /// Makes its operations known, and leaves its kernels unread.
    pub fn declare_operations(path: &Path) -> Result<()> {
        declare(&TextFile::read(path, "a manifest")?).map(drop)
    }

    /// Gets each shader that `file` names, and each file that those include, from `find`.
    pub fn gather(file: TextFile, find: impl Fn(&str) -> Result<TextFile>) -> Result<Self> {
        let (mut shaders, references) = (BTreeMap::new(), declare(&file)?);
        let mut keep = |name: &str| kept(&mut shaders, name, &find);
        for candidate in tuning::candidates(&file)? {
            for pass in &candidate.kernel.get_ref().pass {
                assembly::shader_of(&file, pass.get_ref(), &mut keep)
                    .map_err(|error| candidate.blame(error))?;
            }
        }
        Ok(Self { file, shaders, references })
    }

    /// `None` for a pass that names no shader.
    fn shader_of(&self, pass: &RawPass) -> Result<Option<ShaderText>> {
        assembly::shader_of(&self.file, pass, &mut |name| gathered(&self.shaders, name))
    }

    /// The texts that decide what its kernels do.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&self.file]
            .into_iter()
            .chain(self.shaders.values())
            .chain(self.references.values())
            .map(|file| file.text.as_str())
    }
}

/// Returns the files that its operations' references are in.
fn declare(file: &TextFile) -> Result<BTreeMap<String, TextFile>> {
    let mut references = BTreeMap::new();
    let beside = |name: &str| TextFile::read(&locate(file.folder(), name)?, "a reference");
    declare_all(file, &mut |name| kept(&mut references, name, beside))?;
    Ok(references)
}

fn kept(
    files: &mut BTreeMap<String, TextFile>,
    name: &str,
    find: impl Fn(&str) -> Result<TextFile>,
) -> Result<TextFile> {
    if !files.contains_key(name) {
        files.insert(name.into(), find(name)?);
    }
    gathered(files, name)
}

fn gathered(files: &BTreeMap<String, TextFile>, name: &str) -> Result<TextFile> {
    files
        .get(name)
        .cloned()
        .ok_or_else(|| Error::io(Path::new(name))(std::io::ErrorKind::NotFound.into()))
}

/// A shader's path starts from its manifest's folder. `init` cannot know where its output will be
/// saved, so a path that leads nowhere from there may also start with that folder's own name, or
/// with the name of one above it.
fn locate(folder: &Path, name: &str) -> Result<PathBuf> {
    let (usual, name) = (folder.join(name), Path::new(name));
    if usual.exists() {
        return Ok(usual);
    }
    let first = name.iter().find(|part| *part != ".");
    let absolute = std::path::absolute(folder.join(".")).unwrap_or_default();
    let named = absolute.ancestors().filter(|above| above.file_name() == first);
    let found = named.filter_map(|above| Some(above.parent()?.join(name))).find(|it| it.is_file());
    ensure!(
        found.is_some() || !name.is_file(),
        "there is no {}: a shader's path starts from the manifest's folder, so correct it or pass `--shader-dir .`",
        usual.display()
    );
    Ok(found.unwrap_or(usual))
}

impl Registry {
    /// Adds the operations and kernels of a manifest, as `--kernels` and `--shader-dir` would.
    ///
    /// # Errors
    /// Gives the file, line and cause of any fault in the manifest or its shaders.
    pub fn with_manifest(self, path: impl AsRef<Path>, shader_dir: Option<&Path>) -> Result<Self> {
        self.with_manifests(&[Manifest::read(path.as_ref(), shader_dir)?])
    }

    pub(crate) fn with_manifests(mut self, manifests: &[Manifest]) -> Result<Self> {
        for Manifest { file, references, .. } in manifests {
            declare_all(file, &mut |name| gathered(references, name))?;
        }
        for manifest in manifests {
            for (offset, recipe) in check::recipes(manifest)? {
                let Recipe { name, op, dtype, family, .. } = &recipe;
                if self.find(*op, *dtype, name, Platform::Wgpu).is_some() {
                    return Err(manifest
                        .file
                        .at(offset, format!("another {op} kernel is called `{name}`")));
                }
                let key = kernel_key(*op, name, *dtype);
                if op.is_declared() {
                    self.note_sizing(key.clone(), tiles::sizing(&recipe));
                }
                if let Some(family) = family {
                    self.note_family(key, family);
                }
                self = match (*dtype, recipe.storage.half) {
                    (Dtype::F64, _) => self.with_f64(Described(recipe.into())),
                    (dtype, half) => self.with_typed(Described(recipe.into()), dtype, half),
                };
            }
        }
        Ok(self)
    }
}

struct Described(Arc<Recipe>);

impl<T: Scalar> Kernel<T> for Described {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn op(&self) -> Op {
        self.0.op
    }

    fn platform(&self) -> Platform {
        Platform::Wgpu
    }

    fn drops_zeros(&self) -> bool {
        self.0.drops_zeros
    }

    fn bound_factor(&self) -> f64 {
        self.0.bound_factor
    }

    fn accepts(&self) -> &[Irregularity] {
        &self.0.accepts
    }

    fn serial_loop_len(&self, problem: &Problem<T>) -> Option<u64> {
        let len = self.0.serial_loop_len.as_ref()?.count(&mut operands::numbers(&self.0, problem));
        len.ok().map(|len| len as u64)
    }

    fn prepare<'a>(&self, device: &'a Device, problem: &'a Problem<T>) -> Prepared<'a, T> {
        job::prepare(self.0.clone(), device.gpu()?, problem)
    }
}
