//! `--backend browser`, `check`, and portability notices, from the command line.

mod common;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use common::{Sandbox, say_skipped};
use serde_json::Value;

const MANIFEST: &str = include_str!("../examples/wgsl/kernels.toml");
const SPMV: &str = include_str!("../examples/wgsl/spmv.wgsl");
const RUN: &str = "suite suite.toml --kernels kernels.toml --shrink 0 --overwrite --out run";

/// The example, with `statement` on the line that `line` gives.
fn project(statement: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.toml", MANIFEST);
    let (head, tail) = SPMV.split_once("    var sum").unwrap();
    sandbox.write("spmv.wgsl", format!("\u{feff}/* é😀 */{head}{statement}\r\n    var sum{tail}"));
    sandbox.write(
        "suite.toml",
        "[[group]]\nops = \"spmv\"\nvalues = \"exact\"\nmatrices = \"identity:n={7,8,9}\"",
    );
    sandbox
}

fn line() -> usize {
    SPMV.split_once("    var sum").unwrap().0.lines().count() + 1
}

/// Its browser's files go to the folder `tmp`.
fn with_a_browser(sandbox: Sandbox) -> Option<Sandbox> {
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let (folder, path) = (sandbox.path("tmp"), std::env::var_os("PATH").unwrap());
    let sandbox = sandbox.with_env("PATH", path).with_env("TMPDIR", folder);
    sandbox.write("empty.wgsl", "");
    if sandbox.run("check empty.wgsl --require browser").code == 3 {
        assert!(std::env::var_os("ASSAY_TESTS_NEED_ADAPTER").is_none(), "there is no browser");
        say_skipped("there is no browser");
        return None;
    }
    Some(sandbox)
}

/// The browser's profile, and on Linux its processes, which have that path among their arguments.
fn remains(sandbox: &Sandbox) -> Vec<String> {
    let folder = sandbox.path("tmp").display().to_string();
    let entries =
        |path: &str| std::fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
    let is_its = |process: &std::path::PathBuf| {
        std::fs::read(process.join("cmdline"))
            .is_ok_and(|line| String::from_utf8_lossy(&line).contains(&folder))
    };
    entries(&folder)
        .chain(entries("/proc").filter(is_its))
        .map(|it| it.display().to_string())
        .collect()
}

fn until(what: &str, is_done: impl Fn() -> bool) {
    let waited = (0..1200).any(|_| {
        is_done() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    });
    assert!(waited, "{what} never happened");
}

