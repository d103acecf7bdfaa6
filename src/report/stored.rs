//! Reading results back from disk.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::counterexamples;
use crate::error::{Error, Result, ensure};
use crate::record::{MatrixInfo, Record, Results};

pub(super) const RESULTS: &str = "results.json";
pub(super) const JOURNAL: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
pub(super) struct JournalLine<R> {
    #[serde(flatten)]
    pub record: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_info: Option<MatrixInfo>,
}

#[derive(Deserialize)]
struct Header {
    format: u64,
}

/// From a run's folder or its results file, with what the journal holds if the run was cut short.
pub(crate) fn read_results(path: &Path) -> Result<Results> {
    let path = if path.is_dir() { path.join(RESULTS) } else { path.to_owned() };
    let (mut bytes, file) = (Vec::new(), File::open(&path).map_err(Error::io(&path))?);
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    decoder.read_to_end(&mut bytes).map_err(Error::io(&path))?;
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::Invalid(format!("{} is damaged, or is not a results file: {cause}", path.display()))
    };
    let Header { format } = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
    ensure!(
        format <= Results::FORMAT.into(),
        "{} has format {format}, which is newer than the {} that this version reads; upgrade kernel-assay",
        path.display(),
        Results::FORMAT
    );
    let mut results: Results = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
    let journal = path.with_file_name(JOURNAL);
    if !results.context.complete && results.context.parts.is_empty() && journal.exists() {
        add_journal(&journal, &mut results)?;
    }
    counterexamples::locate(&mut results, path.parent().unwrap_or(Path::new("")));
    flaw(&results).map_or(Ok(results), |flaw| Err(damaged(&flaw)))
}

/// Whether a run wrote the results file in `folder`, even if it has been damaged since.
pub(super) fn holds_results(folder: &Path) -> bool {
    const START: &[u8] = b"{\"format\":";
    let mut start = [0; START.len()];
    let read = File::open(folder.join(RESULTS)).and_then(|mut file| file.read_exact(&mut start));
    (read.is_ok() && start == START) || read_results(folder).is_ok()
}

fn add_journal(path: &Path, results: &mut Results) -> Result<()> {
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    let key = |record: &Record| (record.id.clone(), record.adapter.clone());
    let mut seen: HashSet<_> = results.records.iter().map(key).collect();
    // A last line with no end is a record that was never finished.
    let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    for (index, line) in lines.enumerate() {
        let JournalLine { record, matrix_info } = serde_json::from_slice(line).map_err(|error| Error::AtLine {
            path: path.to_owned(),
            line: index + 1,
            cause: format!("this record is damaged ({error}); remove its line, and --resume runs the case again"),
        })?;
        if seen.insert(key(&record)) {
            results.add(record, matrix_info);
        }
    }
    Ok(())
}

/// What no run could have written, although it is well-formed.
fn flaw(results: &Results) -> Option<String> {
    let (context, held) = (&results.context, results.records.len());
    if results.format != Results::FORMAT {
        return Some(format!("there is no format {}", results.format));
    }
    if context.complete && held != context.planned {
        return Some(format!(
            "it is marked complete with {} records, and holds {held}",
            context.planned
        ));
    }
    if context
        .parts
        .iter()
        .chain([context])
        .filter_map(|part| part.shard)
        .any(|shard| !shard.is_valid())
    {
        return Some("its shard is out of range".into());
    }
    let mut seen = HashSet::new();
    results.records.iter().find_map(|record| {
        let has_run =
            record.part.map_or(context.parts.is_empty(), |part| part < context.parts.len());
        let cause = match (results.device(record).and(results.own_device(record)), has_run) {
            (None, _) => "names an adapter that is not listed",
            (_, false) => "belongs to no listed run",
            _ if !seen.insert((&record.id, &record.adapter)) => "stands twice",
            _ if record.timing.as_ref().is_some_and(|timing| timing.median_s <= 0.0) => {
                "has a time that is not positive"
            }
            _ => return None,
        };
        Some(format!("{} on {} {cause}", record.id, record.adapter))
    })
}
