//! Users' own shaders, from `init` to a counterexample.

mod common;

use common::Sandbox;
use serde_json::Value;

const SHADER: &str = include_str!("../examples/wgsl/spmv.wgsl");
const MANIFEST: &str = include_str!("../examples/wgsl/kernels.toml");
const SMALL: &str =
    "matrix uniform:rows=70,cols=90,per_row=5 --kernels kernels.toml --out run --overwrite";

fn sandbox(shader: &str, manifest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("spmv.wgsl", shader);
    sandbox.write("kernels.toml", manifest);
    sandbox
}

#[track_caller]
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    // A checkout may have CRLF line ends.
    edits.iter().fold(text.replace("\r\n", "\n"), |text: String, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

fn all(records: &[Value], field: &str, text: &str) -> bool {
    !records.is_empty()
        && records.iter().all(|record| record[field].as_str().unwrap().contains(text))
}

#[test]
fn a_fault_in_a_shader_or_a_manifest_is_named_with_its_line_before_any_case_runs() {
    let of_shader = [
        ("var sum = 0.0;", "var sum = 0.0", "spmv.wgsl:20: expected `;`"),
        ("y[id.x] = sum;", "y[id.x] = total;", "spmv.wgsl:23: no definition in scope"),
        ("y[id.x] = sum;", "x[id.x] = sum;", "spmv.wgsl:23: "),
        (
            "rows: u32,",
            "rows: u32, cols: u32,",
            "kernels.toml:16: `params` (spmv.wgsl:12): `params.cols` is not bound",
        ),
        ("x: array<f32>", "x: array<f32, 8>", "no fixed length"),
        ("@workgroup_size(64)", "@workgroup_size(SIZE)", "no definition in scope"),
    ];
    let of_manifest = [
        (
            "offsets =",
            "ofsets =",
            "kernels.toml:11: unknown variable `ofsets`; did you mean `offsets`?",
        ),
        (
            "x = \"x\"\n",
            "",
            "kernels.toml:6: `main` uses `x` (spmv.wgsl:10), which this pass does not bind",
        ),
        (
            "a.col_idx",
            "a.col_ids",
            "kernels.toml:12: `columns` (spmv.wgsl:8): unknown buffer `a.col_ids`; did you mean `a.col_idx`?",
        ),
        (
            "\"a.values\"",
            "\"a.col_idx\"",
            "kernels.toml:13: `entries` (spmv.wgsl:9): its type is array<f32>, and `a.col_idx` is an array of u32 or i32",
        ),
        (
            "rows = \"a.rows\" }",
            "rows = \"alpha\" }",
            "`params.rows` is an integer, and `alpha` is not",
        ),
        ("{ rows =", "{ row =", "did you mean `rows`?"),
        ("threads = \"a.rows\"", "threads = \"a.row\"", "kernels.toml:8: unknown number `a.row`"),
        ("threads =", "thread =", "kernels.toml:8: unknown key `thread`"),
        ("threads = \"a.rows\"", "", "needs either `threads` or `workgroups`"),
        ("spmv.wgsl", "gone.wgsl", "kernels.toml:7: gone.wgsl: "),
        ("threads =", "entry = \"mian\"\nthreads =", "kernels.toml:8: unknown entry point `mian`"),
        ("my_spmv", "my/spmv", "kernels.toml:2: `my/spmv` cannot name a kernel"),
        ("op = \"spmv\"", "op = \"spmv\"\ndtype = \"f64\"", "is an array of f64"),
        (
            "op = \"spmv\"",
            "op = \"spmv\"\ndomain = \"a.rows\"",
            "kernels.toml:4: `a.rows` is not a condition",
        ),
        (
            "op = \"spmv\"",
            "op = \"spmv\"\nscratch.spare = 4",
            "no pass uses the scratch buffer `spare`",
        ),
        ("a.max_row_len + 1", "100000", "kernels.toml:4: a fixed `serial_loop_len`"),
        ("y = \"y\"", "y = \"x\"", "bound twice"),
        ("x = \"x\"", "x = \"?\"", "`init` could not guess this"),
    ];
    let shaders = of_shader
        .map(|(old, new, cause)| (edited(SHADER, &[(old, new)]), MANIFEST.to_owned(), cause));
    let manifests = of_manifest
        .map(|(old, new, cause)| (SHADER.to_owned(), edited(MANIFEST, &[(old, new)]), cause));
    let twice = (
        SHADER.to_owned(),
        MANIFEST.repeat(2),
        "kernels.toml:18: another spmv kernel is called `my_spmv`",
    );
    for (shader, manifest, cause) in shaders.into_iter().chain(manifests).chain([twice]) {
        let sandbox = sandbox(&shader, &manifest);
        sandbox.run(SMALL).exits(2).says(cause);
        assert!(!sandbox.path("run").exists());
    }
}

#[test]
fn a_fault_in_a_joined_shader_is_given_in_its_own_file() {
    let sandbox = sandbox(
        &edited(SHADER, &[("= sum;", "= total;")]),
        &edited(MANIFEST, &[("\"spmv.wgsl\"", "[\"first.wgsl\", \"spmv.wgsl\"]")]),
    );
    sandbox.write("first.wgsl", "const ONE = 1;\nconst TWO = 2;");
    sandbox.run(SMALL).exits(2).says("spmv.wgsl:23: ");
}

#[test]
fn what_init_prints_runs_as_it_is_however_the_files_were_saved() {
    let sandbox = sandbox(&format!("\u{feff}{}", edited(SHADER, &[("\n", "\r\n")])), "");
    let manifest = sandbox
        .run("init spmv.wgsl --op spmv")
        .exits(0)
        .says("offsets = \"a.row_ptr\"  # guess")
        .stdout;
    // As PowerShell's `>` writes it.
    sandbox.write(
        "kernels.toml",
        format!("\u{feff}{manifest}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    if sandbox.has_adapter() {
        sandbox.run(&format!("{SMALL} --with-builtin")).exits(0);
        let timed: Vec<_> = sandbox
            .records("run")
            .into_iter()
            .filter(|record| record["timing"].is_object())
            .collect();
        assert!(all(&timed, "op", "spmv"));
        for kernel in ["spmv", "merge_path", "sprs"] {
            assert!(timed.iter().any(|record| record["kernel"] == kernel), "{kernel}");
        }
    }
}

#[test]
fn an_off_by_one_in_100_000_entries_shrinks_to_one_that_replays() {
    let sandbox = sandbox(
        &edited(SHADER, &[("at < offsets[id.x + 1u]", "at <= offsets[id.x + 1u]")]),
        MANIFEST,
    );
    if !sandbox.has_adapter() {
        return;
    }
    let command = "matrix uniform:rows=10000,per_row=10 uniform:rows=20000,per_row=9 --kernels kernels.toml --shrink 600 --out run";
    let outcome = sandbox.run(command).exits(1).says("A (2 x 1)\n        .\n        1\n");
    assert_eq!(outcome.stdout.matches("FAIL").count(), 1, "one bug is one finding");
    let records = sandbox.records("run");
    let shrunk: Vec<_> = records.iter().filter_map(|record| record.get("counterexample")).collect();
    assert_eq!(
        (shrunk.len(), &shrunk[0]["original_entries"], &shrunk[0]["entries"]),
        (1, &100_000.into(), &1.into())
    );
    sandbox
        .run(&format!("inspect {}/a.mtx --json", shrunk[0]["folder"].as_str().unwrap()))
        .says("\"nnz\": 1");

    let replay = outcome.stdout.lines().rfind(|line| line.contains("kernel-assay replay")).unwrap();
    let replay = replay.trim().replace("kernel-assay ", "").replace(['\'', '"'], "");
    sandbox.run(&replay).exits(1).says("y[0], a sum of 0 products: got 1.0, expected 0.0");
    sandbox.write("spmv.wgsl", SHADER);
    sandbox.run(&replay).exits(0);
}

#[test]
fn cases_outside_what_a_manifest_describes_are_skipped_with_the_reason() {
    let sandbox = sandbox(
        SHADER,
        &edited(MANIFEST, &[("op = \"spmv\"", "op = \"spmv\"\ndomain = \"a.cols <= 64\"")]),
    );
    if !sandbox.has_adapter() {
        return;
    }
    for (input, reason) in [
        ("identity:n=65", "outside the kernel's domain: a.cols <= 64"),
        ("identity:n=5@alpha=2", "does not bind `alpha`"),
        ("identity:n=5@beta=1", "does not bind `beta`"),
        ("empty:rows=4194241,cols=1", "`a.rows` needs more than 65535 workgroups"),
    ] {
        let outcome =
            sandbox.run(&format!("replay spmv/my_spmv/f32/{input} --kernels kernels.toml"));
        outcome.exits(1).says(reason).says("No case of spmv/my_spmv/f32 was checked");
    }
}

#[test]
fn overrides_groups_lengths_wrappers_atomics_and_workgroup_memory_work_as_in_a_host_of_ones_own() {
    let shader = "
        struct Floats { data: array<f32> }
        struct Shape { _unused: u32, sizes: vec2<i32>, pad: f32 }
        @id(7) override LANES: u32;
        override SIGN: f32 = 5.0;
        @group(2) @binding(3) var<storage, read> row_ptr: array<i32>;
        @group(2) @binding(4) var<storage, read> col_idx: array<i32>;
        @group(0) @binding(0) var<storage, read> values: Floats;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<atomic<u32>>;
        @group(0) @binding(3) var<storage, read> shape: Shape;
        @group(0) @binding(4) var<uniform> alpha: f32;
        var<workgroup> visits: atomic<u32>;
        @compute @workgroup_size(LANES, 2)
        fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            let is_zeroed = atomicAdd(&visits, 1u) < 2u * LANES;
            let n = u32(shape.sizes.y);
            if id.x >= n || id.y >= arrayLength(&row_ptr) - 1u || arrayLength(&y) != u32(shape.sizes.x) * n { return; }
            var sum = 0.0;
            for (var at = row_ptr[id.y]; at < row_ptr[id.y + 1u]; at++) { sum += values.data[at] * x[u32(col_idx[at]) * n + id.x]; }
            atomicAdd(&y[id.y * n + id.x], bitcast<u32>(-SIGN * alpha * sum * f32(is_zeroed)));
        }";
    let manifest = "
        [[kernel]]
        name = 'tiled'
        op = 'spmm'
        zeroed = ['y']
        [[kernel.pass]]
        shader = 'spmv.wgsl'
        threads = ['n', 'a.rows']
        constants = { LANES = 'min(n, 8)', SIGN = -1 }
        bind = { row_ptr = 'a.row_ptr', col_idx = 'a.col_idx', values = 'a.values', x = 'x', y = 'y', alpha = 'alpha', shape = { sizes = ['a.rows', 'n'] } }";
    let sandbox = sandbox(shader, &edited(manifest, &[("LANES = 'min(n, 8)', ", "")]));
    sandbox.run(SMALL).exits(2).says("`override LANES` has no default");
    if sandbox.has_adapter() {
        for grid in [
            "threads = ['n', 'a.rows']",
            "workgroups = ['div_ceil(n, min(n, 8))', '(a.rows + 1) / 2']",
        ] {
            sandbox.write("kernels.toml", edited(manifest, &[("threads = ['n', 'a.rows']", grid)]));
            sandbox.run(&format!("{SMALL} --widths 3,21")).exits(0);
            assert!(all(&sandbox.records("run"), "status", "pass"));
        }
    }
}

#[test]
fn a_sparse_result_may_be_sized_by_a_capacity_or_by_what_a_pass_counted() {
    // One thread adds two matrices of one pattern, and leaves out the zeros.
    let shader = "
        @group(0) @binding(0) var<storage, read> ptrs: array<u32>;
        @group(0) @binding(1) var<storage, read> cols: array<u32>;
        @group(0) @binding(2) var<storage, read> a: array<f32>;
        @group(0) @binding(3) var<storage, read> b: array<f32>;
        @group(0) @binding(4) var<storage, read_write> c_ptrs: array<u32>;
        @group(0) @binding(5) var<storage, read_write> c_cols: array<u32>;
        @group(0) @binding(6) var<storage, read_write> c: array<f32>;
        @group(0) @binding(7) var<storage, read_write> total: u32;
        @compute @workgroup_size(1) fn count() {
            for (var at = 0u; at < arrayLength(&a); at++) { total += u32(a[at] + b[at] != 0.0); }
        }
        @compute @workgroup_size(1) fn fill() {
            var next = 0u;
            c_ptrs[0] = 0u;
            for (var row = 1u; row < arrayLength(&ptrs); row++) {
                for (var at = ptrs[row - 1u]; at < ptrs[row]; at++) {
                    if a[at] + b[at] != 0.0 { c_cols[next] = cols[at]; c[next] = a[at] + b[at]; next++; }
                }
                c_ptrs[row] = next;
            }
        }";
    let manifest = "
        [[kernel]]
        name = 'serial'
        op = 'spgeam'
        drops_zeros = true
        capacity = 'total[0]'
        scratch = { total = 1 }
        [[kernel.pass]]
        shader = 'spmv.wgsl'
        entry = 'count'
        workgroups = 1
        bind = { a = 'a.values', b = 'b.values', total = 'total' }
        [[kernel.pass]]
        shader = 'spmv.wgsl'
        entry = 'fill'
        workgroups = 1
        bind = { ptrs = 'a.row_ptr', cols = 'a.col_idx', a = 'a.values', b = 'b.values', c_ptrs = 'c.row_ptr', c_cols = 'c.col_idx', c = 'c.values' }";
    let sandbox = sandbox(shader, manifest);
    if !sandbox.has_adapter() {
        return;
    }
    for (old, new, exit, said) in [
        ("total[0]", "total[0]", 0, "pass"),
        ("total[0]", "a.nnz + b.nnz", 0, "pass"),
        ("total[0]", "total[0] - 1", 1, "not valid CSR"),
        ("drops_zeros = true", "", 1, "missing from the pattern"),
        ("capacity = 'total[0]'", "", 2, "C cannot be sized here"),
    ] {
        sandbox.write("kernels.toml", edited(manifest, &[(old, new)]));
        let replay = "replay spgeam/serial/f32/banded:n=50,half_width=3+same@values=zeros --kernels kernels.toml --shrink 0";
        sandbox.run(replay).exits(exit).says(said);
    }
}

#[test]
fn an_f64_kernel_gets_every_input_and_is_skipped_where_there_is_no_f64() {
    let shader =
        format!("enable wgpu_f64;\n{}", edited(SHADER, &[("f32", "f64"), ("0.0", "0.0lf")]));
    let sandbox =
        sandbox(&shader, &edited(MANIFEST, &[("op = \"spmv\"", "op = \"spmv\"\ndtype = \"f64\"")]));
    if sandbox.has_adapter() {
        sandbox.run(&format!("{SMALL} --list")).exits(0).says("spmv/my_spmv/f64/uniform");
        sandbox.run(&format!("{SMALL} --limits default")).exits(1).says("the device has no f64");
    }
}

#[test]
fn selftest_names_the_check_that_caught_each_fault() {
    let sandbox = Sandbox::new();
    if sandbox.has_adapter() {
        let outcome = sandbox
            .run("selftest --op multinomial_count")
            .exits(0)
            .says("2 of 2 faulty kernels were caught");
        assert!(
            outcome
                .stdout
                .lines()
                .any(|line| line.contains("step_goes_to_the_left") && line.contains("exact"))
        );
        // With no trials there is nothing to get wrong.
        sandbox
            .run("selftest --op multinomial_count --filter *trials=0@*")
            .exits(1)
            .says("SURVIVED");
    }
}

#[test]
fn a_shader_too_deep_to_compile_is_refused_at_its_line() {
    let chain = |len: usize, link: &dyn Fn(usize) -> String| (0..len).map(link).collect::<String>();
    let calls = |len, body: &str| {
        let link =
            |at: usize| format!("fn g{at}() {{ {} }}", body.replace('#', &(at + 1).to_string()));
        format!("{} fn g{len}() {{}}", chain(len, &link))
    };
    let within = |body: String| format!("fn deep(z: f32) {{ {body} }}");
    let structs = chain(20_000, &|at| format!("struct S{at} {{ a: S{} }}", at + 1));
    for (added, cause) in [
        (within(format!("_ = z{};", "+z".repeat(25_000))), "more than 5000 operators"),
        (within(format!("_ = (z{});", "+array<f32, 1>(z)[0]".repeat(25_000))), "5000 operators"),
        (within(format!("_ = z{};", "+z/*;/*,*/;*/".repeat(25_000))), "5000 operators"),
        (within(format!("_ = vec2(z){};", ".yx".repeat(25_000))), "5000 operators"),
        (within(format!("_ = {}z{};", "(".repeat(25_000), ")".repeat(25_000))), "brackets nest"),
        (within("{".repeat(25_000) + &"}".repeat(25_000)), "nesting limit"),
        (within(format!("if z > 0 {{}}{}", " else if z > 0 {}".repeat(25_000))), "500 deep"),
        (calls(25_000, "g#();"), "calls and blocks go more than 500 deep"),
        (calls(40, "g#(); g#();"), "more than 1000000 operations"),
        (structs + "struct S20000 { a: f32 }", "types go more than 500 deep"),
    ] {
        let sandbox = sandbox(&format!("// One\n// Two\n{added}\n{SHADER}"), MANIFEST);
        for command in ["init spmv.wgsl --op spmv", SMALL] {
            sandbox.run(command).exits(2).says("spmv.wgsl:3: ").says(cause);
        }
    }
}

#[test]
fn a_shader_that_is_long_but_within_the_limits_runs() {
    let constants: String = (0..30_000).map(|at| format!("const C{at} = C{};", at + 1)).collect();
    let table = format!("const C30000 = array({})[0];", "-0.0 * -1.0, ".repeat(2000));
    let sum = format!(
        "let zero = C0 * sum; {} y[id.x] = sum{};",
        "if id.y > 0 {} else {}".repeat(600),
        "+zero".repeat(4900)
    );
    let sandbox =
        sandbox(&(edited(SHADER, &[("y[id.x] = sum;", &sum)]) + &constants + &table), MANIFEST);
    if sandbox.has_adapter() {
        sandbox.run("replay spmv/my_spmv/f32/identity:n=3 --kernels kernels.toml").exits(0);
    }
}
