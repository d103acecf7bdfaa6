//! `--backend sanitizer`, from the command line.

use std::path::Path;

use serde_json::Value;

use crate::common::{Sandbox, say_skipped};

const MANIFEST: &str = r#"
[[kernel]]
name = "mine"
op = "spmv"

[[kernel.pass]]
shader = ["shared parts.wgsl", "spmv.wgsl"]
workgroups = "a.rows"
bind = { row_ptr = "a.row_ptr", col_idx = "a.col_idx", values = "a.values", x = "x", y = "y" }
"#;

const PARTS: &str = "\u{feff}@group(0) @binding(0) var<storage> row_ptr: array<u32>;\r
@group(0) @binding(1) var<storage> col_idx: array<u32>;\r
@group(0) @binding(2) var<storage> values: array<f32>;\r
@group(0) @binding(3) var<storage> x: array<f32>;\r
@group(0) @binding(4) var<storage, read_write> y: array<f32>;\r
var<workgroup> sums: array<f32, 2>;\r
fn total() -> f32 { return sums[0] + sums[1]; } // <b>\r
";

const SPMV: &str = "@compute @workgroup_size(2)
fn main(@builtin(workgroup_id) row: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    sums[lane] = 0.0;
    for (var at = row_ptr[row.x] + lane; at < row_ptr[row.x + 1]; at += 2) {
        sums[lane] += values[at] * x[col_idx[at]];
    }
    workgroupBarrier();
    if lane == 0 { y[row.x] = total(); }
    if row.x == 5000 {
        y[0] = -1.0;
    }
}";

const RUN: &str =
    "suite suite.toml --kernels kernels.toml --backend sanitizer --overwrite --out run";

fn project(edit: (&str, &str)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.toml", MANIFEST);
    sandbox.write("shared parts.wgsl", PARTS);
    sandbox.write("spmv.wgsl", SPMV.replace(edit.0, edit.1));
    let matrices = r#"["banded:n={40,9},half_width=2", "identity:n=30000"]"#;
    sandbox.write(
        "suite.toml",
        format!("[[group]]\nops = [\"spmv\"]\nvalues = \"exact\"\nmatrices = {matrices}"),
    );
    sandbox
}

