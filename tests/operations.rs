//! Operations that are data, from a manifest to a report.

mod common;

use std::collections::BTreeSet;

use common::{Sandbox, say_skipped};
use serde_json::{Value, json};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/arrays");

const MANIFEST: &str = "[[op]]
name = 'thirds'
sizes = { count = [1, 5, 70] }
inputs = { x = ['count'] }
outputs = { y = ['count'] }
values = ['exact', 'uniform']
reference = 'reference.wgsl'

[[kernel]]
name = 'mine'
op = 'thirds'

[[kernel.pass]]
shader = 'kernel.wgsl'
threads = 'count'
bind = { x = 'x', y = 'y', count = 'count' }
";

const REFERENCE: &str = "override count: u32;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1) fn main() {
    for (var at = 0u; at < count; at++) {
        y[at] = x[at] / 3.0;
    }
}";

const KERNEL: &str = "@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> count: u32;
@compute @workgroup_size(24) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = id.x;
    if at < count { y[at] = x[at] * (1.0 / 3.0); }
}";

const RUN: &str = "suite arrays --kernels k.toml --backend sanitizer --overwrite --out run";

/// Each edit is made in whichever of the three files have its text.
fn project(edits: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let files = [("k.toml", MANIFEST), ("reference.wgsl", REFERENCE), ("kernel.wgsl", KERNEL)];
    assert!(edits.iter().all(|(old, _)| files.iter().any(|(_, text)| text.contains(old))));
    for (name, text) in files {
        let edited = edits.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
        sandbox.write(name, edited);
    }
    sandbox
}

fn doubles(sandbox: &Sandbox, name: &str) -> Vec<f64> {
    let bytes = std::fs::read(sandbox.path(name)).unwrap();
    let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    bytes[start..].as_chunks().0.iter().map(|it| f64::from_le_bytes(*it)).collect()
}

fn total(records: &[Value], field: &str) -> u64 {
    records.iter().filter_map(|record| record["accuracy"][field].as_u64()).sum()
}

#[test]
fn the_inputs_that_broke_published_kernels_are_cases_with_the_right_answers() {
    let sandbox = Sandbox::new();
    let listed = sandbox.run(&format!("suite quick --list --kernels {EXAMPLES}/plain.toml")).stdout;
    let answers: [(&str, &str, &[f64]); 4] = [
        ("softmax", "rows=1,cols=2@values=uniform,x.values=1000", &[0.5, 0.5]),
        ("softmax", "rows=1,cols=2@values=uniform,x.values=-1000", &[0.5, 0.5]),
        (
            "layer_norm",
            "rows=1,cols=3,epsilon=0@values=uniform,x.values=10000_10001_10002",
            &[-1.2247, 0.0, 1.2247],
        ),
        (
            "sort",
            "count=5@values=uniform,x.values=4294967295_0_4294967295_7_2147483648",
            &[0.0, 7.0, 2147483648.0, 4294967295.0, 4294967295.0],
        ),
    ];
    for (op, input, answer) in answers {
        let id = format!("{op}/plain/{}/{input}", if op == "sort" { "u32" } else { "f32" });
        assert!(listed.lines().any(|line| line == id), "{id}");
        sandbox.run(&format!("export {id} --out case --overwrite")).exits(0);
        let expected = doubles(&sandbox, "case/expected.npy");
        assert_eq!(expected.len(), answer.len());
        assert!(expected.iter().zip(answer).all(|(a, b)| (a - b).abs() < 1e-4), "{expected:?}");
        assert!(doubles(&sandbox, "case/bound.npy").iter().all(|bound| *bound < 0.07));
    }

    let id = "softmax/plain/f32/rows=1,cols=100000@values=uniform";
    assert!(listed.contains(id));
    sandbox.run(&format!("export {id} --out case --overwrite")).exits(0);
    let [expected, bound] =
        ["expected", "bound"].map(|it| doubles(&sandbox, &format!("case/{it}.npy")));
    assert!(expected.iter().zip(bound).all(|(value, bound)| *value < 1e-4 && bound < 0.02 * value));
}

