//! Formats, layouts, f16, and unsorted, repeated and non-finite input, through manifests.

mod common;

use std::collections::{BTreeMap, BTreeSet};

use common::{Sandbox, fixture};
use serde_json::Value;

const CSR: &str = "outer = 'a.row_ptr', inner = 'a.col_idx', values = 'a.values'";
const COO: &str = "outer = 'a.row_idx', inner = 'a.col_idx', values = 'a.values'";
const ELL: &str = "inner = 'a.ell_idx', values = 'a.ell_values'";
const BSR: &str = "outer = 'a.block_ptr', inner = 'a.block_idx', values = 'a.block_values'";
const DENSE: &str = "values = 'a.dense'";
const BY_COLUMN: &str = "ELL = 'slot * p.rows + row'";
const ACCEPTS_ALL: &str = "accepts = ['unsorted', 'duplicates', 'non_finite']";

/// An SpMM kernel. `count` is the number that its format needs.
fn kernel(name: &str, keys: &str, defines: &str, (buffers, count): (&str, &str)) -> String {
    let ld = |name: &str| {
        if defines.contains(&format!("p.{name}_ld")) { format!("{name}.ld") } else { "0".into() }
    };
    format!(
        "[[kernel]]\nname = '{name}'\nop = 'spmm'\n{keys}\n[[kernel.pass]]\nshader = 'products.wgsl'
        defines = {{ {defines} }}\nthreads = 'a.rows * n'
        bind = {{ {buffers}, x = 'x', y = 'y', p = {{ rows = 'a.rows', cols = 'a.cols', n = 'n', count = '{count}', x_ld = '{}', y_ld = '{}' }} }}\n",
        ld("x"),
        ld("y")
    )
}

fn project(kernels: &[String], group: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["products.wgsl", "half.wgsl"] {
        sandbox.write(name, std::fs::read(fixture(&format!("formats/{name}"))).unwrap());
    }
    sandbox.write("kernels.toml", kernels.concat());
    sandbox.write("suite.toml", format!("[[group]]\n{group}"));
    sandbox
}

const RUN: &str = "suite suite.toml --kernels kernels.toml --shrink 0 --overwrite --out run";

/// By kernel: the settings of the inputs on which it failed, each with the rule that it broke.
fn failures(sandbox: &Sandbox) -> BTreeMap<String, BTreeSet<String>> {
    let (mut found, mut checked) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
    for record in sandbox.records("run") {
        let text = |key: &str| record[key].as_str().unwrap_or_default().to_owned();
        let failed = found.entry(text("kernel")).or_default();
        checked.extend((record["status"] != "skip").then(|| text("kernel")));
        if !["pass", "skip"].contains(&&*text("status")) {
            let with = text("input")
                .split_once("with=")
                .map_or("none".into(), |(_, with)| with.to_owned());
            failed.insert(format!("{with} {}", text("check")));
        }
    }
    assert!(found.keys().eq(&checked), "{found:?}");
    found.retain(|_, failed| !failed.is_empty());
    found
}

fn expected(all: &[(&str, &[&str])]) -> BTreeMap<String, BTreeSet<String>> {
    all.iter()
        .map(|(kernel, failed)| ((*kernel).into(), failed.iter().map(|it| (*it).into()).collect()))
        .collect()
}