fn statuses(sandbox: &Sandbox) -> String {
    sandbox
        .records("run")
        .iter()
        .map(|it| it["status"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

const HANG_AT_8: &str = "while arrayLength(&y) == 8 && x[0] != 0.5 { y[0] += 1.0; }";

#[test]
fn a_hung_shader_costs_one_case_and_nothing_outlives_the_run() {
    let Some(sandbox) = with_a_browser(project(HANG_AT_8)) else { return };
    sandbox.run(&format!("{RUN} --backend browser --timeout 5")).exits(1);
    assert_eq!(statuses(&sandbox), "pass timeout pass");
    assert_eq!(remains(&sandbox), [""; 0]);
    let driver = sandbox.results("run")["adapters"][0]["driver"].as_str().unwrap().to_owned();
    assert!(driver.contains(|c: char| c.is_ascii_digit()), "{driver}");
}

fn start_and_wait_for_a_record(sandbox: &Sandbox) -> Child {
    let line = format!("{RUN} --backend browser");
    let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
    let run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let journal = sandbox.path("run/journal.jsonl");
    until("a record", || {
        std::fs::read_to_string(&journal).is_ok_and(|it| it.contains("identity:n=7"))
    });
    run
}

#[test]
fn a_run_that_is_killed_leaves_no_browser() {
    let Some(sandbox) = with_a_browser(project(HANG_AT_8)) else { return };
    let mut run = start_and_wait_for_a_record(&sandbox);
    assert!(!remains(&sandbox).is_empty());
    run.kill().unwrap();
    run.wait().unwrap();
    until("the clearing up", || remains(&sandbox).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_browser_that_crashes_costs_one_case() {
    let Some(sandbox) = with_a_browser(project(HANG_AT_8)) else { return };
    let mut run = start_and_wait_for_a_record(&sandbox);
    for process in remains(&sandbox).iter().filter_map(|path| path.strip_prefix("/proc/")) {
        let _ = nix::sys::signal::kill(
            nix::unistd::Pid::from_raw(process.parse().unwrap()),
            nix::sys::signal::SIGKILL,
        );
    }
    assert_eq!(run.wait().unwrap().code(), Some(1));
    assert_eq!(statuses(&sandbox), "pass crash pass");
}

#[test]
fn what_only_the_browser_rejects_is_reported_at_its_line_everywhere() {
    let Some(sandbox) = with_a_browser(project("_ = id.x * 3u ^ id.x;")) else { return };
    let place = format!("spmv.wgsl:{}", line());
    sandbox
        .run("check kernels.toml")
        .exits(1)
        .says(&format!("REJECTED: {place}"))
        .says("    _ = id.x * 3u ^ id.x;\n             ^");
    let tables = sandbox.run("check . --json").exits(1).json()["entry_points"].clone();
    let opinion = &tables[1]["compilers"][1];
    assert_eq!((&opinion["verdict"], &opinion["line"]), (&"rejected".into(), &line().into()));

    let on_the_sanitizer = format!("{RUN} --backend sanitizer");
    sandbox
        .run(&on_the_sanitizer)
        .exits(0)
        .says("NOTICE")
        .says(&place)
        .says("asked only to compile");
    assert_eq!(sandbox.records("run")[0]["hazards"][0]["kind"], "portability");
    sandbox.run(&format!("{on_the_sanitizer} --strict")).exits(1);
    sandbox.write("known.toml", "[[issue]]\nhazard = \"portability\"\nreason = \"r\"");
    sandbox.run(&format!("{on_the_sanitizer} --strict --known-issues known.toml")).exits(0);
    sandbox.run(&format!("{RUN} --backend browser")).exits(1).says(&format!("rejects {place}"));
}

#[test]
fn a_subgroup_shader_runs_everywhere_with_or_without_its_directive() {
    for directive in ["", "enable subgroups;"] {
        let Some(sandbox) = with_a_browser(project("")) else { return };
        let source =
            SPMV.replacen("@compute", "fn one() -> f32 { return subgroupMax(1.0); } @compute", 1);
        sandbox.write("spmv.wgsl", format!("{directive}{source}"));
        let outcome = sandbox.run(&format!("{RUN} --strict --require browser,sanitizer")).exits(0);
        assert_eq!(
            outcome.stdout.contains("A browser needs `enable subgroups;`"),
            directive.is_empty()
        );
    }
}

#[test]
fn with_no_browser_the_message_says_what_to_install() {
    let sandbox = project("");
    sandbox.run(&format!("{RUN} --require browser")).exits(3).says("install chromium");
    sandbox
        .run(&format!("{RUN} --require browser --browser ./none"))
        .exits(3)
        .says("`./none` is not a program");
    sandbox.run("check spmv.wgsl --require browser").exits(3);
    sandbox.run("check spmv.wgsl").exits(0).says("Not asked: browser").says("Not asked: DXC");
    sandbox
        .run(&format!("{RUN} --backend sanitizer"))
        .exits(0)
        .says("Not checked: no browser, no real GPU, no Metal or DX12.");
}

#[test]
fn manual_prints_an_address_on_loopback() {
    let sandbox = project("");
    let mut run = sandbox
        .command(&["check", "spmv.wgsl", "--browser", "manual"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let address = BufReader::new(run.stderr.take().unwrap()).lines().nth(1).unwrap().unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    let (port, token) =
        address.trim().strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
    assert!(port.parse::<u16>().is_ok() && token.len() == 32, "{address}");
}

#[test]
fn check_tells_a_rejected_shader_from_bad_input() {
    let sandbox = project("let a = nothing;");
    for path in ["spmv.wgsl", "kernels.toml"] {
        sandbox
            .run(&format!("check {path}"))
            .exits(1)
            .says(&format!("REJECTED: spmv.wgsl:{}", line()));
    }
    sandbox.write("spmv.wgsl", SPMV.replace("@workgroup_size(", "@workgroup_size(8, "));
    sandbox.run("check spmv.wgsl").exits(0).says("max_compute_invocations_per_workgroup of");
    sandbox.write("kernels.toml", MANIFEST.replace("a.row_ptr", "a.rowptr"));
    sandbox.run("check kernels.toml").exits(2).says("a.rowptr");
    sandbox.write("other/notes.txt", "");
    sandbox.run("check other").exits(2).says("no .wgsl file");
    sandbox.run("check none.wgsl").exits(2).says("none.wgsl");
}

#[test]
#[cfg(unix)]
fn dxc_is_asked_if_it_is_on_the_path() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = project("");
    sandbox.write("bin/dxc", "#!/bin/sh\n[ -s shader.hlsl ] && echo \"shader.hlsl:9:1: error: a stand-in was given $1 $2 $3 $4\" >&2\nexit 1");
    std::fs::set_permissions(sandbox.path("bin/dxc"), PermissionsExt::from_mode(0o755)).unwrap();
    let folder = sandbox.path("bin");
    sandbox
        .with_env("PATH", folder)
        .run("check spmv.wgsl --require dxc")
        .exits(1)
        .says("DXC: a stand-in was given -T cs_6_6 -E ");
}

#[test]
fn each_shared_kernel_that_chrome_refuses_is_rejected_at_its_line() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/hazards");
    if !folder.is_dir() {
        return say_skipped("there is no ../shared/hazards");
    }
    let Some(sandbox) = with_a_browser(Sandbox::new()) else { return };
    for name in ["tint_barrier", "tint_parens"] {
        let manifest = folder.join(name).join("kernels.toml");
        let found =
            sandbox.run_with(&["check", "--json", manifest.to_str().unwrap()]).exits(1).json();
        let [bug, fixed]: [&Value; 2] = [0, 1].map(|at| &found["entry_points"][at]["compilers"][1]);
        assert!(bug["excerpt"].as_str().unwrap().contains("// here"), "{bug}");
        assert_eq!(fixed["verdict"], "ok");
    }
}
