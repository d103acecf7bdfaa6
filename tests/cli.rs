//! The command-line contract.

mod common;

use std::collections::BTreeSet;

use common::{Sandbox, fixture};
use kernel_assay::{Op, Platform};
use serde_json::json;

const TINY_SUITE: &str = "[[group]]\nops = ['spmv']\nmatrices = ['ramp:rows=40']\ntimed = true\n";

fn with_tiny_suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tiny.toml", TINY_SUITE);
    sandbox
}

#[test]
fn a_run_writes_the_documented_files_and_fields() {
    let sandbox = with_tiny_suite();
    sandbox
        .run("suite tiny.toml --backend cpu --seed 7 --out run")
        .exits(0)
        .says("4 passed, 0 failed");
    let results = sandbox.results("run");
    assert_eq!(
        [&results["format"], &results["seed"], &results["complete"]],
        [&json!(1), &json!(7), &json!(true)]
    );
    assert_eq!(results["matrices"]["ramp:rows=40"]["nnz"], 780);
    let record = &results["records"][0];
    let input = "ramp:rows=40@values=exact,alpha=1,beta=0";
    let id = format!("spmv/row/f32/{input}");
    for (field, value) in [
        ("id", id.as_str()),
        ("backend", "cpu"),
        ("op", "spmv"),
        ("kernel", "row"),
        ("dtype", "f32"),
        ("input", input),
        ("status", "pass"),
        ("message", ""),
    ] {
        assert_eq!(record[field], value);
    }
    assert_eq!((&record["timing"]["flops"], &record["reproducible"]), (&json!(1560), &json!(true)));
    assert_eq!(record["timing"]["bytes"], 780 * 8 + 41 * 4 + 2 * 40 * 4);
    assert!(record["timing"]["median_s"].as_f64().unwrap() > 0.0);
    for table in ["run/accuracy.csv", "run/throughput.csv"] {
        let rows: Vec<_> = csv::Reader::from_path(sandbox.path(table))
            .unwrap()
            .records()
            .map(Result::unwrap)
            .collect();
        assert_eq!((rows.len(), &rows[0][0]), (4, id.as_str()), "{table}");
    }
}

#[test]
fn earlier_results_are_never_overwritten_unasked() {
    let sandbox = with_tiny_suite();
    sandbox.run("suite tiny.toml --backend cpu --seed 1 --out run").exits(0);
    sandbox.run("suite tiny.toml --backend cpu --seed 2 --out run").exits(2).says("--overwrite");
    assert_eq!(sandbox.results("run")["seed"], 1);
    sandbox.run("suite tiny.toml --backend cpu --seed 2 --out run --overwrite").exits(0);
    assert_eq!(sandbox.results("run")["seed"], 2);
    for own in ["index.html", "results.json"] {
        std::fs::create_dir(sandbox.path(&format!("with-{own}"))).unwrap();
        sandbox.write(&format!("with-{own}/{own}"), "mine");
        for command in ["suite tiny.toml --backend cpu", "report run"] {
            sandbox
                .run(&format!("{command} --out with-{own} --overwrite"))
                .exits(2)
                .says("no run wrote");
        }
        assert_eq!(sandbox.read(&format!("with-{own}/{own}")), "mine");
    }
    for _ in 0..2 {
        sandbox.run("suite tiny.toml --backend cpu").exits(0).says("Reports are in reports");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("reports")).unwrap().count(), 2);
}

