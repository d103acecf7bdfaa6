//! What `init` guesses from a shader, and where its manifest may be saved.

mod common;

use common::Sandbox;

const SHADER: &str = include_str!("../examples/wgsl/spmv.wgsl");

/// The manifest for a shader, every line of which must be certain or marked as a guess.
fn init(shader: &str, op: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("e.wgsl", shader);
    let manifest = sandbox.run(&format!("init e.wgsl --op {op}")).exits(0).stdout;
    for line in manifest.lines().filter(|line| !line.is_empty()) {
        let certain = ["#", "[", "name = ", "op = ", "shader = ", "entry = "];
        assert!(
            line.contains("# guess") || certain.iter().any(|it| line.starts_with(it)),
            "{line}"
        );
    }
    manifest
}

#[track_caller]
fn has_lines(manifest: &str, starts: &[&str]) {
    for start in starts {
        assert!(manifest.lines().any(|line| line.starts_with(start)), "{start}:\n{manifest}");
    }
}

#[test]
fn comments_and_unused_code_change_no_guess() {
    let plain = init(SHADER, "spmv");
    has_lines(&plain, &["serial_loop_len = ", "threads = "]);
    let unused = "// One workgroup_id per atomic row in a workgroup, /* num_workgroups */
        var<workgroup> tile: atomic<u32>;
        fn unused() { atomicAdd(&tile, 1u); }";
    assert_eq!(init(&format!("{unused}\n{SHADER}"), "spmv"), plain);
    let unread = SHADER.replace("fn main(", "fn main(@builtin(num_workgroups) count: vec3<u32>, ");
    assert_eq!(init(&unread, "spmv"), plain);
    has_lines(&init(&unread.replace("= sum;", "= sum * f32(count.z);"), "spmv"), &["fold = true"]);
}

#[test]
fn long_rows_are_excused_only_where_a_thread_seems_to_walk_a_whole_one() {
    let by_workgroups = init(&SHADER.replace("global_invocation_id", "workgroup_id"), "spmv");
    has_lines(&by_workgroups, &["workgroups = \"a.rows\"", "# guess: threads share each row"]);
    let pooling = SHADER.replace("y[id.x] = sum;", "y[id.x] = pooled(sum);")
        + "var<workgroup> pool: f32; fn pooled(sum: f32) -> f32 { pool += sum; return pool; }";
    for manifest in [by_workgroups, init(&pooling, "spmv")] {
        assert!(!manifest.contains("serial_loop_len"), "{manifest}");
    }
}

#[test]
fn an_offset_is_left_open_and_an_override_is_guessed_by_its_type() {
    let shader = "
        struct Params { count: u32, seed: u32, offset: u32 }
        override rate: f32;
        override THREADS: u32;
        @group(0) @binding(0) var<storage, read_write> out: array<f32>;
        @group(0) @binding(1) var<uniform> params: Params;
        @compute @workgroup_size(THREADS) fn main() { out[params.offset] = rate; }";
    has_lines(
        &init(shader, "exponential"),
        &[
            r#"params = { count = "count", seed = "seed", offset = "?" }"#,
            r#"constants.rate = "rate""#,
            r#"constants.THREADS = "?""#,
        ],
    );
}

