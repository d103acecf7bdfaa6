//! Shaders that are templates, strings or several files, and the kernels that lists of values make.

mod common;

use std::collections::BTreeSet;

use common::Sandbox;

const HOST: &str = r##"// The host.
const OTHER: &str = r#"not this"#;

fn spmv(t: &str) -> String {
    format!(r#"
#include "parts/bindings.wgsl"
var<immediate> rows: u32;
@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
    for (var row = id.x * {each}; row < min(rows, (id.x + 1) * {each}); row++) {{
        y[row] = dot_row(row);
    }}
}}"#)
}
"##;

const BINDINGS: &str = "\u{feff}#import dot\r
@group(0) @binding(0) var<storage> ptrs: array<u32>;\r
@group(0) @binding(1) var<storage> cols: array<u32>;\r
@group(0) @binding(2) var<storage> values: array<Scalar>;\r
@group(0) @binding(3) var<storage> x: array<Scalar>;\r
@group(0) @binding(4) var<storage, read_write> y: array<Scalar>;\r
";

const DOT: &str = "#define GROUP 1
fn dot_row(row: u32) -> Scalar {
    var sum = 0.0;
    for (var at = ptrs[row]; at < ptrs[row + 1]; at++) {
#if GROUP == 16
        sum += values[at] * x[cols[at] + 1];
#else
        sum += values[at] * x[cols[at]];
#endif
    }
    return sum;
}";

const MANIFEST: &str = r##"[[kernel]]
name = "mine"
op = "spmv"
domain = "each <= GROUP"

[[kernel.pass]]
shader = { file = "host.rs", from = 'format!(r#"', to = '"#' }
prelude = """
// For the host's types.
alias Scalar = f32;"""
defines = { GROUP = 8 }
replace = { "{{" = "{", "}}" = "}", "{each}" = "3u" }
threads = "div_ceil(a.rows, each)"
bind = { ptrs = "a.row_ptr", cols = "a.col_idx", values = "a.values", x = "x", y = "y", rows = "a.rows" }
"##;

const RUN: &str = "suite suite.toml --kernels kernels.toml --shrink 0 --overwrite --out run";
const SANITIZE: &str =
    "suite suite.toml --kernels kernels.toml --backend sanitizer --shrink 0 --overwrite --out run";

