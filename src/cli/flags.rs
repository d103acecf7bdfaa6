//! The flags of the commands that run cases.

use std::path::PathBuf;
use std::time::Duration;

use wildmatch::WildMatch;

use crate::backend::Selector;
use crate::browser::Choice;
use crate::error::Result;
use crate::kernel::Registry;
use crate::manifest::{Lineup, Manifest};
use crate::op::allow_commands;
use crate::record::{Conditions, Shard};
use crate::run::{Requirement, Selection, Wishes};
use crate::spec::{Limits, expand_argument};
use crate::suite::{KnownIssues, Size};
use crate::text_file::TextFile;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cases")]
pub(super) struct CaseFlags {
    /// Backends or adapters to run on: vulkan, gl, metal, dx12, browser, sanitizer, cpu, cuda, vulkan:llvmpipe [default: all but browser]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub backend: Vec<Selector>,
    /// Exit with 3 unless these can run; `hardware` asks for a real GPU
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub require: Vec<Requirement>,
    #[command(flatten)]
    pub browser: Choice,
    /// Operations to run [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub op: Vec<String>,
    /// Keep the cases whose whole id matches; `*` and `?` are wildcards, and `{a,b}` is either. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// Seed of all generated matrices, values and draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How long one step of a kernel, or a reference that is a program, may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_timeout)]
    pub timeout: Duration,
    /// Size of the timed matrices and the samples [default: large on a GPU, small elsewhere]
    #[arg(long, value_name = "small|large")]
    pub size: Option<Size>,
    /// `default` opens adapters with WebGPU's default limits and no optional features
    #[arg(long, value_name = "native|default", default_value = "native")]
    pub limits: Limits,
    /// Print the case ids and run nothing
    #[arg(long)]
    pub list: bool,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct FolderFlags {
    /// Folder for the reports [default: a new one under reports/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace the reports that --out already holds
    #[arg(long)]
    pub overwrite: bool,
}

#[derive(Clone, clap::Args)]
pub(super) struct RunFlags {
    /// Run the kernels of this manifest in place of the built-in ones. May be repeated
    #[arg(long, value_name = "MANIFEST", help_heading = "Your own kernels")]
    pub kernels: Vec<PathBuf>,
    /// Where the manifest's shaders are [default: beside the manifest]
    #[arg(long, value_name = "DIR", requires = "kernels", help_heading = "Your own kernels")]
    pub shader_dir: Option<PathBuf>,
    /// Also run the built-in kernels and peers of the same operations, for comparison
    #[arg(long, requires = "kernels", help_heading = "Your own kernels")]
    pub with_builtin: bool,
    /// Run the programs that a manifest's operations name as their references
    #[arg(long, help_heading = "Your own kernels")]
    pub allow_commands: bool,
    #[command(flatten)]
    pub cases: CaseFlags,
    /// Run only the Ith of N parts, from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub folder: FolderFlags,
    /// Complete the run in --out, keeping the cases that it finished
    #[arg(long, requires = "out", conflicts_with = "overwrite")]
    pub resume: bool,
    /// Failures to expect; a listed case that passes fails the run
    #[arg(long, value_name = "FILE")]
    pub known_issues: Option<PathBuf>,
    /// Fail on notices too: the sanitizer's, and those of shaders that will not compile everywhere
    #[arg(long)]
    pub strict: bool,
    /// Time to spend shrinking each finding to a counterexample; 0 for none
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    pub shrink: Duration,
    /// Flush the device's cache before each timed run
    #[arg(long, help_heading = "Timing")]
    pub cold: bool,
    /// Have kernels plan for N calls, and rank them by their analysis plus N calls
    #[arg(long, value_name = "N", help_heading = "Timing", value_parser = clap::value_parser!(u64).range(1..))]
    pub calls: Option<u64>,
}

impl CaseFlags {
    pub fn wishes(&self) -> Result<Wishes> {
        let filters = expand_each(&self.filter)?.iter().map(|glob| WildMatch::new(glob)).collect();
        Ok(Wishes {
            backends: self.backend.clone(),
            required: self.require.clone(),
            browser: self.browser.clone(),
            selection: Selection {
                ops: self.op.iter().map(|name| name.parse()).collect::<Result<_>>()?,
                filters,
                size: self.size,
            },
            seed: self.seed,
            conditions: Conditions::USUAL,
            limits: self.limits,
            known_issues: KnownIssues::default(),
            shard: None,
            kernel_flags: Vec::new(),
            names_cases: false,
            is_strict: false,
        })
    }
}

/// Not every shell expands `{a,b}`, and none does within quotes.
pub(super) fn expand_each(arguments: &[String]) -> Result<Vec<String>> {
    Ok(arguments.iter().map(|text| expand_argument(text)).collect::<Result<Vec<_>>>()?.concat())
}

impl RunFlags {
    pub fn wishes(&self) -> Result<Wishes> {
        let read = |path| KnownIssues::parse(&TextFile::read(path, "a known-issues file")?);
        Ok(Wishes {
            known_issues: self.known_issues.as_deref().map(read).transpose()?.unwrap_or_default(),
            shard: self.shard,
            conditions: Conditions { cold: self.cold, calls: self.calls },
            is_strict: self.strict,
            kernel_flags: self.kernel_flags(),
            ..self.cases.wishes()?
        })
    }

    pub fn lineup<'a>(&self, registry: &'a Registry) -> Result<Lineup<'a>> {
        allow_commands(self.allow_commands.then_some(self.cases.timeout));
        let manifests =
            self.kernels.iter().map(|path| Manifest::read(path, self.shader_dir.as_deref()));
        Lineup::new(registry, manifests.collect::<Result<_>>()?, self.with_builtin)
    }

    /// What a replay needs to load the same kernels, in the same browser.
    fn kernel_flags(&self) -> Vec<String> {
        let manifests = self.kernels.iter().map(|path| ("--kernels", path));
        let paths = manifests.chain(self.shader_dir.iter().map(|path| ("--shader-dir", path)));
        let paths = paths.chain(self.cases.browser.browser.iter().map(|path| ("--browser", path)));
        paths.flat_map(|(flag, path)| [flag.to_owned(), path.display().to_string()]).collect()
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds")
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let timeout = parse_seconds(text).ok().filter(|timeout| !timeout.is_zero());
    timeout.ok_or("expected a positive number of seconds")
}
