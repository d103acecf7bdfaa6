//! Runs that must not exit with 0, because they checked less than was asked of them.

mod common;

use common::Sandbox;

const SHADER: &str = include_str!("../examples/wgsl/spmv.wgsl");
const MANIFEST: &str = include_str!("../examples/wgsl/kernels.toml");
const SUITE: &str =
    "[[group]]\nops = 'spmv'\nmatrices = ['empty:rows={0,3},cols=4', 'ramp:rows=9']";
const RUN: &str = "suite small.toml --kernels kernels.toml --out run --overwrite --shrink 0";
const STORE: &str = "y[id.x] = sum;";

/// The example kernel, with `store` for its last statement and `keys` in place of its loop length.
fn with_kernel(store: &str, keys: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    let declared = MANIFEST.lines().find(|line| line.starts_with("serial_loop_len")).unwrap();
    assert!(SHADER.contains(STORE));
    sandbox.write("spmv.wgsl", SHADER.replace(STORE, store));
    sandbox.write("kernels.toml", MANIFEST.replace(declared, keys));
    sandbox.write("small.toml", SUITE);
    sandbox.has_adapter().then_some(sandbox)
}

#[test]
fn a_constant_does_not_pass_on_cases_whose_answer_is_empty_or_that_constant() {
    for (store, domain) in [("y[id.x] = 42.0;", "a.rows < 1"), ("y[id.x] = 0.0;", "a.nnz < 1")] {
        let Some(sandbox) = with_kernel(store, &format!("domain = '{domain}'")) else { return };
        for flags in ["", " --shard 1/1"] {
            sandbox.run(&format!("{RUN}{flags}")).exits(1).says("empty or constant result");
            sandbox
                .run("report run --out again --overwrite")
                .exits(1)
                .says("No case of spmv/my_spmv");
        }
        sandbox.run("replay spmv/my_spmv/f32/empty:rows=0 --kernels kernels.toml").exits(0);
    }
}

#[test]
fn a_constant_sampler_does_not_pass_on_few_draws_and_a_wrong_first_shows_in_quick() {
    let sandbox = Sandbox::new();
    if !sandbox.has_adapter() {
        return;
    }
    let save = |store: &str| {
        sandbox.write("e.wgsl", format!(
            "@group(0) @binding(0) var<storage, read_write> out: array<f32>;
             @group(0) @binding(1) var<uniform> p: vec3<u32>;
             fn mix(a: u32) -> u32 {{ let b = (a ^ (a >> 16u)) * 0x7feb352du; let c = (b ^ (b >> 15u)) * 0x846ca68bu; return c ^ (c >> 16u); }}
             fn coin(at: u32) -> f32 {{ return f32(f32(mix(mix(at) + mix(p.y)) >> 8u) < 0.3 * 16777216.0); }}
             @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{ if id.x < p.x {{ {store} }} }}"
        ));
    };
    sandbox.write("k.toml", "[[kernel]]\nname = 'mine'\nop = 'bernoulli'\ndomain = 'p < 0.4'\n[[kernel.pass]]\nshader = 'e.wgsl'\nthreads = 'count'\nbind = { out = 'out', p = ['count', 'seed', 'first'] }");
    save("out[id.x] = 0.0;");
    for draws in [0, 1, 16] {
        let replay =
            format!("replay bernoulli/mine/f32/bernoulli:p=0.3@draws={draws} --kernels k.toml");
        sandbox.run(&replay).exits(1).says("too few draws");
    }
    sandbox.write("rare.toml", "[[group]]\nsamplers = 'bernoulli:p=0.001'\ndraws = 100");
    sandbox.run("suite rare.toml --kernels k.toml").exits(1).says("empty or constant result");
    for (store, exit) in
        [("out[id.x] = coin(p.z + id.x);", 0), ("out[id.x] = coin(id.x + 0u * p.z);", 1)]
    {
        save(store);
        sandbox.run("suite quick --kernels k.toml").exits(exit);
    }
}

#[test]
fn built_in_kernels_do_not_stand_in_for_the_users() {
    let Some(sandbox) = with_kernel(STORE, "domain = 'a.rows > 99'") else { return };
    let run = |flags: &str| sandbox.run(&format!("{RUN} --with-builtin {flags}"));
    run("--backend cpu --filter spmv/*").exits(1).says("none fits the backends");
    run("--filter spmv/row/*").exits(2).says("no case of your kernels");
    let adapter = sandbox.run("devices --json").json()[0]["backend"].as_str().unwrap().to_owned();
    run(&format!("--filter spmv/{{row,my_spmv}}/* --require {adapter}"))
        .exits(1)
        .says(&format!("No case of your kernels on the required `{adapter}`"));
    run(&format!("--op spmv --filter */sprs/* --filter */my_spmv/*zz* --require {adapter}"))
        .exits(2);
}