/// Each edit is made in whichever file has its text.
fn project(edits: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let suite = "[[group]]\nops = 'spmv'\nmatrices = 'banded:n=70,half_width=2'";
    let mut files = [
        ("host.rs", HOST),
        ("parts/bindings.wgsl", BINDINGS),
        ("parts/dot.wgsl", DOT),
        ("kernels.toml", MANIFEST),
        ("suite.toml", suite),
    ]
    .map(|(name, text)| (name, text.to_owned()));
    for (old, new) in edits {
        let (_, text) = files.iter_mut().find(|(_, text)| text.contains(old)).expect(old);
        *text = text.replace(old, new);
    }
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

#[test]
fn a_template_in_a_string_runs_with_its_includes_and_immediates() {
    let sandbox = project(&[]);
    sandbox.run(RUN).exits(0);
    assert!(sandbox.records("run").iter().all(|record| record["status"] == "pass"));
    sandbox.run("check kernels.toml").exits(0).says("host.rs: main").says("immediates");
    sandbox
        .run(&format!("{SANITIZE} --limits default"))
        .exits(1)
        .says("the device has no immediates");
}

#[test]
fn a_prelude_does_not_come_before_a_shaders_directives() {
    let directive =
        ("#import dot", "/* First. */ diagnostic(off, derivative_uniformity);\n#import dot");
    project(&[directive]).run(SANITIZE).exits(0);
    let outcome = project(&[directive, ("Scalar = f32;", "Scalar = f31;")]).run(SANITIZE);
    outcome.exits(2).says("kernels.toml:10: no definition in scope");
}

#[test]
fn a_hazard_that_spans_two_files_names_both() {
    let outcome = project(&[("GROUP = 8", "GROUP = 16")]).run(SANITIZE);
    outcome.exits(1).says("dot.wgsl:6").says("reaches a buffer on line 11 of host.rs");
}

#[test]
fn a_fault_is_named_at_the_line_where_it_was_written() {
    for (old, new, cause) in [
        ("dot_row(row);", "dot_rows(row);", "host.rs:11: no definition in scope"),
        ("return sum;", "return total;", "dot.wgsl:11: no definition in scope"),
        ("Scalar = f32;", "Scalar = f31;", "kernels.toml:10: no definition in scope"),
        ("x = \"x\", ", "", "bindings.wgsl:5), which this pass does not bind"),
        (", rows = \"a.rows\"", "", "uses `rows` (host.rs:7)"),
        ("rows = \"a.rows\"", "rows = \"x\"", "it is an immediate"),
        ("#import dot", "#import dit", "bindings.wgsl:1: there is no `dit.wgsl`"),
        ("#endif", "", "dot.wgsl:5: this has no `#endif`"),
        ("'format!(r#\"'", "'r#\"'", "kernels.toml:7: `r#\"` stands at lines 2 and 5 of host.rs"),
        (", to =", ", until =", "kernels.toml:7: unknown key `until`"),
        ("\"{{\" =", "\"\" =", "kernels.toml:12: the text to replace may not be empty"),
        ("\"}}\" =", "\"{t}\" = 1, \"}}\" =", "`replace` has `{t}`, and the shader does not"),
        ("GROUP = 8", "GROUP = {}", "kernels.toml:11: expected text, a number"),
        ("GROUP = 8", "GROUP = []", "kernels.toml:11: the list for `GROUP` is empty"),
        ("GROUP = 8", "GROUP = [4, '4']", "has `4` twice"),
        ("GROUP = 8", "GROUP = [1, 2]", "`domain` rules out every combination"),
        ("GROUP = 8", "GROUP = [4, 4.5]", "(in `mine.GROUP-4.5`)"),
        ("GROUP = 8", &format!("GROUP = {:?}", Vec::from_iter(0..257)), "the limit is 256"),
    ] {
        project(&[(old, new)]).run(SANITIZE).exits(2).says(cause);
    }
}

#[test]
fn every_combination_is_a_kernel_and_a_wrong_one_fails_at_its_line() {
    let lists = [("GROUP = 8", "GROUP = [2, 4, 16]"), ("\"3u\"", "[\"1u\", \"3u\"]")];
    let sandbox = project(&lists);
    sandbox.run(SANITIZE).exits(1).says("dot.wgsl:6");
    let outcome = |record: &serde_json::Value| {
        ["kernel", "status"].map(|key| record[key].as_str().unwrap()).join(" ")
    };
    let expected = [
        "mine.GROUP-16.each-1u fail",
        "mine.GROUP-16.each-3u fail",
        "mine.GROUP-2.each-1u pass",
        "mine.GROUP-4.each-1u pass",
        "mine.GROUP-4.each-3u pass",
    ];
    let found: BTreeSet<String> = sandbox.records("run").iter().map(outcome).collect();
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(sandbox.results("run")["families"]["spmv/mine.GROUP-4.each-3u/f32"], "mine");
}

#[test]
fn check_follows_includes_and_goes_on_past_a_file_whose_directives_are_wrong() {
    let sandbox = Sandbox::new();
    sandbox.write("s/a.wgsl", "#nonsense");
    sandbox.write("s/b.wgsl", "#include \"size.h\"\n@compute @workgroup_size(SIZE) fn main() {}");
    sandbox.write("s/size.h", "#define SIZE 512");
    let outcome = sandbox.run("check s").exits(1).says("a.wgsl:1: unknown directive");
    outcome.says("max_compute_workgroup_size_x of 512").says("1 rejected");
}

#[test]
fn no_message_repeats_more_than_a_line_of_its_input() {
    let (word, words) = ("1_".repeat(3000), "1 ".repeat(3000));
    let in_files = [
        ("op = \"spmv\"", format!("op = \"{word}\"")),
        ("op = \"spmv\"", format!("op = \"spmv\"\ndrops_zeros = \"{words}\"")),
        ("to = '\"#'", format!("to = '{words}'")),
        ("to = '\"#'", format!("to = \"{}\"", "1\\n".repeat(3000))),
        ("return sum;", format!("return z{word};")),
        ("banded:n=70", format!("banded:n={words}")),
    ];
    let in_arguments = [
        format!("sample multinomial:weights={word}1,trials=3 --count 1"),
        format!("replay {word}"),
        format!("inspect {word}"),
        format!("suite quick --seed {word}"),
        format!("suite quick --{word}"),
        format!("suite quick --backend cpu --filter * --filter {word}"),
        word.clone(),
    ];
    let of_files = in_files.iter().map(|(old, new)| project(&[(old, new)]).run(SANITIZE));
    for outcome in of_files.chain(in_arguments.iter().map(|line| Sandbox::new().run(line))) {
        let said = outcome.exits(2).stderr;
        assert!(said.len() < 700 && (said.contains("...") || said.contains("not 3001")), "{said}");
    }
}
