//! Kernels that misbehave, put through real worker processes. This binary is the test runner,
//! and with `ACT_AS_HARNESS` set it is also the command line that the tests call.

mod common;

use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use common::Sandbox;
use kernel_assay::{
    Device, Elapsed, Job, JobError, Kernel, Op, Output, Platform, Prepared, Problem, Product,
    Registry, SamplerJob, Window,
};
use libtest_mimic::{Arguments, Trial};

const ACT_AS_HARNESS: &str = "ACT_AS_HARNESS";
const CRASH_IN_HARNESS: &str = "CRASH_IN_HARNESS";
/// Each kernel misbehaves on the matrix with this many rows, and is right on the others.
const BAD_ROWS: usize = 2;
const KERNELS: [&str; 15] = [
    "waits",
    "hangs",
    "hangs_once",
    "killed",
    "panics",
    "loses_device",
    "chatters",
    "unwritten",
    "stale",
    "strays",
    "jitters",
    "refuses",
    "bad_peer",
    "recovers",
    "recovering_peer",
];

struct Misbehaving(&'static str);

impl Kernel<f32> for Misbehaving {
    fn name(&self) -> &str {
        self.0
    }

    fn op(&self) -> Op {
        Op::Spmv
    }

    fn platform(&self) -> Platform {
        Platform::Cpu
    }

    fn is_peer(&self) -> bool {
        // A worker asks this before it enters the kernel.
        let is_set = |name| std::env::var_os(name).is_some();
        assert!(!(is_set(CRASH_IN_HARNESS) && is_set("KERNEL_ASSAY_WORKER")));
        self.0.ends_with("_peer")
    }

    fn prepare<'a>(&self, device: &'a Device, problem: &'a Problem<f32>) -> Prepared<'a, f32> {
        let vice = if problem.matrix().unwrap().rows() == BAD_ROWS { self.0 } else { "" };
        Ok(Box::new(MisbehavingJob {
            product: problem.product().unwrap(),
            vice,
            y: Vec::new(),
            runs: 0,
            calls: device.calls(),
        }))
    }
}

struct MisbehavingJob<'a> {
    product: &'a Product<f32>,
    vice: &'static str,
    y: Vec<f32>,
    runs: u32,
    calls: Option<u64>,
}

impl Job<f32> for MisbehavingJob<'_> {
    fn reset(&mut self, initial: &[f32]) -> Result<(), JobError> {
        self.y = initial.to_vec();
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.runs += 1;
        match self.vice {
            "hangs" => loop {
                println!("still here");
                std::thread::sleep(Duration::from_millis(20));
            },
            "hangs_once" if std::fs::File::create_new("tried").is_ok() => loop {
                std::thread::park();
            },
            "waits" => {
                std::fs::write("waiting", "").unwrap();
                while !std::fs::exists("go").unwrap() {
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
            "killed" => kill_this_process(),
            "panics" => panic!("index out of range"),
            "loses_device" => return Err(JobError::DeviceLost("reset by the driver".into())),
            "refuses" => return Err(JobError::Unsupported("at most one row".into())),
            "chatters" => print!("{{\"not\": \"a reply\"}}\nand no newline"),
            "stale" if self.runs > 1 => return Ok(Elapsed::NONE),
            _ => {}
        }
        let Product { a, x, beta, .. } = self.product;
        let written = a.rows()
            - usize::from(matches!(
                self.vice,
                "unwritten" | "bad_peer" | "recovers" | "recovering_peer"
            ));
        Elapsed::of(|| {
            for row in (0..repeats).flat_map(|_| 0..written) {
                let kept = if *beta == 0.0 { 0.0 } else { beta * self.y[row] };
                let terms = a.span(row).map(|at| a.values()[at] * x[a.col_idx()[at] as usize]);
                self.y[row] = kept + terms.sum::<f32>();
                assert!(self.y[row].is_finite(), "the repeats overflowed");
            }
            if self.vice == "jitters" && self.runs == 2 {
                self.y[0] = self.y[0].next_up();
            }
            Ok(())
        })
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        Ok(Output::Dense(self.y.clone()))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        Ok((self.vice == "strays").then(|| "wrote past the end".into()))
    }

    fn fall_back(&mut self) -> Result<bool, JobError> {
        Ok(self.vice.starts_with("recover") && !std::mem::take(&mut self.vice).is_empty())
    }

    /// Shows in the record what the kernel was told.
    fn extra_bytes(&self) -> Option<u64> {
        self.calls
    }
}

/// A fair coin that takes no notice of the seed.
struct DeafCoin(Option<Window>);

impl Kernel<f32> for DeafCoin {
    fn name(&self) -> &str {
        "deaf"
    }

    fn op(&self) -> Op {
        Op::Bernoulli
    }

    fn platform(&self) -> Platform {
        Platform::Cpu
    }

    fn prepare<'a>(&self, _: &'a Device, _: &'a Problem<f32>) -> Prepared<'a, f32> {
        Ok(Box::new(Self(None)))
    }
}

impl Job<f32> for DeafCoin {
    fn reset(&mut self, _: &[f32]) -> Result<(), JobError> {
        Ok(())
    }

    fn run(&mut self, _: u32) -> Result<Elapsed, JobError> {
        Ok(Elapsed::NONE)
    }

    fn read_back(&mut self) -> Result<Output<f32>, JobError> {
        let Window { first, count, .. } = self.0.unwrap();
        let flip = |index: u64| (xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes()) & 1) as f32;
        Ok(Output::Dense((first..).take(count).map(flip).collect()))
    }

    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        Some(self)
    }
}