#[test]
fn every_format_and_layout_passes_and_a_kernel_that_misreads_one_fails() {
    let (csr, ell) = ((CSR, "0"), (ELL, "a.ell_width"));
    let spaced = "CSR = true, X = 'x[column * p.x_ld + lane]', Y = 'y[row * p.y_ld + lane]'";
    let by_column = "CSR = true, X = 'x[lane * p.x_ld + column]', Y = 'y[lane * p.rows + row]'";
    let kernels = [
        kernel("coo", "", "COO = true", (COO, "a.nnz")),
        kernel("ell", "", BY_COLUMN, ell),
        kernel(
            "ell_by_row",
            "padding = -1\nrow_major = ['a.ell_idx', 'a.ell_values']",
            "ELL = 'row * p.count + slot'",
            ell,
        ),
        kernel("bsr", "block_size = [2, 3]", "BSR = 'row % 2 * 3 + across'", (BSR, "0")),
        kernel(
            "bsr_by_column",
            "block_size = [2, 3]\ncolumn_major = 'a.block_values'",
            "BSR = 'across * 2 + row % 2'",
            (BSR, "0"),
        ),
        kernel("dense", "", "DENSE = 'row * p.cols + column'", (DENSE, "0")),
        kernel(
            "dense_by_column",
            "column_major = 'a.dense'",
            "DENSE = 'column * p.count + row'",
            (DENSE, "a.ld"),
        ),
        kernel("spaced", "", spaced, csr),
        kernel("by_column", "column_major = ['x', 'y']", by_column, csr),
        kernel("wrong_order", "column_major = 'x'", "CSR = true", csr),
        kernel("wrong_ld", "", "DENSE = 'row * p.cols + column'", (DENSE, "a.ld")),
        kernel("wrong_gap", "", &format!("{spaced}, WRONG_GAP = true"), csr),
    ];
    let group = "ops = 'spmm'\nwidths = 3\nmatrices = ['powerlaw:rows=11,cols=8,nnz=30,exponent=1', 'empty:rows={0,3},cols={0,4}']";
    let sandbox = project(&kernels, group);
    sandbox.run(RUN).exits(1).says("in the gap that a leading dimension of 4 leaves");
    assert!(sandbox.read("run/results.json").contains("the padding of `a.dense` is NaN"));
    let mut found = failures(&sandbox);
    // Which element is the first to be wrong decides the rule.
    assert!(found.remove("wrong_ld").is_some());
    assert_eq!(
        found,
        expected(&[("wrong_order", &["none exact"]), ("wrong_gap", &["none stray_write"])])
    );
}

#[test]
fn a_product_with_the_transpose_takes_other_formats_layouts_and_untidy_input() {
    let keys = format!("{ACCEPTS_ALL}\ncolumn_major = ['x', 'y']");
    let by_column = "COO = true, X = 'x[lane * p.x_ld + column]', Y = 'y[lane * p.y_ld + row]'";
    let swapped = "outer = 'a.col_idx', inner = 'a.row_idx', values = 'a.values'";
    let transposed = kernel("coo", &keys, by_column, (swapped, "a.nnz"))
        .replace("'spmm'", "'spmm_t'")
        .replace("'a.rows", "'a.cols");
    let group = "matrices = 'uniform:rows=9,cols=14,per_row=3'\nwidths = 3";
    let with = "with = ['unsorted+duplicates', 'non_finite']";
    let sandbox = project(&[transposed], &format!("{group}\n[[group]]\n{group}\n{with}"));
    sandbox.run(RUN).exits(0).says("0 failed");
    assert!(sandbox.read("run/results.json").contains("with=unsorted+duplicates"));
}

#[test]
fn a_kernel_that_knows_only_blocks_gets_whole_blocks() {
    let in_blocks =
        kernel("bsr", "block_size = [2, 3]", "BSR = 'row % 2 * 3 + across'", (BSR, "0"))
            .replace("'a.rows", "'2 * a.block_rows")
            .replace("'a.cols", "'3 * a.block_cols");
    let overruns = in_blocks
        .replace("name = 'bsr'", "name = 'overruns'")
        .replace("count = '0'", "count = 'a.rows'");
    let sandbox = project(
        &[in_blocks, overruns],
        "ops = 'spmm'\nwidths = 2\nmatrices = 'dense:rows=5,cols=4'",
    );
    sandbox.run(RUN).exits(1);
    assert_eq!(Vec::from_iter(failures(&sandbox).into_keys()), ["overruns"]);
}

