//! Matrix specs: a generator's parameters or a file's path, checked and canonically spelt.

use std::collections::VecDeque;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::generate::{FAMILIES, Recipe};
use super::market::{self, Values};
use super::{Csr, MatrixSize, Pattern, check_size};
use crate::error::{Error, Result, ensure};
use crate::memory::past_memory;
use crate::spec::{Args, Value, split_spec, unknown};
use crate::stream::Stream;

/// Builds the matrix of a spec such as `rmat:scale=16,degree=16`. Generated entries are 1.
///
/// # Errors
/// If the spec is malformed or past the size limits, or names a file that cannot be read.
pub fn generate_matrix(spec: &str, seed: u64) -> Result<Csr<f64>> {
    MatrixSpec::parse(spec)?.load(seed)?.into_csr()
}

/// A pattern, with the values that came with it, if any did.
#[derive(Clone)]
pub(crate) struct Matrix {
    pub pattern: Arc<Pattern>,
    pub values: Option<Vec<f64>>,
}

impl Matrix {
    /// Entries that came without a value are 1.
    pub fn into_csr(self) -> Result<Csr<f64>> {
        let values = self.values.unwrap_or_else(|| vec![1.0; self.pattern.nnz()]);
        Csr::new(self.pattern, values)
    }

    pub fn transpose(&self) -> Self {
        self.rearranged(self.pattern.transpose())
    }

    pub fn shift(&self) -> Self {
        self.rearranged(self.pattern.shift())
    }

    fn rearranged(&self, (pattern, origin): (Pattern, Vec<u32>)) -> Self {
        let gather = |values: &Vec<f64>| origin.iter().map(|&at| values[at as usize]).collect();
        Self { pattern: pattern.into(), values: self.values.as_ref().map(gather) }
    }
}

impl From<Pattern> for Matrix {
    fn from(pattern: Pattern) -> Self {
        Self { pattern: pattern.into(), values: None }
    }
}

#[derive(Clone)]
enum Source {
    Generated(Recipe),
    File { path: PathBuf, values: Values },
}

#[derive(Clone)]
pub(crate) struct MatrixSpec {
    /// Without `transpose`, so that a random matrix and its transpose draw the same entries.
    spelling: Arc<str>,
    source: Source,
    transposed: bool,
}

impl MatrixSpec {
    pub fn parse(spec: &str) -> Result<Self> {
        let (name, text) = split_spec(spec);
        let name = &*name.to_lowercase();
        let (mut args, source);
        if name == "file" {
            args = Args::parse(name, text, &["path", "pattern", "transpose"])?;
            let path = args.required::<String>("path")?.into();
            let pattern_only = args.quietly_or("pattern", false)?;
            let values = if pattern_only { Values::Discard } else { Values::Keep };
            source = Source::File { path, values };
        } else {
            let family = FAMILIES
                .iter()
                .find(|family| family.name == name)
                .ok_or_else(|| unknown("matrix", name, Self::names()))?;
            args = Args::parse(name, text, &[family.keys, &["transpose"]].concat())?;
            let recipe = (family.recipe)(&mut args)?;
            check_size(recipe.rows, recipe.cols, recipe.max_entries)?;
            source = Source::Generated(recipe);
        }
        let spelling = format!("{name}:{}", args.spelling()).into();
        Ok(Self { spelling, source, transposed: args.quietly_or("transpose", false)? })
    }

    /// Reads what a user gave as `FILE|SPEC`. Paths are taken from `base`.
    pub fn from_argument(argument: &str, base: &Path, pattern_only: bool) -> Result<Self> {
        let (name, _) = split_spec(argument);
        let looks_like_a_path = name.contains(['.', '/', '\\']) || Path::new(argument).has_root();
        let path = base.join(argument);
        if !(path.is_file() || looks_like_a_path) {
            return Self::parse(argument);
        }
        Self::file(&path.to_string_lossy(), pattern_only)
    }