#[test]
fn a_right_kernel_passes_around_its_own_tiles_and_its_run_opens_without_its_manifest() {
    let sandbox = project(&[]);
    sandbox.run(RUN).exits(0).says(" 0 failed");
    let records = sandbox.records("run");
    let sizes: BTreeSet<&str> =
        records.iter().filter_map(|it| it["input"].as_str()?.split(['=', '@']).nth(1)).collect();
    assert_eq!(sizes, ["1", "5", "70", "23", "24", "25", "49"].into());
    assert_eq!(total(&records, "unchecked"), 0);
    std::fs::remove_file(sandbox.path("k.toml")).unwrap();
    sandbox.run("report run --out again").exits(0);
    assert_eq!(sandbox.records("again").len(), records.len());
    sandbox.run("compare run again").exits(0).says("No regression");
}

#[test]
fn a_failure_is_shrunk_to_its_least_size_and_replays() {
    let sandbox = project(&[("x[at] * (", "x[at % 30] * (")]);
    let failed = sandbox.run(RUN).exits(1).says("Shrunk to count=31").says("y[30]");
    let mut replay = failed.stdout.lines().filter_map(|it| it.trim().strip_prefix("kernel-assay "));
    sandbox.run(&replay.next_back().unwrap().replace('\'', "")).exits(1).says("y[30]");

    sandbox.write("known.toml", sandbox.run("known-issues run").exits(0).stdout);
    sandbox.run(&format!("{RUN} --known-issues known.toml")).exits(0).says(" known");
}

#[test]
fn a_factor_widens_the_bound_and_every_report_shows_it() {
    let rough = ("(1.0 / 3.0)", "0.333334");
    project(&[rough]).run(RUN).exits(1).says("wrong values");
    let sandbox = project(&[rough, ("op = 'thirds'", "op = 'thirds'\nbound_factor = 12")]);
    sandbox.run(RUN).exits(0).says("a bound factor of 12");
    for report in ["summary.md", "index.html", "junit.xml"] {
        assert!(sandbox.read(&format!("run/{report}")).contains("bound factor of 12"), "{report}");
    }
    assert!(sandbox.read("run/accuracy.csv").contains(",12.0,"));
    assert!(sandbox.records("run").iter().all(|it| it["tolerance"] == json!({ "factor": 12.0 })));
}

#[test]
fn a_bound_that_passes_a_wrong_answer_checks_nothing() {
    let huge_factor = [("op = 'thirds'", "op = 'thirds'\nbound_factor = 1e9")];
    let nearly = |formula| [("x[at] / 3.0", formula), ("x[at] * (1.0 / 3.0)", formula)];
    for (edits, wrong) in [
        (&huge_factor[..], "zeros"),
        (&nearly("x[at] / 1.0000001"), "a copy of `x`"),
        (&nearly("(x[at] / 3.0 + 9e7) / 7.0"), "the result shifted by one"),
    ] {
        let sandbox = project(edits);
        sandbox.run(&format!("{RUN} --filter *count=70*")).exits(1).says(wrong);
        let records = sandbox.records("run");
        assert!(records.iter().all(|record| record["status"] == "skip"), "{wrong}");
        assert_eq!(total(&records, "unchecked"), total(&records, "elements"));
    }
}

#[test]
fn an_element_at_a_threshold_is_counted_and_may_go_either_way_but_must_be_written() {
    let step = ("x[at] / 3.0", "select(0.0, x[at], x[at] / 3.0 > 1.0)");
    let replay = "replay thirds/mine/f32/count=4@x.values=2_3_4_9 --kernels k.toml --backend sanitizer --out run";
    for comparison in [">", ">="] {
        let body = format!("select(0.0, x[at], x[at] {comparison} 3.0)");
        let sandbox = project(&[step, ("x[at] * (1.0 / 3.0)", &body)]);
        sandbox.run(replay).exits(0);
        assert_eq!(total(&sandbox.records("run"), "unchecked"), 1);
        let doubt =
            "reference.wgsl:6: a value may overflow, or is within rounding of a threshold. So 25%";
        assert!(sandbox.read("run/summary.md").contains(doubt));
    }
    let body = ("x[at] * (1.0 / 3.0)", "select(0.0, x[at], x[at] > 3.0)");
    let sandbox = project(&[step, body, ("if at < count", "if at < count && at != 1")]);
    sandbox.run(replay).exits(1).says("y[1] still holds the output's poison");
}