#[test]
fn a_format_that_blows_up_is_skipped_with_its_size() {
    let kernels = [
        kernel("ell", "", BY_COLUMN, (ELL, "a.ell_width")),
        kernel("dense", "", "DENSE = 'row * p.cols + column'", (DENSE, "0")),
        kernel("bsr", "block_size = 1000", "BSR = 'across'", (BSR, "0")),
    ];
    let sandbox = project(&kernels, "ops = 'spmm'\nwidths = 1\nmatrices = 'arrow:n=2000'");
    let outcome = sandbox.run(&format!("{RUN} --backend sanitizer")).exits(1);
    ["ELL", "a dense matrix", "BSR"].iter().fold(outcome, |outcome, format| {
        outcome.says(&format!("as {format}, these 5998 entries take 4000000 values"))
    });
}

#[test]
fn irregular_input_goes_to_kernels_that_accept_it_and_finds_what_they_assume() {
    let (csr, coo, ell) = ((CSR, "0"), (COO, "a.nnz"), (ELL, "a.ell_width"));
    let kernels = [
        kernel("csr", ACCEPTS_ALL, "CSR = true", csr),
        kernel("coo", ACCEPTS_ALL, "COO = true", coo),
        kernel("ell", &format!("{ACCEPTS_ALL}\npadding = -1"), BY_COLUMN, ell),
        kernel(
            "bsr",
            "accepts = ['unsorted', 'duplicates']\nblock_size = [2, 3]",
            "BSR = 'row % 2 * 3 + across'",
            (BSR, "0"),
        ),
        kernel("modest", "", "CSR = true, WRONG_SORTED = true", csr),
        kernel("sorted", ACCEPTS_ALL, "CSR = true, WRONG_SORTED = true", csr),
        kernel("sorted_rows", "accepts = 'unsorted'", "COO = true, WRONG_SORTED = true", coo),
        kernel("unique", ACCEPTS_ALL, "CSR = true, WRONG_UNIQUE = true", csr),
        kernel("zero_padded", &format!("{ACCEPTS_ALL}\npadding = 0"), BY_COLUMN, ell),
    ];
    let group = "ops = 'spmm'\nwidths = 2\nmatrices = 'banded:n=12,half_width=2'\nwith = ['none', 'unsorted', 'duplicates', 'non_finite']";
    let sandbox = project(&kernels, group);
    let outcome = sandbox
        .run(&format!("{} --backend sanitizer", RUN.replace("--shrink 0", "--shrink 60")))
        .exits(1);
    let wrong: &[(&str, &[&str])] = &[
        ("sorted", &["unsorted exact"]),
        ("sorted_rows", &["unsorted exact"]),
        ("unique", &["duplicates exact"]),
        ("zero_padded", &["non_finite nan"]),
    ];
    assert_eq!(failures(&sandbox), expected(wrong));
    outcome.says("a computed NaN").says("stored as indices [0, 0] with values [0.5, 0.5]");
    assert!(sandbox.read("run/results.json").contains("as COO, the entries came in the order ["));
    let is_shrunk = |record: &&Value| record["counterexample"]["is_minimal"] == true;
    let records = sandbox.records("run");
    assert_eq!(records.iter().filter(is_shrunk).count(), wrong.len());
    for record in records.iter().filter(is_shrunk) {
        let [kernel, input] =
            [&record["kernel"], &record["counterexample"]["input"]].map(|it| it.as_str().unwrap());
        let replay = format!(
            "replay spmm/{kernel}/f32/{input} --kernels kernels.toml --backend sanitizer --shrink 0"
        );
        sandbox.run(&replay).exits(1).says(record["counterexample"]["message"].as_str().unwrap());
    }
}

#[test]
fn a_nan_is_put_down_to_the_old_output_only_if_it_came_from_there() {
    for (statement, cause) in [
        ("_ = Y + sum_of(row, lane); if row > 9 { Y = 0.0; }", "outputs start as NaN"),
        ("Y += sum_of(row, lane);", "outputs start as NaN"),
        ("Y = sqrt(-abs(sum_of(row, lane)));", "the kernel computed this NaN"),
    ] {
        let manifest = kernel("k", "", "CSR = true", (CSR, "0"));
        let sandbox = project(&[manifest], "ops = 'spmm'\nmatrices = 'identity:n=2'");
        sandbox.write(
            "products.wgsl",
            sandbox.read("products.wgsl").replace("Y = sum_of(row, lane);", statement),
        );
        let finding =
            if cause.contains("computed") { "a computed NaN" } else { "unwritten or stale" };
        sandbox.run(&format!("{RUN} --backend sanitizer")).exits(1).says(cause).says(finding);
    }
}

