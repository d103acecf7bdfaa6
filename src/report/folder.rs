//! The folder that a run writes. Records reach its journal as they finish.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::tables;
use crate::error::{Error, Result, ensure};
use crate::record::{Record, Results};

const RESULTS: &str = "results.json";
const JOURNAL: &str = "journal.jsonl";

type Render = fn(&Results, &mut dyn Write) -> std::io::Result<()>;

/// results.json comes last, so that once it says the run is complete, the others are too.
const FILES: [(&str, Render); 5] = [
    ("accuracy.csv", tables::accuracy),
    ("throughput.csv", tables::throughput),
    ("balance.csv", tables::balance),
    ("distributions.csv", tables::distributions),
    (RESULTS, |results, out| Ok(serde_json::to_writer(out, results)?)),
];

pub(crate) struct ReportFolder {
    path: PathBuf,
    journal: File,
}

impl ReportFolder {
    /// Claims `path`, or a new folder under reports/, and marks the run there as incomplete.
    pub fn create(path: Option<&Path>, overwrite: bool, results: &Results) -> Result<Self> {
        let path = match path {
            Some(path) => path.to_owned(),
            None => new_folder(&results.context.started)?,
        };
        let earlier = FILES
            .iter()
            .rev()
            .map(|(name, _)| *name)
            .chain([JOURNAL])
            .find(|name| path.join(name).exists());
        if let Some(name) = earlier {
            ensure!(
                overwrite,
                "{} already holds a {name}; choose another --out, or pass --overwrite",
                path.display()
            );
        }
        fs::create_dir_all(&path).map_err(Error::io(&path))?;
        let journal = File::create(path.join(JOURNAL)).map_err(Error::io(&path.join(JOURNAL)))?;
        let folder = Self { path, journal };
        folder.write_all(results)?;
        Ok(folder)
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        let line = serde_json::to_string(record).expect("records are plain data") + "\n";
        self.journal.write_all(line.as_bytes()).map_err(Error::io(&self.path.join(JOURNAL)))
    }

    /// Writes the reports, which then hold all that the journal did.
    pub fn finish(self, results: &Results) -> Result<PathBuf> {
        self.write_all(results)?;
        drop(self.journal);
        let journal = self.path.join(JOURNAL);
        fs::remove_file(&journal).map_err(Error::io(&journal))?;
        Ok(self.path)
    }

    /// Each file is renamed into place, so that none is ever seen half written.
    fn write_all(&self, results: &Results) -> Result<()> {
        for (name, render) in FILES {
            let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.part")));
            let write = || {
                let mut out = BufWriter::new(File::create(&draft)?);
                render(results, &mut out)?;
                out.flush()?;
                drop(out);
                fs::rename(&draft, &path)
            };
            write().map_err(Error::io(&path))?;
        }
        Ok(())
    }
}

fn new_folder(started: &str) -> Result<PathBuf> {
    let (parent, stamp) = (Path::new("reports"), started.replace(':', "-"));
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