    pub fn file(path: &str, pattern_only: bool) -> Result<Self> {
        let path = path.to_owned().spell();
        Self::parse(&format!("file:path={path},pattern={}", pattern_only.spell()))
    }

    fn names() -> impl Iterator<Item = &'static str> {
        FAMILIES.iter().map(|family| family.name).chain(["file"])
    }

    /// Whether the matrix comes with values of its own.
    pub fn has_values(&self) -> bool {
        matches!(self.source, Source::File { values: Values::Keep, .. })
            || self.spelling.starts_with("literal:")
    }

    /// About the most memory that building a generated matrix takes. A file is measured as it is read.
    fn planned_bytes(&self) -> u64 {
        let Source::Generated(Recipe { rows, cols, max_entries, .. }) = &self.source else {
            return 0;
        };
        let (copies, pointers) = if self.transposed { (2, rows + 2 * cols) } else { (1, *rows) };
        (20 * copies * max_entries + 4 * pointers) as u64
    }

    /// The size before any transposition. This reads a file, adds its matrix to `contents`, and
    /// refuses one that a worker could not read again.
    pub fn size(&self, seed: u64, contents: &mut Xxh3) -> Result<MatrixSize> {
        match &self.source {
            &Source::Generated(Recipe { rows, cols, max_entries: entries, .. }) => {
                Ok(MatrixSize { rows, cols, entries })
            }
            Source::File { path, .. } => {
                let is_stream = path.exists() && !path.is_file() && !path.is_dir();
                ensure!(!is_stream, "{}: not a regular file; save it to one first", path.display());
                let Matrix { pattern, values } = self.untransposed().load(seed)?;
                for words in [&[pattern.cols() as u32], pattern.row_ptr(), pattern.col_idx()] {
                    contents.update(bytemuck::cast_slice(words));
                }
                contents.update(bytemuck::cast_slice(&values.unwrap_or_default()));
                Ok(pattern.size())
            }
        }
    }

    pub fn is_transposed(&self) -> bool {
        self.transposed
    }

    pub fn untransposed(&self) -> Self {
        Self { transposed: false, ..self.clone() }
    }

    pub fn transpose(&self) -> Self {
        Self { transposed: !self.transposed, ..self.clone() }
    }

    pub fn load(&self, seed: u64) -> Result<Matrix> {
        if let Some(refusal) = past_memory(self.planned_bytes()) {
            return Err(Error::Invalid(format!("{self}: {refusal}")));
        }
        let matrix = match &self.source {
            Source::Generated(recipe) => (recipe.build)(Stream::new(seed, &self.spelling)),
            Source::File { path, values } => market::read(path, *values)?,
        };
        Ok(if self.transposed { matrix.transpose() } else { matrix })
    }
}

impl fmt::Display for MatrixSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.spelling, if self.transposed { ",transpose=1" } else { "" })
    }
}

/// Keeps the last few matrices, since consecutive cases share theirs.
pub(crate) struct Loader {
    pub seed: u64,
    recent: VecDeque<(String, Arc<Matrix>)>,
}

impl Loader {
    /// Two operands and a transpose.
    const KEPT: usize = 3;

    pub fn new(seed: u64) -> Self {
        Self { seed, recent: VecDeque::new() }
    }

    pub fn load(&mut self, spec: &MatrixSpec) -> Result<Arc<Matrix>> {
        let key = spec.to_string();
        if let Some((_, matrix)) = self.recent.iter().find(|(loaded, _)| *loaded == key) {
            return Ok(matrix.clone());
        }
        let matrix = Arc::new(match spec.transposed {
            true => self.load(&spec.transpose())?.transpose(),
            false => spec.load(self.seed)?,
        });
        self.recent.truncate(Self::KEPT - 1);
        self.recent.push_front((key, matrix.clone()));
        Ok(matrix)
    }
}