fn half_kernel(name: &str, sums_in: &str, defines: &str) -> String {
    format!(
        "[[kernel]]\nname = '{name}'\nop = 'spmv'\ndtype = 'f16'\nsums_in = '{sums_in}'
        [[kernel.pass]]\nshader = 'half.wgsl'\ndefines = {{ {defines} }}\nthreads = 'a.rows'
        bind = {{ ptrs = 'a.row_ptr', cols = 'a.col_idx', values = 'a.values', x = 'x', y = 'y', alpha = 'alpha' }}\n"
    )
}

#[test]
fn an_f16_kernel_is_held_to_the_type_that_it_says_it_sums_in() {
    let kernels = [
        half_kernel("narrow", "f16", "Sum = 'f16', Out = 'f16'"),
        half_kernel("wide_sums", "f32", "Sum = 'f32', Out = 'f16'"),
        half_kernel("packed", "f32", "Sum = 'f32', Out = 'f32', PACKED = true"),
        half_kernel("overclaims", "f32", "Sum = 'f16', Out = 'f16'"),
    ];
    let group = "ops = 'spmv'\nalpha = [1, -0.3]\nvalues = ['uniform', 'cancelling', 'wide']\nmatrices = ['uniform:rows=31,per_row=25', 'empty:rows=3,cols=0']";
    let sandbox = project(&kernels, group);
    sandbox.run(RUN).exits(1).says("spmv/overclaims/f16/uniform").says("sums=f32,result=f16");
    assert_eq!(failures(&sandbox), expected(&[("overclaims", &["none bound"])]));
    let is_packed = |record: &Value| record["kernel"] == "packed";
    assert!(
        sandbox
            .records("run")
            .into_iter()
            .filter(is_packed)
            .all(|record| record["status"] == "pass")
    );
}

#[test]
fn the_spare_half_of_an_f16_output_is_guarded() {
    let sandbox = project(
        &[half_kernel("k", "f32", "Sum = 'f32', Out = 'f16'")],
        "ops = 'spmv'\nmatrices = 'identity:n=3'",
    );
    let (shader, run) = (sandbox.read("half.wgsl"), format!("{RUN} --backend sanitizer"));
    for (index, code) in [("3", 1), ("arrayLength(&y) - 1", 0)] {
        sandbox.write(
            "half.wgsl",
            shader.replace("var sum", &format!("if row.x == 0 {{ y[{index}] = 0; }} var sum")),
        );
        sandbox
            .run(&run)
            .exits(code)
            .says(["0 failed", "past the end of `y`, at index 3"][code as usize]);
    }
}

#[test]
fn a_matrix_that_f16_cannot_hold_is_skipped_and_not_changed() {
    let group = "ops = 'spmv'\nvalues = 'given'\nmatrices = 'literal:cols=2,cells={65504,70000}_1'";
    let sandbox = project(&[half_kernel("k", "f32", "Sum = 'f32', Out = 'f32'")], group);
    sandbox.run(&format!("{RUN} --backend sanitizer")).exits(0).says("past the largest f16");
    let records = sandbox.records("run");
    for (value, status) in [("65504_1@values=given", "pass"), ("70000_1@values=given", "skip")] {
        let has_value = |record: &&Value| record["input"].as_str().unwrap().contains(value);
        assert_eq!(records.iter().find(has_value).unwrap()["status"], status, "{value}");
    }
}

#[test]
fn a_loop_over_columns_that_meets_the_loop_cap_is_told_so() {
    let dense = kernel("dense", "", "DENSE = 'row * p.cols + column'", (DENSE, "0"));
    let sandbox = project(
        &[dense],
        "ops = 'spmm'\nwidths = 1\nmatrices = 'uniform:rows=2,cols=100000,per_row=20'",
    );
    let devices = sandbox.run("devices --json").json();
    let is_capped = |device: &&Value| device["probes"]["loop_cap"] == 65_535;
    let Some(capped) = devices.as_array().unwrap().iter().find(is_capped) else {
        return common::say_skipped("no adapter has a loop cap");
    };
    let run = format!("{RUN} --backend {}", capped["id"].as_str().unwrap());
    sandbox.run(&run).exits(1).says("an invocation makes 32767 iterations or more");
}

