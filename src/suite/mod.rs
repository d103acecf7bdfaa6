//! Suite files, and their expansion into inputs. docs/suites.md describes the format.

mod braces;
mod file;
mod group;
mod pairwise;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

pub(crate) use group::{Group, Size, Trial};

use self::file::SuiteFile;
use crate::error::{Error, Result, ensure};
use crate::spec::unknown;

static BUILTIN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites");
const MAX_FILE_BYTES: u64 = 1 << 20;

fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTIN.files().filter_map(|file| file.path().file_stem()?.to_str())
}

/// The trials of the named suites and of all that they include, each suite taken once.
/// `kernels` are the names that a group may restrict itself to.
pub(crate) fn load(names: &[String], kernels: &[&str]) -> Result<Vec<Trial>> {
    let mut loader = SuiteLoader { kernels, seen: HashSet::new(), trials: Vec::new() };
    for name in names {
        loader.add(Location::find(name, Path::new(""))?)?;
    }
    Ok(loader.trials)
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Location {
    Builtin(&'static str),
    File(PathBuf),
}

impl Location {
    fn find(name: &str, base: &Path) -> Result<Self> {
        if let Some(builtin) = builtin_names().find(|builtin| *builtin == name) {
            return Ok(Self::Builtin(builtin));
        }
        let path = base.join(name);
        if !path.is_file() && !name.contains(['.', '/', '\\']) {
            return Err(unknown("suite", name, builtin_names()));
        }
        path.metadata().map_err(Error::io(&path))?;
        Ok(Self::File(path))
    }

    fn read(&self) -> Result<(PathBuf, String)> {
        match self {
            Self::Builtin(name) => {
                let path = PathBuf::from(format!("{name}.toml"));
                let text = BUILTIN.get_file(&path).and_then(|file| file.contents_utf8());
                Ok((path, text.expect("built-in suites are text").to_owned()))
            }
            Self::File(path) => {
                let file = std::fs::File::open(path).map_err(Error::io(path))?;
                let decoder =
                    encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
                let mut bytes = Vec::new();
                decoder
                    .take(MAX_FILE_BYTES + 1)
                    .read_to_end(&mut bytes)
                    .map_err(Error::io(path))?;
                let is_small = bytes.len() as u64 <= MAX_FILE_BYTES;
                ensure!(is_small, "{}: a suite file may be at most 1 MiB", path.display());
                Ok((path.clone(), String::from_utf8_lossy(&bytes).into_owned()))
            }
        }
    }
}

struct SuiteLoader<'a> {
    kernels: &'a [&'a str],
    seen: HashSet<Location>,
    trials: Vec<Trial>,
}

impl SuiteLoader<'_> {
    fn add(&mut self, location: Location) -> Result<()> {
        let identity = match &location {
            Location::File(path) => Location::File(path.canonicalize().unwrap_or(path.clone())),
            builtin => builtin.clone(),
        };
        if !self.seen.insert(identity) {
            return Ok(());
        }
        let (path, text) = location.read()?;
        let suite = SuiteFile::parse(&path, &text, self.kernels)?;
        suite.includes.into_iter().try_for_each(|included| self.add(included))?;
        self.trials.extend(suite.trials);
        Ok(())
    }
}
