//! The files of a run's counterexamples, which go wherever its results go and no further.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::record::{Counterexample, Results};
use crate::spec::Value;

const FOLDER: &str = "counterexamples";
const FILES: [&str; 7] = ["a.mtx", "b.mtx", "x.mtx", "y.mtx", "u.mtx", "v.mtx", "weights.txt"];

fn all(results: &mut Results) -> impl Iterator<Item = &mut Counterexample> {
    results.records.iter_mut().filter_map(|record| record.counterexample.as_deref_mut())
}

/// Of its folder, which another system may have written.
fn name_of(found: &Counterexample) -> Option<&str> {
    found.folder.as_deref()?.rsplit(['/', '\\']).next().filter(|name| is_our_name(name))
}

/// `op-kernel-0123abcd`
fn is_our_name(name: &str) -> bool {
    let tag = name.rsplit_once('-').map_or("", |(_, tag)| tag);
    tag.len() == 8 && tag.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Looks for each one's files in the run's folder, which may have moved since it was written.
pub(super) fn locate(results: &mut Results, run: &Path) {
    for found in all(results) {
        found.found_in =
            name_of(found).map(|name| run.join(FOLDER).join(name)).filter(|path| path.is_dir());
    }
}

/// Copies the files that `locate` found into `out`, and has their records name them there.
pub(super) fn gather(results: &mut Results, out: &Path) -> Result<()> {
    let contents = |folder: &Path| FILES.map(|name| fs::read(folder.join(name)).ok());
    let home = std::path::absolute(out.join(FOLDER)).map_err(Error::io(out))?;
    for found in all(results) {
        let Some((source, name)) = found.found_in.as_deref().zip(name_of(found)) else { continue };
        let files = contents(source);
        // Two machines may shrink one case to different counterexamples.
        let places =
            (1..).map(|copy| if copy == 1 { name.into() } else { format!("{copy}-{name}") });
        let is_free = |path: &PathBuf| !path.exists() || contents(path) == files;
        let target = places.map(|name| home.join(name)).find(is_free).expect("names are endless");
        fs::create_dir_all(&target).map_err(Error::io(&target))?;
        for (name, bytes) in FILES.iter().zip(&files) {
            let path = target.join(name);
            bytes.iter().try_for_each(|bytes| fs::write(&path, bytes)).map_err(Error::io(&path))?;
        }
        let target = target.display().to_string();
        let before = found.folder.replace(target.clone()).unwrap_or_default();
        found.input =
            found.input.take().map(|input| input.replace(&before.spell(), &target.spell()));
    }
    Ok(())
}

/// Removes from `out` the counterexamples that these results neither hold nor read.
pub(super) fn remove_others(results: &Results, out: &Path) -> Result<()> {
    let is_used = |name: &str| {
        results.records.iter().any(|record| {
            record.input.contains(name)
                || record.counterexample.as_deref().and_then(name_of) == Some(name)
        })
    };
    let home = out.join(FOLDER);
    for entry in fs::read_dir(&home).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| is_our_name(name) && !is_used(name)) {
            for path in
                FILES.map(|name| entry.path().join(name)).iter().filter(|path| path.exists())
            {
                fs::remove_file(path).map_err(Error::io(path))?;
            }
            // A folder stays if the user has put anything else in it.
            let _ = fs::remove_dir(entry.path()).and_then(|()| fs::remove_dir(&home));
        }
    }
    Ok(())
}