#[test]
fn each_filter_and_required_backend_must_have_a_case_checked() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "small.toml",
        "[[group]]\nops = 'spmm'\nmatrices = 'identity:n={2,2^28}'\nwidths = 128",
    );
    let run = |flags: &str| sandbox.run(&format!("suite small.toml {flags}"));
    run("--backend cpu --filter spmm/* --filter spvm/*").exits(2).says("`spvm/*` matches no case");
    run("--backend cpu --filter *n=2@* --filter *n=268*")
        .exits(1)
        .says("No case of the filter `*n=268*`");
    run("--backend cpu --require cpu --filter *n=268*").exits(1).says("the required `cpu`");
    if sandbox.has_adapter() {
        run("--require cpu --filter */element/*").exits(3).says("no selected case runs on it");
    }
}

#[test]
fn a_loop_cap_excuses_only_what_it_can_explain() {
    let long_row = "huge_rows:rows=70000,cols=70000,count=1,len=70000,per_row=1";
    let (wraps, strays) = ("y[id.x & 0xffffu] = sum;", "y[id.x] = sum; y[params.rows] = 1.0;");
    for (store, declared, input, said) in [
        (STORE, "a.nnz", long_row, "ends this kernel's"),
        (wraps, "a.nnz", "identity:n=70000", "no invocation made"),
        (wraps, "a.rows", "identity:n=70000", "no invocation made"),
        (wraps, "a.max_row_len + 1", long_row, "with each row cut to 1024"),
        (strays, "a.max_row_len + 1", long_row, "are wrong; it also wrote past the end of `y`"),
    ] {
        let Some(sandbox) = with_kernel(store, &format!("serial_loop_len = '{declared}'")) else {
            return;
        };
        let devices = sandbox.run("devices --json").json();
        let mut capped = devices
            .as_array()
            .unwrap()
            .iter()
            .filter(|device| device["probes"]["loop_cap"].is_u64());
        let Some(adapter) = capped.next() else {
            return common::say_skipped("no adapter has a loop cap");
        };
        let adapter = adapter["id"].as_str().unwrap();
        sandbox
            .run(&format!("replay spmv/my_spmv/f32/{input} --kernels kernels.toml --backend {adapter} --shrink 0 --out run"))
            .says(said);
        assert_eq!(
            sandbox.records("run")[0]["status"],
            if store == STORE { "known" } else { "fail" }
        );
    }
}

#[test]
fn a_run_is_not_resumed_or_merged_once_a_file_or_what_is_timed_has_changed() {
    let sandbox = Sandbox::new();
    let save = |name: &str, value: &str| {
        sandbox.write(name, format!("%%MatrixMarket matrix array real general\n1 1\n{value}\n"));
    };
    let suite = "[[group]]\nops = ['spmv', 'spgemm']\nmatrices = 'a.mtx'\npartners = 'b.mtx'\nvalues = 'given'";
    let changes: [&dyn Fn(); 3] = [&|| save("a.mtx", "3"), &|| save("b.mtx", "3"), &|| {
        sandbox.write("s.toml", format!("{suite}\ntimed = true"))
    }];
    for change in changes {
        let run = |flags: &str| sandbox.run(&format!("suite s.toml --backend cpu {flags}"));
        sandbox.write("s.toml", suite);
        ["a.mtx", "b.mtx"].into_iter().for_each(|name| save(name, "2"));
        run("--shard 1/2 --out s1 --overwrite").exits(0);
        save("a.mtx", "2.0\r");
        run("--shard 1/2 --out s1 --resume").exits(0);
        change();
        run("--shard 1/2 --out s1 --resume").exits(2).says("cannot be resumed");
        run("--shard 2/2 --out s2 --overwrite").exits(0);
        sandbox.run("report s1 s2 --out all --overwrite").exits(1).says("Shard 2/2 is missing");
    }
}

#[test]
fn a_projects_failures_become_known_issues_and_their_files_follow_the_results() {
    let far_rows = "y[id.x] = sum + f32(id.x == 120u && sum != 0.0);";
    let Some(sandbox) = with_kernel(far_rows, "") else { return };
    let run = |flags: &str| {
        sandbox
            .run(&format!("matrix identity:n={{9,200}} --kernels kernels.toml --overwrite {flags}"))
    };
    run("--out run").exits(1).says("Saved in");
    sandbox.write("known.toml", sandbox.run("known-issues run").exits(0).stdout);
    run("--known-issues known.toml --out listed").exits(0).says("known");
    sandbox.write("again.toml", sandbox.run("known-issues listed").exits(0).stdout);
    run("--known-issues again.toml --out listed").exits(0);

    std::fs::rename(sandbox.path("run"), sandbox.path("moved")).unwrap();
    sandbox.run("report moved listed --out merged").exits(1);
    std::fs::remove_dir_all(sandbox.path("moved")).unwrap();
    let records = sandbox.records("merged");
    let input =
        records.iter().find_map(|record| record["counterexample"]["input"].as_str()).unwrap();
    let replay = [
        "replay",
        &format!("spmv/my_spmv/f32/{input}"),
        "--kernels",
        "kernels.toml",
        "--shrink",
        "0",
    ];
    sandbox.run_with(&replay).exits(1).says("y[120]");

    sandbox.write("spmv.wgsl", SHADER);
    run("--known-issues known.toml --out listed").exits(1).says("remove that entry");
    run("--out merged").exits(0);
    assert!(!sandbox.path("merged/counterexamples").exists());
}