#[test]
fn a_transpose_in_one_pass_needs_no_capacity() {
    let manifest = "[[kernel]]\nname = 'k'\nop = 'csr_transpose'\n[[kernel.pass]]\nshader = 'diagonal.wgsl'\nthreads = 'a.rows + 1'
        bind = { given = 'a.values', ptrs = 'c.row_ptr', cols = 'c.col_idx', values = 'c.values' }";
    let shader = "@group(0) @binding(0) var<storage> given: array<f32>;
        @group(0) @binding(1) var<storage, read_write> ptrs: array<u32>;
        @group(0) @binding(2) var<storage, read_write> cols: array<u32>;
        @group(0) @binding(3) var<storage, read_write> values: array<f32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            ptrs[id.x] = id.x;
            if id.x < 5 { cols[id.x] = id.x; values[id.x] = given[id.x]; }
        }";
    let sandbox = project(&[manifest.into()], "ops = 'csr_transpose'\nmatrices = 'identity:n=5'");
    sandbox.write("diagonal.wgsl", shader);
    sandbox.run(RUN).exits(0);
    sandbox.write(
        "diagonal.wgsl",
        shader.replace("ptrs[id.x] = id.x;", "if id.x < 5 { ptrs[id.x] = id.x; }"),
    );
    sandbox.run(RUN).exits(1).says("`c.row_ptr[5]` holds its poison");
}

#[test]
fn a_key_that_does_not_fit_its_kernel_is_refused_at_its_line() {
    let csr = |keys| kernel("k", keys, "CSR = true", (CSR, "0"));
    let bsr = |keys| kernel("k", keys, "BSR = 'across'", (BSR, "0"));
    let narrow = half_kernel("k", "f16", "Sum = 'f16', Out = 'f16'");
    for (manifest, cause) in [
        (
            csr("accepts = 'unsortd'"),
            "kernels.toml:4: unknown irregularity `unsortd`; did you mean `unsorted`?",
        ),
        (csr("padding = 0"), "kernels.toml:4: `padding` is for a kernel that binds `a.ell_idx`"),
        (csr("block_size = 2"), "kernels.toml:4: `block_size` is for a kernel that binds"),
        (csr("column_major = 'a.values'"), "kernels.toml:4: unknown matrix `a.values`"),
        (csr("column_major = 'x'\nrow_major = 'x'"), "`x` is given an order twice"),
        (csr("sums_in = 'f32'"), "kernels.toml:4: `sums_in` is for a kernel whose `dtype` is f16"),
        (csr("dtype = 'f16'\nsums_in = 'f32'"), "it binds no array of f16"),
        (kernel("k", "padding = '2^32'", BY_COLUMN, (ELL, "0")), "`2^32` does not fit 32 bits"),
        (bsr(""), "needs the kernel's `block_size`"),
        (bsr("block_size = 0"), "kernels.toml:4: `block_size` is a fixed number from 1 to 1024"),
        (bsr("block_size = 'a.rows'"), "`block_size` is a fixed number"),
        (bsr("block_size = [1, 2, 3]"), "`block_size` is a fixed number"),
        (narrow.replace("sums_in = 'f16'", ""), "an f16 kernel needs `sums_in`"),
        (narrow.replace("sums_in = 'f16'", "sums_in = 'f64'"), "f16 or f32, not f64"),
        (narrow.replace("'spmv'", "'spgemm'"), "spgemm has no cases in f16"),
        (
            half_kernel("k", "f32", "Sum = 'f32', Out = 'f32'").replace("dtype = 'f16'", ""),
            "unless the kernel's `dtype` is f16",
        ),
    ] {
        project(&[manifest], "matrices = 'identity:n=2'").run(RUN).exits(2).says(cause);
    }
}