#[test]
fn a_mistake_in_an_operation_or_its_reference_has_its_place_and_blames_no_kernel() {
    for (old, new, message) in [
        ("name = 'thirds'", "name = 'softmax'", "k.toml:2: `softmax` is built in"),
        ("[1, 5, 70]", "[1, -5]", "k.toml:3: a size is a whole number"),
        ("[1, 5, 70]", "[]", "k.toml:3: `count` needs 1 to 64 values"),
        ("x = ['count']", "x = ['cuont']", "k.toml:4: unknown size `cuont`; did you mean `count`?"),
        ("outputs = { y", "outputs = { x", "k.toml:5: this operation already has a `x`"),
        ("'exact', ", "'exakt', ", "k.toml:6: unknown value mode `exakt`"),
        ("values =", "value =", "k.toml:6: "),
        ("'reference.wgsl'", "'gone.wgsl'", "k.toml:7: "),
        (
            "'reference.wgsl'",
            "{ command = ['a'] }",
            "k.toml:7: a program's result has no derived bound",
        ),
        (
            "override count: u32;",
            "override count: u32; override n: u32;",
            "reference.wgsl:1: unknown size",
        ),
        ("x[at] / 3.0", "x[at] / 3u", "reference.wgsl:6: "),
        (
            "x[at] / 3.0",
            "x[at + 1]",
            "reference.wgsl:6: the reference of thirds reads `x` at index 1",
        ),
        ("at++", "at *= 1", "reference.wgsl:5: the reference of thirds does not end"),
        (
            "var at = 0u",
            "var at = 1u",
            "reference.wgsl:3: the reference of thirds leaves `y[0]` unwritten",
        ),
    ] {
        let sandbox = project(&[(old, new)]);
        let refused = sandbox.run(RUN).exits(2).says(message);
        assert!(!refused.stdout.contains("FAIL"));
    }
}

#[test]
fn a_large_case_is_checked_on_a_stated_sample_or_not_at_all() {
    let costly = ("values =", "flops = '2^20 * count'\nvalues =");
    let replay = "replay thirds/mine/f32/count=1000 --kernels k.toml --backend sanitizer --out run";
    let sandbox = project(&[costly]);
    sandbox.run(replay).exits(0).says("62 elements");
    assert!(sandbox.read("run/summary.md").contains("on a sample, 62 of its 1000 elements"));
    let last_is_wrong = ("x[at] * (", "x[at % 999] * (");
    project(&[costly, last_is_wrong]).run(&format!("{replay} --shrink 0")).exits(1).says("y[999]");

    let of_first = [costly, ("x[at] / 3.0", "x[at / 2]"), ("x[at] * (1.0 / 3.0)", "x[at / 2]")];
    project(&of_first).run(replay).says("no sample of it can be computed alone");
}

#[test]
fn no_sample_is_taken_where_the_result_hangs_on_two_positions_together() {
    let edits = [
        ("count = [1, 5, 70] }", "count = [5], cols = [5] }\nflops = '2^12 * count * cols'"),
        ("['count']", "['count', 'cols']"),
        ("'count' }", "'count * cols' }"),
        ("threads = 'count'", "threads = 'count * cols'"),
        ("override count: u32;", "override count: u32; override cols: u32;"),
        ("at < count; at++", "at < count * cols; at++"),
        ("x[at] / 3.0", "select(x[at], 0.0, at / cols > at % cols + 256)"),
        ("x[at] * (1.0 / 3.0)", "select(x[at], 0.0, at / 300 > at % 300 + 256)"),
    ];
    let replay = "replay thirds/mine/f32/count=400,cols=300 --kernels k.toml --backend sanitizer";
    project(&edits).run(replay).says("0 failed").says("no sample of it");
}

#[test]
fn a_case_whose_arrays_cannot_be_made_is_skipped_with_its_line() {
    let range = ("x = ['count']", "x = { shape = ['count'], range = [1, 'count - 1'] }");
    project(&[range]).run(RUN).exits(0).says("k.toml:4: `x` cannot be made: its range is empty");
    let domain = ("values =", "domain = 'count > 99'\nvalues =");
    project(&[domain]).run(RUN).exits(2).says("k.toml:8: the `domain` of thirds rules out all");
}

