//! Runs a command line as a user would, in a folder of its own.

#![allow(dead_code, reason = "each test binary uses its own share of these")]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox {
    folder: TempDir,
    program: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::of(env!("CARGO_BIN_EXE_kernel-assay").into())
    }

    pub fn of(program: PathBuf) -> Self {
        // With no browser on the path, none is started for each manifest.
        Self { folder: TempDir::new().unwrap(), program, environment: vec![("PATH", "".into())] }
    }

    pub fn with_env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.folder).envs(self.environment.clone());
        command
    }

    pub fn run_with(&self, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Splits `line` at its spaces.
    pub fn run(&self, line: &str) -> Outcome {
        self.run_with(&line.split(' ').collect::<Vec<_>>())
    }

    pub fn results(&self, folder: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{folder}/results.json"))).unwrap()
    }

    pub fn records(&self, folder: &str) -> Vec<Value> {
        self.results(folder)["records"].as_array().unwrap().clone()
    }

    /// Whether a wgpu adapter is usable. Says so where one is not.
    pub fn has_adapter(&self) -> bool {
        let devices = self.run("devices --json").json();
        let is_wgpu = |device: &Value| {
            !["cpu", "cuda", "sanitizer", "browser"].map(Value::from).contains(&device["backend"])
        };
        let found = devices
            .as_array()
            .unwrap()
            .iter()
            .any(|device| is_wgpu(device) && device["unusable"].is_null());
        if !found {
            assert!(
                std::env::var_os("ASSAY_TESTS_NEED_ADAPTER").is_none(),
                "there is no wgpu adapter"
            );
            say_skipped("there is no wgpu adapter");
        }
        found
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "expected `{text}` in:\n{said}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Not `eprintln!`, which the test runner would hide.
pub fn say_skipped(reason: &str) {
    use std::io::Write;
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {reason}");
}

pub fn fixture(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name).display().to_string()
}
