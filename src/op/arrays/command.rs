//! A reference that is a program, which reads and writes .npy files in a folder that it is given.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::definition::Array;
use super::{Arrays, Expected, npy};
use crate::error::{Error, Result, ensure};
use crate::op::{Export, Operands};
use crate::record::GivenTolerance;

/// Of what a program printed, in the message if it fails.
const LAST_LINES: usize = 6;

static TIMEOUT: Mutex<Option<Duration>> = Mutex::new(None);

/// Lets this process run references that are programs, each for so long. `None` forbids it.
pub(crate) fn allow_commands(timeout: Option<Duration>) {
    *TIMEOUT.lock().unwrap_or_else(PoisonError::into_inner) = timeout;
}

pub(crate) fn command_timeout() -> Option<Duration> {
    *TIMEOUT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Command {
    words: Vec<String>,
    /// The manifest's, in which it runs.
    folder: PathBuf,
    pub tolerance: GivenTolerance,
}

impl Command {
    pub fn new(words: &[String], folder: &Path, tolerance: Option<GivenTolerance>) -> Result<Self> {
        ensure!(!words.is_empty(), "a `command` needs a program");
        let lacking = "a program's result has no derived bound, so the operation needs `tolerance = { relative = ..., absolute = ... }`";
        let tolerance = tolerance.ok_or_else(|| Error::Invalid(lacking.into()))?;
        let folder = std::path::absolute(folder.join(".")).map_err(Error::io(folder))?;
        Ok(Self { words: words.into(), folder, tolerance })
    }

    pub fn evaluate(&self, arrays: &Arrays) -> Result<Expected, String> {
        let (input, definition) = (&arrays.input, arrays.input.definition);
        let subject = format!(
            "{}: the reference of {}, `{}`,",
            definition.place,
            definition.op,
            self.words.join(" ")
        );
        let timeout = command_timeout().ok_or_else(|| {
            format!("{subject} is a program, and runs only with --allow-commands")
        })?;
        let evaluated = || {
            let folder = tempfile::tempdir().map_err(|error| format!("has no folder: {error}"))?;
            write_case(arrays, folder.path()).map_err(|error| format!("has no inputs: {error}"))?;
            self.run(folder.path(), timeout)?;
            definition
                .outputs
                .iter()
                .map(|array| self.read(arrays, array, folder.path()))
                .collect::<Result<_, String>>()
        };
        evaluated()
            .map(|outputs| Expected { outputs, ..Expected::default() })
            .map_err(|cause| format!("{subject} with {}, {cause}", input.spell_sizes()))
    }

    fn run(&self, case: &Path, timeout: Duration) -> Result<(), String> {
        let (name, log_path) = (Path::new(&self.words[0]), case.join("printed.txt"));
        let is_path = name.components().count() > 1;
        let started = File::create(&log_path).and_then(|log| {
            std::process::Command::new(if is_path { self.folder.join(name) } else { name.into() })
                .args(&self.words[1..])
                .arg(case)
                .current_dir(&self.folder)
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log)
                .spawn()
        });
        let (mut child, start) =
            (started.map_err(|error| format!("could not be started: {error}"))?, Instant::now());
        let ending = loop {
            match child.try_wait().map_err(|error| format!("was lost: {error}"))? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => break format!("ended with {status}"),
                None if start.elapsed() < timeout => std::thread::sleep(Duration::from_millis(2)),
                None => {
                    let _ = child.kill().and_then(|()| child.wait());
                    break format!(
                        "did not end within the --timeout of {} s",
                        timeout.as_secs_f64()
                    );
                }
            }
        };
        let printed = std::fs::read(&log_path).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        let last: Vec<&str> = printed.lines().rev().take(LAST_LINES).collect();
        Err(last.into_iter().rev().fold(ending, |text, line| format!("{text}\n  {line:.200}")))
    }

    fn read(&self, arrays: &Arrays, array: &Array, case: &Path) -> Result<Vec<(f64, f64)>, String> {
        let (name, wanted) = (format!("{}.npy", array.name), arrays.input.shape_of(array));
        let bytes = std::fs::read(case.join(&name))
            .map_err(|_| format!("wrote no {name} in the folder that is its last argument"))?;
        let (shape, values) =
            npy::read(&bytes).map_err(|cause| format!("wrote a {name} that {cause}"))?;
        let long_sides =
            |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|side| *side != 1));
        let is_flat = shape.len() == 1 && values.len() == arrays.input.len_of(array);
        if long_sides(&shape) != long_sides(&wanted) && !is_flat {
            return Err(format!("wrote a {name} of shape {shape:?}, not {wanted:?}"));
        }
        let (integers, GivenTolerance { relative, absolute }) =
            (arrays.input.integers_of(array), self.tolerance);
        let largest =
            if arrays.input.half.is_some() { crate::op::Half::LARGEST } else { f32::MAX.into() };
        let element = |value: f64| match integers {
            Some(_) if value.fract() != 0.0 => {
                Err(format!("wrote {value} in {name}, which holds integers"))
            }
            Some(_) => Ok((super::number_in(value as i64 as u32, integers), 0.0)),
            None if value.abs() <= largest => Ok((value, absolute + relative * value.abs())),
            None => Ok((value, f64::INFINITY)),
        };
        values.into_iter().map(element).collect()
    }
}

fn write_case(arrays: &Arrays, folder: &Path) -> Result<()> {
    let mut export = Export::new(folder, false)?;
    export.note("op", arrays.input.definition.op.name());
    export.note("numbers", arrays.numbers().exactly::<f32>());
    arrays.export(&mut export)?;
    export.finish().map(drop)
}