#[test]
fn a_race_is_one_finding_at_the_users_own_lines_in_every_report() {
    let sandbox = project(("workgroupBarrier();", ""));
    let outcome =
        sandbox.run(RUN).exits(1).says("FAIL spmv/mine: a race at shared parts.wgsl:7 in 2 cases");
    let outcome = outcome.says("spmv.wgsl:5\n").says("The sanitizer left 1 case to the drivers");
    assert_eq!(outcome.stdout.matches("FAIL").count(), 1, "{}", outcome.stdout);
    let replay =
        outcome.stdout.lines().find_map(|line| line.trim().strip_prefix("kernel-assay ")).unwrap();
    assert!(replay.contains("banded:n=9,"), "{replay}");
    sandbox
        .run(&replay.replace('\'', ""))
        .exits(1)
        .says("`sums[1]` is written on line 5 of spmv.wgsl by invocation 1");

    let hazard = &sandbox.records("run")[0]["hazards"][0];
    let fields = ["kind", "severity", "file", "line", "other_file", "other_line"]
        .map(|key| hazard[key].to_string());
    assert_eq!(fields.join(" "), r#""race" "failure" "shared parts.wgsl" 7 "spmv.wgsl" 5"#);
    for (file, text) in
        [("index.html", "&lt;b&gt;"), ("junit.xml", "&lt;b&gt;"), ("summary.md", "<b>")]
    {
        let report = sandbox.read(&format!("run/{file}"));
        assert!(
            report.contains(text)
                && report.contains("^^^^^^^")
                && report.contains("Put a workgroupBarrier"),
            "{file}"
        );
    }
    sandbox.run("report run --out again").exits(1).says("a race at shared parts.wgsl:7");
}

#[test]
fn lines_that_no_case_reaches_are_listed_after_a_merge_too() {
    let sandbox = project(("", ""));
    let outcome =
        sandbox.run(RUN).exits(0).says("Lines not reached").says("spmv.wgsl:10  y[0] = -1.0;");
    assert_eq!(outcome.stdout.matches(".wgsl:").count(), 1, "{}", outcome.stdout);
    for file in ["index.html", "summary.md"] {
        assert!(sandbox.read(&format!("run/{file}")).contains("spmv.wgsl:10"), "{file}");
    }
    // Only one shard has a case that reaches it.
    let sandbox = project((
        "row.x == 5000 {\n        y[0] = -1.0;",
        "row.x == 30 {\n sums[lane] = sums[lane];",
    ));
    for shard in 1..=3 {
        sandbox.run(&format!("{RUN}{shard} --shard {shard}/3")).exits(0);
    }
    let merged = sandbox.run("report run1 run2 run3 --out all").exits(0).says("left 1 case");
    assert!(!merged.stdout.contains("not reached"), "{}", merged.stdout);
}

#[test]
fn a_notice_fails_only_with_strict() {
    let sandbox = project(("sums[lane] = 0.0;", ""));
    sandbox
        .run(RUN)
        .exits(0)
        .says("NOTICE spmv/mine: a read of unwritten workgroup memory at spmv.wgsl:5");
    assert!(sandbox.read("run/junit.xml").contains("<system-out>uninitialized (notice)"));
    sandbox
        .run(&format!("{RUN} --strict"))
        .exits(1)
        .says("FAIL spmv/mine: a read of unwritten")
        .says("--strict");
    assert_eq!(sandbox.records("run")[0]["hazards"][0]["severity"], "notice");
}

#[test]
fn a_known_issue_excuses_only_the_hazards_that_it_names() {
    let sandbox = project(("workgroupBarrier();", ""));
    let with = |entry: &str| {
        sandbox.write("known.toml", format!("[[issue]]\nreason = \"r\"\n{entry}"));
        sandbox.run(&format!("{RUN} --known-issues known.toml"))
    };
    with("hazard = \"race\"").exits(0).says("2 known");
    with("hazard = \"racee\"").exits(2).says("race");
    with("hazard = [\"out_of_bounds\"]").exits(1);
    let written = sandbox.run("known-issues run").exits(0).says("hazard = [\"race\"]").stdout;
    sandbox.write("known.toml", written);
    sandbox.run(&format!("{RUN} --known-issues known.toml")).exits(0);

    sandbox.write("spmv.wgsl", SPMV.replace("workgroupBarrier();", "y[row.x + 1000] = 1.0;"));
    with("hazard = \"race\"").exits(1).says("out of bounds");
    // A notice does not explain a wrong result.
    sandbox.write("spmv.wgsl", SPMV.replace("sums[lane] = 0.0;", "sums[lane] += 1.0;"));
    with("hazard = \"uninitialized\"").exits(1).says("wrong values");
    // An entry for a driver's fault does not expect the sanitizer to have it too.
    sandbox.write("spmv.wgsl", SPMV);
    with("case = \"spmv/mine/*\"").exits(0);
    with("backend = \"sanitizer\"").exits(1).says("it passed, but");
}

#[test]
fn a_large_input_runs_if_the_sanitizer_is_named_and_has_no_other() {
    let sandbox = project(("row.x == 5000", "false"));
    let replay = "replay spmv/mine/f32/identity:n=30000 --kernels kernels.toml --backend sanitizer";
    sandbox.run(replay).exits(0).says("1 passed");
}

#[test]
fn a_machine_with_no_driver_still_finds_a_race() {
    let sandbox = project(("workgroupBarrier();", ""))
        .with_env("VK_DRIVER_FILES", "none")
        .with_env("VK_ICD_FILENAMES", "none")
        .with_env("__EGL_VENDOR_LIBRARY_FILENAMES", "none");
    sandbox.run("suite suite.toml --kernels kernels.toml --out run").exits(1).says("a race at");
}

/// Each folder has a kernel `bug`, whose faulty lines end in `// here`, and its twin `fixed`.
#[test]
fn each_shared_hazard_is_found_at_a_marked_line_and_its_twin_is_clean() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/hazards");
    if !folder.is_dir() {
        return say_skipped("there is no ../shared/hazards");
    }
    for (name, kind) in [
        ("oob_read_zero", "out_of_bounds"),
        ("oob_write_len", "out_of_bounds"),
        ("race_init", "race"),
        ("race_lockstep", "race"),
        ("race_tile", "race"),
        ("tint_barrier", "divergent_barrier"),
        ("uninit_shared", "uninitialized"),
        ("subgroup_64", ""),
    ] {
        let (sandbox, manifest) = (Sandbox::new(), folder.join(name).join("kernels.toml"));
        sandbox.write("suite.toml", "[[group]]\nops = [\"spmv\"]\nmatrices = [\"ramp:rows=90\"]");
        let flags = [
            "suite",
            "suite.toml",
            "--backend",
            "sanitizer",
            "--strict",
            "--shrink",
            "0",
            "--out",
            "run",
        ];
        sandbox
            .run_with(&[&flags[..], &["--kernels", manifest.to_str().unwrap()]].concat())
            .exits(1);
        let source = std::fs::read_to_string(folder.join(name).join("bug.wgsl")).unwrap();
        let is_marked = |line: &Value| {
            source.lines().nth(line.as_u64().unwrap() as usize - 1).unwrap().ends_with("// here")
        };
        for record in sandbox.records("run") {
            let hazards = record["hazards"].as_array().cloned().unwrap_or_default();
            if record["kernel"] == "fixed" {
                assert!(record["status"] == "pass" && hazards.is_empty(), "{name}: {record}");
            } else if kind.is_empty() {
                assert!(
                    record["message"].as_str().unwrap().starts_with("with subgroup size 64, "),
                    "{record}"
                );
            } else {
                let is_right = |it: &Value| {
                    it["kind"] == kind
                        && is_marked(&it["line"])
                        && it.get("other_line").is_none_or(is_marked)
                };
                assert!(hazards.iter().any(is_right), "{name}: {record}");
            }
        }
    }
}

#[test]
fn selftest_passes_with_only_the_faults_that_suit_its_backends() {
    let sandbox = Sandbox::new();
    let selftest = "selftest --op spmv --filter */dense:rows=1,* --filter */empty:* --backend";
    sandbox.run(&format!("{selftest} sanitizer")).exits(0).says("11 of 11").says("for a driver");
}

#[test]
fn a_case_that_runs_out_of_steps_spoils_no_later_one() {
    let endless =
        "if arrayLength(&y) == 40 { for (var k = 0u; k != 1u; k += 2u) {} } sums[lane] = 0.0;";
    let sandbox = project(("sums[lane] = 0.0;", endless));
    sandbox.run(RUN).exits(0).says("more steps than the sanitizer allows").says("1 passed");
}
