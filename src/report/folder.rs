//! The folder that a run writes. Records reach its journal as they finish.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::stored::{JOURNAL, JournalLine, RESULTS, holds_results, read_results};
use super::{counterexamples, html, junit, markdown, tables};
use crate::error::{Error, Result, ensure};
use crate::record::{MatrixInfo, Record, Results};

type Render = fn(&Results, &mut dyn Write) -> std::io::Result<()>;

/// results.json comes first: the others can be rendered again from it.
const FILES: [(&str, Render); 8] = [
    (RESULTS, |results, out| Ok(serde_json::to_writer(out, results)?)),
    ("accuracy.csv", tables::accuracy),
    ("throughput.csv", tables::throughput),
    ("balance.csv", tables::balance),
    ("distributions.csv", tables::distributions),
    ("junit.xml", junit::write),
    ("summary.md", markdown::write),
    ("index.html", html::write),
];

pub(crate) struct ReportFolder {
    path: PathBuf,
    /// Locked, so that two runs never write one folder.
    journal: File,
}

impl ReportFolder {
    /// Claims `path`, or a new folder under reports/, and marks the run there as incomplete.
    pub fn create(path: Option<&Path>, overwrite: bool, results: &Results) -> Result<Self> {
        let path =
            path.map_or_else(|| new_folder(&results.context.started), |path| Ok(path.to_owned()))?;
        let folder = Self::claim(path, overwrite)?;
        // If this run cannot write, the earlier one's reports must not stand in for its own.
        // results.json goes last, since it is what marks the others as a run's.
        let earlier = FILES.iter().rev().map(|(name, _)| folder.path.join(name));
        for path in earlier.filter(|path| path.exists()) {
            fs::remove_file(&path).map_err(Error::io(&path))?;
        }
        folder.empty_journal()?;
        folder.write_all(results)?;
        Ok(folder)
    }

    /// Renders results that are already whole.
    pub fn write(path: &Path, overwrite: bool, results: &mut Results) -> Result<PathBuf> {
        let folder = Self::claim(path.to_owned(), overwrite)?;
        counterexamples::gather(results, path)?;
        folder.finish(results)
    }

    /// As `create`, but first has `take_over` move an earlier attempt's records into `results`.
    pub fn resume(
        path: &Path,
        results: &mut Results,
        take_over: impl FnOnce(Results, &mut Results) -> Result<(), &'static str>,
    ) -> Result<Self> {
        if !path.join(RESULTS).exists() {
            let is_left_empty =
                fs::metadata(path.join(JOURNAL)).is_ok_and(|journal| journal.len() == 0);
            return Self::create(Some(path), is_left_empty, results);
        }
        take_over(read_results(path)?, results).map_err(|cause| {
            Error::Invalid(format!("the run in {} cannot be resumed: {cause}", path.display()))
        })?;
        let folder = Self::claim(path.to_owned(), true)?;
        folder.write_all(results)?;
        folder.empty_journal()?;
        Ok(folder)
    }

    fn claim(path: PathBuf, overwrite: bool) -> Result<Self> {
        let mut names = FILES.iter().map(|(name, _)| *name).chain([JOURNAL]);
        if let Some(name) = names.find(|name| path.join(name).exists()) {
            ensure!(
                name == JOURNAL || holds_results(&path),
                "{} holds a {name} that no run wrote, which is never replaced; choose another --out",
                path.display()
            );
            ensure!(
                overwrite,
                "{} already holds a {name}; choose another --out, or pass --overwrite",
                path.display()
            );
        }
        fs::create_dir_all(&path).map_err(Error::io(&path))?;
        let name = path.join(JOURNAL);
        let journal = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(&name)
            .map_err(Error::io(&name))?;
        // Some network file systems have no locks, and a run on one goes ahead.
        let is_in_use = matches!(journal.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!is_in_use, "another run is writing to {}", path.display());
        Ok(Self { path, journal })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn empty_journal(&self) -> Result<()> {
        self.journal.set_len(0).map_err(Error::io(&self.path.join(JOURNAL)))
    }

    pub fn append(&mut self, record: &Record, matrix: Option<&MatrixInfo>) -> Result<()> {
        let line = JournalLine { record, matrix_info: matrix.cloned() };
        let line = serde_json::to_string(&line).expect("records are plain data") + "\n";
        self.journal.write_all(line.as_bytes()).map_err(Error::io(&self.path.join(JOURNAL)))
    }

    /// Writes the reports, which then hold all that the journal did.
    pub fn finish(self, results: &Results) -> Result<PathBuf> {
        self.write_all(results)?;
        counterexamples::remove_others(results, &self.path)?;
        drop(self.journal);
        let journal = self.path.join(JOURNAL);
        fs::remove_file(&journal).map_err(Error::io(&journal))?;
        Ok(self.path)
    }

    /// All are written aside before any is renamed into place, so that a full disk leaves the
    /// earlier set as it was.
    fn write_all(&self, results: &Results) -> Result<()> {
        let draft_of = |name: &str| self.path.join(format!("{name}.part"));
        let drafted = FILES.iter().try_for_each(|(name, render)| {
            let write = || {
                let mut out = BufWriter::new(File::create(draft_of(name))?);
                render(results, &mut out)?;
                out.into_inner()?.sync_all()
            };
            write().map_err(Error::io(&self.path.join(name)))
        });
        if drafted.is_err() {
            FILES.iter().for_each(|(name, _)| _ = fs::remove_file(draft_of(name)));
        }
        drafted?;
        FILES.iter().try_for_each(|(name, _)| {
            let path = self.path.join(name);
            fs::rename(draft_of(name), &path).map_err(Error::io(&path))
        })
    }
}

fn new_folder(started: &str) -> Result<PathBuf> {
    let to_the_second = started.split('.').next().unwrap_or(started);
    let (parent, stamp) = (Path::new("reports"), to_the_second.replace(':', "-") + "Z");
    fs::create_dir_all(parent).map_err(Error::io(parent))?;
    let mut path = parent.join(&stamp);
    for attempt in 2.. {
        match fs::create_dir(&path) {
            Err(taken) if taken.kind() == std::io::ErrorKind::AlreadyExists => {
                path = parent.join(format!("{stamp}-{attempt}"));
            }
            outcome => {
                outcome.map_err(Error::io(&path))?;
                break;
            }
        }
    }
    Ok(path)
}
