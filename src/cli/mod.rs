//! The command line.

mod devices;
mod inspect;
mod matrix;
mod replay;
mod sample;
mod session;
mod suite;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::kernel::Registry;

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

Exit codes:
  0  all is well
  1  a case failed, crashed, timed out or erred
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
    /// Show a matrix's size, row statistics and pattern
    Inspect(inspect::Arguments),
    /// Print draws from one of the samplers
    Sample(sample::Arguments),
    /// Run one case again, in detail
    Replay(replay::Arguments),
}

#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    MissingBackend = 3,
}

/// Runs the command line with the kernels in `registry`.
///
/// Call it first thing in `main`. Workers are this same program started again, and they must
/// reach this call with the same registry.
pub fn main(registry: &Registry) -> ExitCode {
    if let Some(exit) = crate::run::serve_if_worker(registry) {
        return exit;
    }
    let outcome = match Cli::parse().command {
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Suite(arguments) => suite::run(&arguments, registry),
        Command::Matrix(arguments) => matrix::run(&arguments, registry),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Sample(arguments) => sample::run(&arguments, registry),
        Command::Replay(arguments) => replay::run(&arguments, registry),
    };
    let exit = outcome.unwrap_or_else(|error| {
        warn(format!("error: {error}"));
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

/// Unlike `println!`, this lets a reader such as `head` leave early.
fn say(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

fn warn(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

fn say_json(value: &impl serde::Serialize) {
    say(serde_json::to_string_pretty(value).expect("plain data"));
}