impl SamplerJob for DeafCoin {
    fn largest_window(&self) -> usize {
        1000
    }

    fn seek(&mut self, window: Window) -> Result<(), JobError> {
        self.0 = Some(window);
        Ok(())
    }
}

fn a_sampler_that_ignores_its_seed_fails_only_the_tests_between_seeds() {
    let outcome =
        sandbox().run("replay bernoulli/deaf/f32/bernoulli:p=0.5@draws=50000 --backend cpu");
    outcome
        .exits(1)
        .says("other_seed_1 is 9.99")
        .says("also failed: other_seed_2, shared_blocks\n");
}

fn kill_this_process() -> ! {
    if cfg!(unix) {
        let _ = Command::new("kill").args(["-9", &std::process::id().to_string()]).status();
    }
    std::process::abort()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::of(std::env::current_exe().unwrap())
        .with_env(ACT_AS_HARNESS, "1")
        .with_env("RUST_BACKTRACE", "0");
    sandbox.write(
        "three.toml",
        "[[group]]\nmatrices = ['dense:rows={1,2,3},cols=9']\nvalues = ['uniform']\ntimed = true",
    );
    sandbox
}

/// Runs `kernel` on three matrices, and checks that only the middle case ends as `status`.
fn costs_one_case(kernel: &str, status: &str, message: &str, exit: i32) -> serde_json::Value {
    let (sandbox, timeout) = (sandbox(), if status == "timeout" { 2 } else { 60 });
    let outcome = sandbox
        .run(&format!("suite three.toml --backend cpu --filter spmv/{kernel}/*uniform* --timeout {timeout} --out run"))
        .exits(exit);
    let records = sandbox.records("run");
    let statuses: Vec<_> =
        records.iter().map(|record| record["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["pass", status, "pass"]);
    assert!(records[1]["message"].as_str().unwrap().contains(message), "{}", records[1]);
    assert_eq!(records[1].get("timing").is_some(), status == "pass", "only what passed is timed");
    if exit == 1 {
        outcome.says(&format!(
            "kernel-assay replay '{}' --backend cpu --seed 0",
            records[1]["id"].as_str().unwrap()
        ));
    }
    records[1].clone()
}

fn a_run_that_is_stopped_keeps_its_records_and_resumes(signal: &str) {
    if cfg!(windows) && signal != "-KILL" {
        return common::say_skipped("Windows cannot send Ctrl-C to one process");
    }
    let sandbox = sandbox();
    let command = "suite three.toml --backend cpu --filter spmv/hangs/*uniform* --out run";
    let mut run = sandbox.command(&command.split(' ').collect::<Vec<_>>());
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let journal = || std::fs::read_to_string(sandbox.path("run/journal.jsonl")).unwrap_or_default();
    while !journal().ends_with('\n') && run.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let first: serde_json::Value = serde_json::from_str(&journal()).unwrap();
    sandbox.run(&format!("{command} --resume")).exits(2).says("another run is writing");
    match signal {
        "-KILL" => run.kill().unwrap(),
        _ => _ = Command::new("kill").args([signal, &run.id().to_string()]).status().unwrap(),
    }
    assert!(!run.wait().unwrap().success());
    if signal == "-KILL" {
        sandbox.write("run/journal.jsonl", journal() + "{\"id\":\"half writ");
    }
    assert_eq!(sandbox.results("run")["complete"], false);
    for (name, mark) in
        [("junit.xml", "<error"), ("summary.md", "Incomplete"), ("index.html", "<h1>Incomplete")]
    {
        assert!(sandbox.read(&format!("run/{name}")).contains(mark), "{name}");
    }
    sandbox.run("report run --out again").exits(1).says("1 of 3 cases have finished");

    sandbox.run(&format!("{command} --resume --seed 1")).exits(2).says("another --seed");
    sandbox.run(&format!("{command} --resume --timeout 1")).exits(1).says("2 passed, 1 failed");
    let results = sandbox.results("run");
    assert_eq!(
        (&results["complete"], &results["records"][0]["timing"]),
        (&true.into(), &first["timing"])
    );
    assert!(results["matrices"][first["matrix"].as_str().unwrap()].is_object());
}

fn a_kernel_that_always_hangs_is_given_up_on() {
    let sandbox = sandbox();
    sandbox.write("many.toml", "[[group]]\nmatrices = ['dense:rows=2,cols={1,2,3,4,5}']");
    sandbox
        .run("suite many.toml --backend cpu --filter spmv/hangs/* --timeout 3 --out run")
        .exits(1);
    let records = sandbox.records("run");
    let expected = ["no answer for 3 s", "given only 2 s", "given only 2 s", "not run", "not run"];
    assert_eq!((records.len(), &records[0]["status"]), (5, &"timeout".into()));
    for (record, start) in records.iter().zip(expected) {
        assert!(record["message"].as_str().unwrap().starts_with(start), "{record}");
    }
}

fn hangs_that_a_known_issue_lists_leave_no_case_unchecked() {
    let sandbox = sandbox();
    sandbox
        .write("many.toml", "[[group]]\nmatrices = ['dense:rows=2,cols={1,2,3}', 'identity:n=1']");
    let run =
        "suite many.toml --backend cpu --filter spmv/hangs/* --timeout 0.5 --out run --overwrite";
    sandbox.run(run).exits(1).says("1 of its cases were left unchecked");
    sandbox.write("known.toml", sandbox.run("known-issues run").stdout);
    sandbox
        .run(&format!("{run} --known-issues known.toml"))
        .exits(0)
        .says("1 passed, 0 failed, 3 known");
}

fn no_known_issue_excuses_a_crash_outside_the_kernel() {
    let sandbox = sandbox();
    sandbox.write("known.toml", "[[issue]]\ncase = '*'\nreason = 'any'");
    let run = "replay spmv/refuses/f32/identity:n=1 --backend cpu --known-issues known.toml";
    sandbox.with_env(CRASH_IN_HARNESS, "1").run(run).exits(1).says("outside the kernel");
}

fn a_suspended_run_records_no_time_out_and_a_resumed_one_retries_them() {
    if !cfg!(unix) {
        return common::say_skipped("only Unix suspends a process by a signal");
    }
    let (sandbox, command) =
        (sandbox(), "replay spmv/waits/f32/identity:n=2 --backend cpu --out run");
    sandbox.run(&format!("{command} --timeout 0.2")).exits(1).says("timeout");
    std::fs::remove_file(sandbox.path("waiting")).unwrap();
    let command = format!("{command} --timeout 3 --resume");
    let mut run = sandbox.command(&command.split(' ').collect::<Vec<_>>());
    let mut run = run.stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path("waiting").exists() {
        assert!(run.try_wait().unwrap().is_none(), "the case was not run again");
        std::thread::sleep(Duration::from_millis(10));
    }
    let pid = run.id().to_string();
    for (signal, wait_ms) in [("-STOP", 3500), ("-CONT", 200)] {
        Command::new("kill").args([signal, &pid]).status().unwrap();
        std::thread::sleep(Duration::from_millis(wait_ms));
    }
    sandbox.write("go", "");
    assert!(run.wait().unwrap().success());
}

fn a_case_that_times_out_beside_other_workers_is_tried_alone() {
    if std::thread::available_parallelism().map_or(1, usize::from) < 2 {
        return common::say_skipped("there is only one core");
    }
    let sandbox = sandbox();
    sandbox.write("k.toml", include_str!("../examples/wgsl/kernels.toml"));
    sandbox.write("spmv.wgsl", include_str!("../examples/wgsl/spmv.wgsl"));
    sandbox.write("checks.toml", "[[group]]\nmatrices = 'dense:rows={1,2,3},cols=9'");
    let filters = "--filter spmv/hangs_once/* --filter spmv/my_spmv/*";
    let flags = "--kernels k.toml --with-builtin --backend cpu,sanitizer --timeout 3 --out run";
    sandbox.run(&format!("suite checks.toml {filters} {flags}")).exits(0).says("6 passed");
    assert!(sandbox.path("tried").exists());
    let rows = |record: &serde_json::Value| record["input"].as_str().unwrap().as_bytes()[11] - b'0';
    assert_eq!(Vec::from_iter(sandbox.records("run").iter().map(rows)), [1, 1, 2, 2, 3, 3]);
}

fn a_panic_is_shrunk_too() {
    let outcome = sandbox().run("replay spmv/panics/f32/dense:rows=2,cols=50 --backend cpu");
    outcome.exits(1).says("Shrunk to 2 x 0 with 0 entries, from 100");
}

fn the_test_runner_names_each_case_and_fails_the_wrong_ones() {
    let sandbox = sandbox().with_env(ACT_AS_HARNESS, "tests");
    sandbox
        .run("--list")
        .exits(0)
        .says("cpu::spmv/stale/f32/dense:rows=2,cols=9@values=exact,alpha=1,beta=0: test");
    sandbox.run("spmv/unwritten/").exits(101).says("5 passed; 2 failed").says("Shrunk to 2 x 0");
    sandbox.run("spmv/refuses/").exits(0).says("5 passed; 0 failed; 2 ignored");
}

fn main() -> ExitCode {
    if let Some(role) = std::env::var_os(ACT_AS_HARNESS) {
        let registry =
            KERNELS.into_iter().map(Misbehaving).fold(Registry::default(), Registry::with_f32);
        if role == "tests" {
            return kernel_assay::test_main(&registry, &["three.toml", "--backend", "cpu"]);
        }
        return kernel_assay::main(&registry.with_f32(DeafCoin(None)));
    }
    let tests: [(&str, fn()); 23] = [
        ("a_hung_worker_costs_one_case", || {
            _ = costs_one_case("hangs", "timeout", "no answer for 2 s", 1)
        }),
        ("a_killed_worker_costs_one_case", || {
            _ = costs_one_case("killed", "crash", "the worker died", 1)
        }),
        ("a_panic_costs_one_case", || {
            _ = costs_one_case("panics", "crash", "index out of range", 1)
        }),
        ("a_lost_device_costs_one_case", || {
            _ = costs_one_case("loses_device", "crash", "device lost", 1)
        }),
        ("a_kernel_may_print", || _ = costs_one_case("chatters", "pass", "", 0)),
        ("an_unwritten_output_fails", || _ = costs_one_case("unwritten", "fail", "y[1]", 1)),
        ("a_kernel_that_works_only_once_fails", || {
            _ = costs_one_case("stale", "fail", "only on run 2", 1)
        }),
        ("a_stray_write_fails_a_right_result", || {
            _ = costs_one_case("strays", "fail", "past the end", 1)
        }),
        ("a_case_outside_the_domain_is_skipped", || {
            _ = costs_one_case("refuses", "skip", "one row", 0)
        }),
        ("only_a_peer_may_leave_out_an_algorithm_that_is_wrong", || {
            costs_one_case("recovers", "fail", "y[1]", 1);
            let sandbox = sandbox();
            let run = "suite three.toml --backend cpu --filter */recovering_peer/* --filter */chatters/* --out run";
            sandbox.run(run).exits(0).says("a peer's fastest algorithm was wrong");
            let records = sandbox.records("run");
            assert!(
                records
                    .iter()
                    .all(|record| record["status"] == "pass" && record["reproducible"] == true)
            );
            assert!(sandbox.read("run/accuracy.csv").contains("was left out as wrong: "));
        }),
        ("kernels_are_told_the_calls_and_repeats_do_not_overflow", || {
            let sandbox = sandbox();
            let run = "matrix dense:rows=3,cols=9 --beta 16 --calls 7 --backend cpu --filter */waits/* --out run";
            sandbox.run(run).exits(0);
            let told = |record: &serde_json::Value| record["timing"]["extra_bytes"].as_u64();
            assert_eq!(Vec::from_iter(sandbox.records("run").iter().filter_map(told)), [7]);
        }),
        ("a_peers_failure_changes_no_exit_code", || {
            _ = costs_one_case("bad_peer", "fail", "y[1]", 0)
        }),
        ("a_result_that_varies_is_marked", || {
            assert_eq!(costs_one_case("jitters", "pass", "", 0)["reproducible"], false)
        }),
        (
            "a_sampler_that_ignores_its_seed_fails",
            a_sampler_that_ignores_its_seed_fails_only_the_tests_between_seeds,
        ),
        ("a_killed_run_resumes", || a_run_that_is_stopped_keeps_its_records_and_resumes("-KILL")),
        ("an_interrupted_run_resumes", || {
            a_run_that_is_stopped_keeps_its_records_and_resumes("-INT")
        }),
        ("a_kernel_that_always_hangs_is_given_up_on", a_kernel_that_always_hangs_is_given_up_on),
        (
            "listed_hangs_leave_no_case_unchecked",
            hangs_that_a_known_issue_lists_leave_no_case_unchecked,
        ),
        ("the_harnesss_crash_is_never_excused", no_known_issue_excuses_a_crash_outside_the_kernel),
        (
            "suspension_is_no_time_out",
            a_suspended_run_records_no_time_out_and_a_resumed_one_retries_them,
        ),
        (
            "a_time_out_beside_other_workers_is_retried",
            a_case_that_times_out_beside_other_workers_is_tried_alone,
        ),
        ("a_panic_is_shrunk_too", a_panic_is_shrunk_too),
        (
            "the_test_runner_names_each_case",
            the_test_runner_names_each_case_and_fails_the_wrong_ones,
        ),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.map(trial).into()).exit_code()
}
