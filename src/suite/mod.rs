//! Suite files, and their expansion into inputs. docs/suites.md describes the format.

mod arrays;
mod file;
mod group;
mod known_issues;
mod list;
mod pairwise;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

pub(crate) use group::{Group, Size, Trial};
pub(crate) use known_issues::KnownIssues;

use self::file::{AnyGroup, SuiteFile};
use crate::error::{Error, Result, ensure};
use crate::kernel::{KernelInfo, Registry};
use crate::spec::unknown;
use crate::text_file::TextFile;

static BUILTIN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites");

/// The most inputs that the suites of one run may stand for. Each takes some hundreds of bytes.
const MAX_TRIALS: usize = 2_000_000;
const MAX_INCLUDE_DEPTH: usize = 100;

fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTIN.files().filter_map(|file| file.path().file_stem()?.to_str())
}

/// The trials of the named suites and of all that they include, each suite taken once.
pub(crate) fn load(names: &[String], lineup: &[KernelInfo<'_>]) -> Result<Vec<Trial>> {
    // A suite may name a built-in kernel that this run leaves out.
    let builtin = Registry::builtin();
    let kernels: BTreeSet<&str> =
        builtin.infos().iter().chain(lineup).map(|kernel| kernel.name).collect();
    let own: Vec<&str> =
        lineup.iter().filter(|kernel| kernel.is_own).map(|kernel| kernel.name).collect();
    let mut loader = SuiteLoader {
        kernels: &Vec::from_iter(kernels),
        own: &own,
        lineup,
        seen: HashSet::new(),
        groups: Vec::new(),
        trial_count: 0,
    };
    for name in names {
        loader.add(Location::find(name, Path::new(""))?, 0)?;
    }
    Ok(loader.groups.into_iter().flat_map(AnyGroup::into_trials).collect())
}

impl AnyGroup {
    fn into_trials(self) -> Vec<Trial> {
        match self {
            Self::Sparse(group) => group.trials(),
            Self::Listed(trials) => trials,
        }
    }

    fn trial_count(&self) -> usize {
        match self {
            Self::Sparse(group) => group.trial_count(),
            Self::Listed(trials) => trials.len(),
        }
    }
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

    fn read(&self) -> Result<TextFile> {
        match self {
            Self::Builtin(name) => {
                let path = PathBuf::from(format!("{name}.toml"));
                let text = BUILTIN.get_file(&path).and_then(|file| file.contents_utf8());
                Ok(TextFile { path, text: text.expect("built-in suites are text").to_owned() })
            }
            Self::File(path) => TextFile::read(path, "a suite file"),
        }
    }
}

struct SuiteLoader<'a> {
    kernels: &'a [&'a str],
    own: &'a [&'a str],
    lineup: &'a [KernelInfo<'a>],
    seen: HashSet<Location>,
    groups: Vec<AnyGroup>,
    trial_count: usize,
}

impl SuiteLoader<'_> {
    fn add(&mut self, location: Location, depth: usize) -> Result<()> {
        let identity = match &location {
            Location::File(path) => Location::File(path.canonicalize().unwrap_or(path.clone())),
            builtin => builtin.clone(),
        };
        if !self.seen.insert(identity) {
            return Ok(());
        }

        let file = location.read()?;
        ensure!(
            depth <= MAX_INCLUDE_DEPTH,
            "{}: suites may include each other at most {MAX_INCLUDE_DEPTH} deep",
            file.path.display()
        );
        // A built-in suite leaves out some of our kernels to save time, and none of the user's.
        let always = if matches!(location, Location::Builtin(_)) { self.own } else { &[] };
        let suite = SuiteFile::parse(&file, self.kernels, always, self.lineup)?;
        for (offset, group) in &suite.groups {
            self.trial_count = self.trial_count.saturating_add(group.trial_count());
            if self.trial_count > MAX_TRIALS {
                let cause = format!(
                    "the suites of a run may stand for at most {MAX_TRIALS} inputs, and this group passes that"
                );
                return Err(file.at(*offset, cause));
            }
        }
        suite.includes.into_iter().try_for_each(|included| self.add(included, depth + 1))?;
        self.groups.extend(suite.groups.into_iter().map(|(_, group)| group));
        Ok(())
    }
}
