//! The folder that `export` fills: Matrix Market and .npy files, and a case.json that lists them.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use npy_writer::{NumpyArray, NumpyArrayElement, NumpyWriter};
use serde_json::{Map, Value};

use super::bound::Expectation;
use crate::error::{Error, Result, ensure};
use crate::matrix::{Csr, write_matrix_market};
use crate::scalar::Scalar;
use crate::spec::Dtype;

const INDEX: &str = "case.json";

pub(crate) struct Export {
    folder: PathBuf,
    facts: Map<String, Value>,
    /// What each file holds.
    files: Map<String, Value>,
}

impl Export {
    /// Refuses a folder that holds anything, unless `overwrite`. It writes nothing yet.
    pub fn new(folder: &Path, overwrite: bool) -> Result<Self> {
        let is_empty = match folder.read_dir() {
            Ok(mut entries) => entries.next().is_none(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => true,
            Err(error) => return Err(Error::io(folder)(error)),
        };
        ensure!(
            is_empty || overwrite,
            "{} is not empty; choose another folder, or add --overwrite",
            folder.display()
        );
        Ok(Self { folder: folder.into(), facts: Map::new(), files: Map::new() })
    }

    /// Adds a key to case.json.
    pub fn note(&mut self, key: &str, value: impl Into<Value>) {
        self.facts.insert(key.into(), value.into());
    }

    /// Adds a file, whose `name` may begin with a subfolder. `about` says what it holds.
    pub fn file(
        &mut self,
        name: &str,
        about: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        if self.files.is_empty() {
            self.remove_earlier_export()?;
        }
        self.files.insert(name.into(), about.into());
        let path = self.folder.join(name);
        let folder = path.parent().unwrap_or(&self.folder);
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let mut out = BufWriter::new(File::create(&path).map_err(Error::io(&path))?);
        write(&mut out).and_then(|()| out.flush()).map_err(Error::io(&path))
    }

    /// Another case's operands would pass for this one's. Files that no export wrote stay.
    fn remove_earlier_export(&self) -> Result<()> {
        let index = std::fs::read(self.folder.join(INDEX)).unwrap_or_default();
        let index: Value = serde_json::from_slice(&index).unwrap_or_default();
        // Another program's case.json may list files too.
        let files = index["files"].as_object().filter(|files| files.contains_key(INDEX));
        let listed = files.into_iter().flat_map(Map::keys).map(Path::new);
        let is_inside =
            |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
        for path in listed.filter(is_inside).map(|name| self.folder.join(name)) {
            if path.is_file() {
                std::fs::remove_file(&path).map_err(Error::io(&path))?;
            }
        }
        Ok(())
    }

    /// Adds `name`.npy, from values in row-major order.
    pub(super) fn array<V: NumpyArrayElement>(
        &mut self,
        name: &str,
        about: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = V>,
    ) -> Result<()> {
        let array = Shaped(shape, values.into_iter());
        self.file(&format!("{name}.npy"), about, |out| array.write_npy(out))
    }

    /// Adds expected.npy and bound.npy, with `suffix` in their names.
    pub(super) fn expected(
        &mut self,
        suffix: &str,
        about: &str,
        shape: &[usize],
        elements: &[Expectation],
    ) -> Result<()> {
        self.array(&format!("expected{suffix}"), about, shape, elements.iter().map(|it| it.value))?;
        let about = format!(
            "How far each element may be from expected{suffix}.npy; inf where it is not checked"
        );
        self.array(&format!("bound{suffix}"), &about, shape, elements.iter().map(|it| it.bound))
    }

    /// As `array`, in the case's scalar type.
    pub(super) fn operand<T: Scalar>(
        &mut self,
        name: &str,
        about: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        let wide = values.iter().map(|value| value.widen());
        match T::DTYPE {
            Dtype::F64 => self.array(name, about, shape, wide),
            _ => self.array(name, about, shape, wide.map(|value| value as f32)),
        }
    }

    /// Adds `name`.mtx, from the `count` entries of a matrix of `shape`.
    pub(super) fn entries(
        &mut self,
        name: &str,
        about: &str,
        (shape, count): ([usize; 2], usize),
        entries: impl Iterator<Item = ([u32; 2], f64)>,
    ) -> Result<()> {
        let write = |out: &mut BufWriter<File>| write_matrix_market(out, shape, count, entries);
        self.file(&format!("{name}.mtx"), about, write)
    }

    /// Its values are widened, so that a reader in `f64` gets exactly what the kernel got.
    pub(super) fn matrix<T: Scalar>(&mut self, name: &str, about: &str, of: &Csr<T>) -> Result<()> {
        let entries = of.places().zip(of.values().iter().map(|value| value.widen()));
        self.entries(name, about, ([of.rows(), of.cols()], of.nnz()), entries)
    }

    /// Writes case.json, and returns each file's name with what it holds.
    pub fn finish(mut self) -> Result<Map<String, Value>> {
        let about = "The case, its numbers, and this list";
        let mut index = std::mem::take(&mut self.facts);
        let mut files = self.files.clone();
        files.insert(INDEX.into(), about.into());
        index.insert("files".into(), files.into());
        self.file(INDEX, about, |out| writeln!(out, "{:#}", Value::Object(index)))?;
        Ok(self.files)
    }
}

/// An array that is written as its elements are made.
struct Shaped<'a, I>(&'a [usize], I);

impl<I: Iterator<Item: NumpyArrayElement>> NumpyArray for Shaped<'_, I> {
    type Elem = I::Item;
    type Iter = I;

    fn npy_shape(&self) -> Vec<usize> {
        self.0.into()
    }

    fn npy_elements(self) -> I {
        self.1
    }
}