#[test]
fn bad_usage_and_bad_input_exit_with_two() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 2 3\n");
    for (line, cause) in [
        ("suite quik", "did you mean `quick`?"),
        ("suite missing.toml", "missing.toml"),
        ("suite quick --backend vulcan", "did you mean `vulkan`?"),
        ("suite quick --backend cpu --filter nothing", "nothing is selected"),
        ("suite quick --shard 3/2", "from 1 to N"),
        ("suite quick --timeout 0", "positive"),
        ("matrix identity:n=2 bad.mtx --backend cpu", "bad.mtx:3: column 2 is outside"),
        ("matrix missing.mtx --backend cpu", "missing.mtx"),
        ("inspect bad.mtx", "bad.mtx:3:"),
        ("replay spgemm/row/f32/dense:rows=2,cols=3+same", "A is 2 x 3 and B is 2 x 3"),
        ("replay spgeam/row/f32/identity:n=1+tranposed", "did you mean `transposed`?"),
        ("sample poisson:lambda=-1 --count 1", "lambda is from"),
        ("sample multinomial_count:weights=1,trials=1 --count 1", "draws its own"),
        ("replay spmv/row", "not a case id"),
        ("replay spmv/rwo/f32/identity:n=1", "unknown spmv kernel `rwo`"),
    ] {
        sandbox.run(line).exits(2).says(cause);
    }
    assert!(!sandbox.path("reports").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_adapter_the_run_goes_ahead_on_the_cpu_unless_one_is_required() {
    let sandbox = with_tiny_suite()
        .with_env("VK_ICD_FILENAMES", "/nonexistent")
        .with_env("VK_DRIVER_FILES", "/nonexistent")
        .with_env("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent")
        .with_env("CUDA_VISIBLE_DEVICES", "");
    sandbox
        .run("suite tiny.toml --out run")
        .exits(0)
        .says("only the sanitizer checked GPU kernels")
        .says("mesa-vulkan-drivers");
    assert!(
        sandbox
            .records("run")
            .iter()
            .all(|record| record["backend"] == "cpu" || record["backend"] == "sanitizer")
    );
    for required in ["vulkan", "hardware", "cpu,cuda"] {
        sandbox.run(&format!("suite tiny.toml --require {required}")).exits(3).says("is required");
    }
}

#[test]
fn inspect_gives_a_files_figures() {
    let facts =
        Sandbox::new().run_with(&["inspect", &fixture("small.mtx"), "--json"]).exits(0).json();
    for (name, value) in [
        ("rows", 3),
        ("cols", 4),
        ("nnz", 5),
        ("max_row_len", 3),
        ("empty_rows", 1),
        ("explicit_zeros", 1),
    ] {
        assert_eq!(facts[name], value, "{name}");
    }
    assert_eq!(facts["sum"], 999.754);
}

#[test]
fn a_case_on_an_awkwardly_named_file_replays_from_its_id() {
    let (sandbox, name) = (Sandbox::new(), "=my data,v2+x@50%'s.mtx");
    sandbox.write(name, std::fs::read(fixture("small.mtx")).unwrap());
    sandbox.run_with(&["matrix", name, "--backend", "cpu", "--seed", "5", "--out", "run"]).exits(0);
    let record = sandbox.records("run").into_iter().rfind(|record| record["op"] == "dsmm").unwrap();
    let replay = |seed| {
        sandbox.run_with(&[
            "replay",
            record["id"].as_str().unwrap(),
            "--backend",
            "cpu",
            "--seed",
            seed,
        ])
    };
    let hash = record["input_hash"].as_str().unwrap();
    replay("5").exits(0).says(hash).says("error / bound");
    assert!(!replay("6").stdout.contains(hash));
}

#[test]
fn shards_lose_and_double_no_case() {
    let sandbox = Sandbox::new();
    let list = |flags: &str| -> Vec<String> {
        sandbox
            .run(&format!("suite quick --backend cpu --list{flags}"))
            .exits(0)
            .stdout
            .lines()
            .map(Into::into)
            .collect()
    };
    let (mut whole, mut parts) =
        (list(""), [1, 2, 3].map(|shard| list(&format!(" --shard {shard}/3"))).concat());
    whole.sort();
    parts.sort();
    assert_eq!(whole, parts);
}

#[test]
fn filters_keep_only_the_cases_that_match() {
    let listed = Sandbox::new()
        .run("suite quick --backend cpu --list --op spmm --filter */row/*ramp*")
        .exits(0);
    assert_eq!(listed.stdout, "spmm/row/f32/ramp:rows=300@values=exact,alpha=1,beta=0,n=8\n");
}

#[test]
fn an_input_too_large_to_check_is_skipped_before_it_is_built() {
    let sandbox = Sandbox::new();
    sandbox
        .run("replay spmm/row/f32/identity:n=2^28@n=128 --backend cpu")
        .exits(1)
        .says("past the limit")
        .says("1 skipped");
}

#[test]
fn every_wgsl_kernel_passes_on_skewed_rows_at_both_limits_settings() {
    let sandbox = Sandbox::new();
    if !sandbox.has_adapter() {
        return;
    }
    sandbox.write(
        "skew.toml",
        "[[group]]\nmatrices = ['powerlaw:rows=300,cols=3000,nnz=5000,exponent=1.5']\ndtypes = ['f32', 'f64']\nalpha = [-1.5]\nbeta = [0.5]",
    );
    for limits in ["native", "default"] {
        sandbox.run(&format!("suite skew.toml --limits {limits} --out {limits}")).exits(0);
        let on_wgpu = sandbox
            .records(limits)
            .into_iter()
            .filter(|record| record["backend"] != "cpu" && record["peer"] == false);
        let (passed, others): (Vec<_>, Vec<_>) =
            on_wgpu.partition(|record| record["status"] == "pass");
        let kernels: BTreeSet<_> =
            passed.iter().map(|record| format!("{}/{}", record["op"], record["kernel"])).collect();
        let builtin = kernel_assay::Registry::builtin();
        let expected = builtin.f32_kernels().iter().filter(|kernel| {
            kernel.platform() == Platform::Wgpu && Op::SPARSE.contains(&kernel.op())
        });
        assert_eq!(kernels.len(), expected.count());
        assert!(
            others.iter().all(|record| record["message"] == "the device has no f64"),
            "{others:?}"
        );
    }
}

#[test]
fn a_result_past_the_index_type_is_refused_with_its_size() {
    let refused = Sandbox::new()
        .run("replay spgemm/merge_path/f32/dense:rows=65536,cols=1+transposed --backend cpu");
    refused.exits(1).says("the result has 4294967296 entries").says("1 skipped");
}

#[test]
fn a_sweep_gives_each_schedules_work_and_a_sentence_on_the_crossover() {
    let sandbox = Sandbox::new().with_env("RAYON_NUM_THREADS", "2");
    let matrices =
        "['dense:rows=2,cols=50000', 'huge_rows:rows=2,cols=99998,count=1,len=99998,per_row=2']";
    sandbox.write(
        "sweep.toml",
        format!("[[group]]\nsweep = 'mine'\nops = ['spmv']\nmatrices = {matrices}"),
    );
    sandbox
        .run("suite sweep.toml --backend cpu --out run")
        .exits(0)
        .says("spmv f32 on cpu, mine: ");
    let mut table = csv::Reader::from_path(sandbox.path("run/balance.csv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    let column = |name: &str| -> Vec<String> {
        rows.iter().map(|row| format!("{:.2}", row[name].parse::<f64>().unwrap())).collect()
    };
    assert_eq!(
        rows.iter().map(|row| &row["kernel"]).collect::<Vec<_>>(),
        ["row", "merge_path", "row", "merge_path"]
    );
    assert_eq!(column("row_len_cv"), ["0.00", "0.00", "1.00", "1.00"]);
    assert_eq!(column("work_max_over_mean"), ["1.00", "1.00", "2.00", "1.00"]);
    assert_eq!(column("idle_lane_share"), ["0.00", "0.00", "0.50", "0.00"]);
    assert_eq!([&column("speedup")[0], &column("speedup")[2]], ["1.00", "1.00"]);
}

#[test]
fn threaded_kernels_join_a_row_that_spans_many_threads() {
    let sandbox = Sandbox::new().with_env("RAYON_NUM_THREADS", "7");
    let group = "[[group]]\nmatrices = ['huge_rows:rows=9,cols=300000,count=1,len=250000,per_row=3']\nwidths = [2]";
    sandbox.write(
        "long.toml",
        format!("{group}\nkernels = ['row', 'merge_path']\nbases = ['101']\nbeta = [0.5]"),
    );
    sandbox.run("suite long.toml --backend cpu").exits(0).says("18 passed, 0 failed");
}

#[test]
fn sample_prints_a_draw_per_line_that_depends_on_the_seed_and_its_index_alone() {
    let sandbox = Sandbox::new();
    let sample = |arguments: &str| sandbox.run(&format!("sample {arguments}")).exits(0).stdout;
    let many = sample("gamma:shape=0.5 --count 9001 --seed 3");
    let draws: Vec<f32> = many.lines().map(|line| line.parse().unwrap()).collect();
    let findings =
        kernel_assay::Battery::new(&"gamma:shape=0.5".parse().unwrap()).judge(&draws, &[]);
    assert_eq!((draws.len(), findings.failures().count()), (9001, 0));
    assert!(many.starts_with(&sample("gamma:shape=0.5 --count 4099 --seed 3")));
    assert!(!many.starts_with(&sample("gamma:shape=0.5 --count 9 --seed 4294967299")));
    assert_eq!(sample("multinomial:weights=0_2_0,trials=5 --count 2"), "0 5 0\n0 5 0\n");
    assert_eq!(sample("bernoulli:p=1 --count 0"), "");
}

#[test]
fn a_sampler_run_writes_a_row_per_test_and_keeps_what_plots_need() {
    let sandbox = Sandbox::new();
    let specs = "['poisson:lambda=4', 'multinomial_count:weights=0_1_2,trials=9']";
    sandbox.write(
        "draws.toml",
        format!("[[group]]\nsamplers = {specs}\ndraws = 20000\nscan = 1000\ntimed = true"),
    );
    sandbox.run("suite draws.toml --out run").exits(0);
    let record =
        sandbox.records("run").into_iter().find(|record| record["kernel"] == "rand_distr").unwrap();
    assert_eq!(record["id"], "poisson/rand_distr/f32/poisson:lambda=4@draws=20000,scan=1000");
    let picture = &record["fit"]["picture"];
    assert_eq!(
        picture["observed_counts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|count| count.as_u64().unwrap())
            .sum::<u64>(),
        20_000
    );
    let middle = picture["quantile_levels"]
        .as_array()
        .unwrap()
        .iter()
        .position(|level| level == 0.5)
        .unwrap();
    assert_eq!(
        [&picture["observed_quantiles"][middle], &picture["expected_quantiles"][middle]],
        [4.0, 4.0]
    );
    assert!(record["timing"]["samples_per_s"].as_f64().unwrap() > 0.0);
    let table = sandbox.read("run/distributions.csv");
    assert!(
        table
            .lines()
            .next()
            .unwrap()
            .ends_with("test,passed,statistic,p_value,level,draws,detectable,detail")
    );
    assert_eq!(
        table.matches("poisson/rand_distr/").count(),
        record["fit"]["tests"].as_array().unwrap().len()
    );
}

#[test]
fn braces_expand_on_the_command_line_unless_a_file_has_that_name() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("inspect identity:n={2,5} --json").exits(0).json()[1]["nnz"], 5);
    sandbox
        .run("replay spmv/{row,sprs}/f32/identity:n={1,2} --backend cpu")
        .exits(0)
        .says("4 passed");
    sandbox.write("{a,b}.mtx", std::fs::read(fixture("small.mtx")).unwrap());
    assert_eq!(sandbox.run("inspect {a,b}.mtx --json").exits(0).json()["nnz"], 5);
}

#[test]
fn a_matrix_past_the_processs_memory_limit_is_refused() {
    if !cfg!(target_os = "linux") {
        return common::say_skipped("only Linux enforces `ulimit -v`");
    }
    let script = "ulimit -v 4000000; exec \"$0\" inspect identity:n=2^28";
    let refused =
        Sandbox::of("/bin/sh".into()).run_with(&["-c", script, env!("CARGO_BIN_EXE_kernel-assay")]);
    refused.exits(2).says("the usable memory is");

    let banner = "%%MatrixMarket matrix coordinate real symmetric\n2 2 12000000\n";
    let sandbox = Sandbox::of("/bin/sh".into());
    sandbox.write("long.mtx", banner.to_owned() + &"2 1 1\n".repeat(12_000_000));
    let script = "ulimit -v 1000000; exec \"$0\" inspect long.mtx";
    let refused = sandbox.run_with(&["-c", script, env!("CARGO_BIN_EXE_kernel-assay")]);
    refused.exits(2).says("long.mtx").says("the usable memory is");
}
