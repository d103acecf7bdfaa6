//! The command line.

mod check;
mod compare;
mod devices;
mod export;
mod flags;
mod init;
mod inspect;
mod known_issues;
mod matrix;
mod replay;
mod report;
mod sample;
mod selftest;
mod session;
mod suite;
mod testing;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
pub use testing::test_main;

use crate::abridge::abridged;
use crate::error::Error;
use crate::kernel::Registry;
use crate::run::Refusal;

/// Checks and times GPU kernels on every backend that this machine has
#[derive(Parser)]
#[command(name = "kernel-assay", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  kernel-assay suite quick
  kernel-assay suite all --require vulkan --out results
  kernel-assay matrix web.mtx rmat:scale=16,degree=16 --op spmv
  kernel-assay check shaders/
  kernel-assay init spmv.wgsl --op spmv > kernels.toml
  kernel-assay suite all --kernels kernels.toml

Exit codes:
  0  all is well
  1  a case failed, crashed, timed out, erred or passed unexpectedly; the run is incomplete;
     something that you asked for had no case checked; `compare` found a regression;
     or `check` found a shader that a compiler rejects
  2  bad usage or input, or nothing selected
  3  a required backend is missing";

#[derive(Subcommand)]
enum Command {
    /// List each backend's adapters, with their limits, features and probe results
    Devices(devices::Arguments),
    /// Run built-in suites, or your own
    Suite(suite::Arguments),
    /// Check and time every sparse kernel on your own matrices
    Matrix(matrix::Arguments),
    /// Say whether shaders compile everywhere, with no manifest and no GPU
    Check(check::Arguments),
    /// Show a matrix's size, row statistics and pattern
    Inspect(inspect::Arguments),
    /// Print draws from one of the samplers
    Sample(sample::Arguments),
    /// Run one case again, in detail
    Replay(replay::Arguments),
    /// Write a case's inputs and expected result as Matrix Market and .npy files
    Export(export::Arguments),
    /// Prove the checks against deliberately faulty kernels
    Selftest(selftest::Arguments),
    /// Print a starting manifest for your own shader
    Init(init::Arguments),
    /// Merge runs and shards, and render their reports again
    Report(report::Arguments),
    /// Show what changed between two runs, and fail on a regression
    Compare(compare::Arguments),
    /// Print a known-issues file that lists a run's failures
    KnownIssues(known_issues::Arguments),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  source <(kernel-assay completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    MissingBackend = 3,
}

/// Why a command did not do its work.
struct Stop {
    exit: Exit,
    message: String,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self { exit: Exit::BadInput, message: error.to_string() }
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::BadInput(error) => error.into(),
            Refusal::MissingBackend(message) => Self { exit: Exit::MissingBackend, message },
        }
    }
}

impl Stop {
    fn exit_code(self) -> ExitCode {
        warn(format!("error: {}", self.message));
        ExitCode::from(self.exit as u8)
    }
}

/// Runs the command line with the kernels in `registry`.
///
/// Call it first thing in `main`. Workers are this same program started again, and they must
/// reach this call with the same registry.
pub fn main(registry: &Registry) -> ExitCode {
    if let Some(exit) = crate::run::serve_if_worker(registry) {
        return exit;
    }
    let outcome = match parse::<Cli>(std::env::args_os()).command {
        Command::Devices(arguments) => devices::run(&arguments).map_err(Stop::from),
        Command::Suite(arguments) => suite::run(&arguments, registry),
        Command::Matrix(arguments) => matrix::run(&arguments, registry),
        Command::Check(arguments) => check::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments).map_err(Stop::from),
        Command::Sample(arguments) => sample::run(&arguments, registry).map_err(Stop::from),
        Command::Replay(arguments) => replay::run(&arguments, registry),
        Command::Export(arguments) => export::run(&arguments).map_err(Stop::from),
        Command::Selftest(arguments) => selftest::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::KnownIssues(arguments) => known_issues::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kernel-assay", &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(Exit::Success)
        }
    };
    crate::browser::stop();
    let lost =
        |error| Err(Stop { exit: Exit::Failure, message: format!("standard output: {error}") });
    let outcome = outcome.and_then(|exit| OUTPUT_FAULT.get().map_or(Ok(exit), lost));
    outcome.map_or_else(Stop::exit_code, |exit| ExitCode::from(exit as u8))
}

/// As clap's own `parse_from`, whose message would repeat an argument of any length.
fn parse<P: Parser>(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> P {
    P::try_parse_from(arguments).unwrap_or_else(|mut error| {
        for kind in
            [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
        {
            if let Some(ContextValue::String(given)) = error.get(kind) {
                let quoted = abridged(&format!("`{}`", given.replace('`', "'")));
                if quoted.len() != given.len() + 2 {
                    error.insert(kind, ContextValue::String(quoted.trim_matches('`').into()));
                    // Its tips would repeat the argument.
                    error.remove(ContextKind::Suggested);
                }
            }
        }
        error.exit()
    })
}

static OUTPUT_FAULT: OnceLock<std::io::Error> = OnceLock::new();

/// Unlike `println!`, this lets a reader such as `head` leave early. Colours reach only a
/// terminal, and only without `NO_COLOR`.
fn say(text: impl std::fmt::Display) {
    if let Err(error) = writeln!(anstream::stdout(), "{text}")
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        let _ = OUTPUT_FAULT.set(error);
    }
}

fn warn(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", abridged(&text.to_string()));
}

fn say_json(value: &impl serde::Serialize) {
    say(serde_json::to_string_pretty(value).expect("plain data"));
}