#[test]
fn a_kernel_with_a_domain_still_gets_the_values_that_break_kernels() {
    let sandbox = Sandbox::new();
    let manifest = sandbox.run(&format!("init {EXAMPLES}/softmax.wgsl --op softmax")).stdout;
    let domain = "[[kernel]]\ndomain = 'rows == 1 && cols % 4 == 0'";
    sandbox.write("k.toml", manifest.replace("[[kernel]]", domain));
    let listed = sandbox.run("suite arrays --list --kernels k.toml").exits(0);
    listed
        .says("rows=1,cols=4@values=uniform,x.values=-1000")
        .says("rows=1,cols=2052@values=spikes");
}

#[test]
fn replay_runs_the_kernel_of_the_type_that_it_names() {
    let kernels = format!("--kernels {EXAMPLES}/plain.toml --kernels {EXAMPLES}/other_types.toml");
    let listed = Sandbox::new().run(&format!("replay scan/plain/f32/count=3 --list {kernels}"));
    assert_eq!(listed.stdout.trim(), "scan/plain/f32/count=3@values=uniform");
}

#[test]
fn a_reference_may_say_f16_and_have_outputs_of_several_types() {
    let edits = [
        ("outputs = { y = ['count'] }", "outputs = { y = ['count'], signs = [1] }"),
        ("array<f32>", "array<f16>"),
        (
            "@group(0) @binding(0)",
            "@group(1) @binding(0) var<storage, read_write> signs: array<atomic<i32>>;\n@group(0) @binding(0)",
        ),
        ("y[at] =", "atomicAdd(&signs[0], i32(sign(x[at])) - 2); y[at] ="),
        ("op = 'thirds'", "op = 'thirds'\nsums_in = 'f16'\nzeroed = 'signs'"),
        ("y = 'y',", "y = 'y', signs = 'signs',"),
    ];
    for (zeroing, code) in [("zeroed = 'signs'", 0), ("", 1)] {
        let sandbox = project(&edits);
        for name in ["reference.wgsl", "kernel.wgsl"] {
            sandbox.write(name, format!("enable f16;\n{}", sandbox.read(name)));
        }
        sandbox.write("k.toml", sandbox.read("k.toml").replace("zeroed = 'signs'", zeroing));
        let outcome = sandbox.run(RUN).exits(code);
        assert_eq!(outcome.stdout.contains("signs[0]"), code == 1);
    }
}

#[test]
fn a_program_runs_only_when_allowed_and_its_tolerance_is_called_given() {
    if cfg!(windows) {
        return say_skipped("its programs are shell scripts");
    }
    let with_script = |script: &str| {
        let command = "reference = { command = ['/bin/sh', 'copy.sh', '$HOME; *'] }\ntolerance = { rtol = 1e-6 }";
        let sandbox = project(&[("reference = 'reference.wgsl'", command), (" * (1.0 / 3.0)", "")]);
        sandbox.write("copy.sh", format!("echo \"$1\" >started\n{script}"));
        sandbox.with_env("PATH", "/bin:/usr/bin")
    };
    let allowed = format!("{RUN} --allow-commands --timeout 2");
    let sandbox = with_script(r#"cp "$2/x.npy" "$2/y.npy""#);
    sandbox.run(RUN).exits(2).says("k.toml:7: ").says("--allow-commands");
    assert!(!sandbox.path("started").exists());
    sandbox.run(&allowed).exits(0).says("given and not derived");
    assert_eq!(sandbox.read("started"), "$HOME; *\n");
    sandbox.write("kernel.wgsl", KERNEL);
    sandbox.run(&allowed).exits(1).says("wrong values").says("--allow-commands");

    for (script, message) in [
        ("echo oops >&2; exit 3", "oops"),
        ("", "wrote no y.npy"),
        (r#"echo 1 >"$2/y.npy""#, "is not in NumPy's format"),
        ("exec sleep 60", "did not end within the --timeout of 2 s"),
    ] {
        with_script(script).run(&allowed).exits(2).says("k.toml:7: ").says(message);
    }
}