#[test]
fn the_row_indices_of_coo_are_not_taken_for_columns_or_pointers() {
    let coo = "
        @group(0) @binding(0) var<storage, read> row_indices: array<u32>;
        @group(0) @binding(1) var<storage, read> col_indices: array<u32>;
        @group(0) @binding(2) var<storage, read> values: array<f32>;
        @group(0) @binding(3) var<storage, read> x: array<f32>;
        @group(0) @binding(4) var<storage, read_write> y: array<f32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            y[row_indices[id.x]] += values[id.x] * x[col_indices[id.x]];
        }";
    let manifest = init(coo, "spmv");
    has_lines(
        &manifest,
        &[r#"row_indices = "a.row_idx""#, r#"col_indices = "a.col_idx""#, r#"threads = "a.nnz""#],
    );
    let csr = SHADER.replace("offsets", "row_index").replace("columns", "col_index");
    has_lines(&init(&csr, "spmv"), &[r#"row_index = "a.row_ptr""#, r#"col_index = "a.col_idx""#]);
}

#[test]
fn a_format_that_the_shader_names_is_bound_in_place_of_csr() {
    let ell = "
        @group(0) @binding(0) var<storage, read> ell_col_idx: array<i32>;
        @group(0) @binding(1) var<storage, read> ell_values: array<f32>;
        @group(0) @binding(2) var<storage, read> x: array<f32>;
        @group(0) @binding(3) var<storage, read_write> y: array<f32>;
        @group(0) @binding(4) var<uniform> width: u32;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            y[id.x] = ell_values[id.x * width] * x[ell_col_idx[id.x * width]];
        }";
    let bound = [
        r#"ell_col_idx = "a.ell_idx""#,
        r#"ell_values = "a.ell_values""#,
        r#"width = "a.ell_width""#,
    ];
    has_lines(&init(ell, "spmv"), &bound);
    let bsr = init(&SHADER.replace("offsets", "bsr_offsets"), "spmv");
    has_lines(
        &bsr,
        &[r#"bsr_offsets = "a.block_ptr""#, r#"columns = "a.block_idx""#, "block_size = "],
    );
}

#[test]
fn the_manifest_may_be_saved_here_or_beside_its_shader() {
    let sandbox = Sandbox::new();
    sandbox.write("dir/e.wgsl", SHADER);
    let manifest = sandbox.run("init dir/e.wgsl --op spmv").exits(0).stdout;
    let list = |path: &str| {
        sandbox.write(path, &manifest);
        sandbox.run(&format!("suite quick --list --kernels {path}"))
    };
    for path in ["k.toml", "dir/k.toml", "dir/below/k.toml"] {
        list(path).exits(0).says("spmv/e/");
    }
    let mut inside = sandbox.command(&["suite", "quick", "--list", "--kernels", "k.toml"]);
    assert!(inside.current_dir(sandbox.path("dir")).output().unwrap().status.success());
    list("other/k.toml").exits(2).says("--shader-dir .");
    // The path from the manifest's own folder comes first.
    sandbox.write("dir/dir/e.wgsl", "\nbroken");
    list("dir/k.toml").exits(2).says("e.wgsl:2: ");
}

#[test]
fn a_built_in_operation_is_known_by_its_names_and_its_draft_passes() {
    let sandbox = Sandbox::new();
    for (example, name, op) in [
        ("matmul_tiled", "tiledGemm", "matmul"),
        ("softmax_online", "softmax2d_x/softmax", "softmax"),
        ("layer_norm_welford", "LayerNorm", "layer_norm"),
        ("rms_norm", "rmsnorm", "rms_norm"),
        ("transpose", "transpose", "transpose"),
    ] {
        let path = format!("{}/examples/arrays/{example}.wgsl", env!("CARGO_MANIFEST_DIR"));
        sandbox.write(&format!("{name}.wgsl"), std::fs::read(path).unwrap());
        let manifest = sandbox.run(&format!("init {name}.wgsl")).exits(0).stdout;
        has_lines(&manifest, &[&format!("op = \"{op}\"  # guess")]);
        sandbox.write("k.toml", manifest);
        let sizes = if op == "matmul" { "m=17,n=3,k=20" } else { "rows=9,cols=70" };
        let case = format!("{op}/{}/f32/{sizes}", name.rsplit('/').next().unwrap());
        sandbox.run(&format!("replay {case} --kernels k.toml --backend sanitizer")).exits(0);
    }
}

#[test]
fn a_kernel_that_works_in_place_starts_as_its_input() {
    let manifest = init(include_str!("../examples/arrays/sort.wgsl"), "sort");
    has_lines(&manifest, &[r#"starts_as = { y = "x" }"#, r#"keys = "y""#]);
}

#[test]
fn a_new_operation_does_not_pass_until_its_reference_is_filled_in() {
    let sandbox = Sandbox::new();
    sandbox.write("2 mine.wgsl", include_str!("../examples/arrays/rms_norm.wgsl"));
    let manifest = sandbox.run_with(&["init", "2 mine.wgsl"]).exits(0).stdout;
    has_lines(
        &manifest,
        &["name = \"my_2_mine\"", "parameters = { epsilon", "override cols: u32;"],
    );
    sandbox.write("k.toml", manifest);
    sandbox.run("suite quick --kernels k.toml").exits(2).says("k.toml:").says("unwritten");
    sandbox.run_with(&["init", "2 mine.wgsl", "--op", "sofmax"]).says("did you mean `softmax`?");
}
