//! What the terminal, summary.md and the page say of made-up results.

mod common;

use common::{Sandbox, fixture};
use serde_json::{Value, json};

/// One machine's run on the fixture's adapters, with no records yet.
struct Run {
    results: Value,
    /// A timed SpMV case on the CPU, in a sweep.
    model: Value,
}

/// The three reports that people read.
struct Reports {
    sandbox: Sandbox,
    terminal: String,
    summary: String,
    page: String,
}

impl Run {
    fn new() -> Self {
        let text = std::fs::read_to_string(fixture("format-1/results.json")).unwrap();
        let mut results: Value = serde_json::from_str(&text).unwrap();
        let is_model =
            |record: &&Value| record["adapter"] == "cpu" && record["balance"].is_object();
        let mut model =
            results["records"].as_array().unwrap().iter().find(is_model).unwrap().clone();
        model["part"] = Value::Null;
        for emptied in ["records", "parts", "own_kernels"] {
            results[emptied] = json!([]);
        }
        Self { results, model }
    }

    /// Adds a case whose time lies within 1% of `microseconds`, outside any sweep.
    fn add(&mut self, kernel: &str, input: &str, microseconds: f64) -> &mut Value {
        let mut record = self.model.clone();
        record["id"] = format!("spmv/{kernel}/f32/{input}").into();
        (record["kernel"], record["input"]) = (kernel.into(), input.into());
        (record["sweep"], record["balance"]) = (Value::Null, Value::Null);
        record["peer"] = ["sprs", "cusparse_sell"].contains(&kernel).into();
        for (field, share) in [("low_s", 0.99), ("median_s", 1.0), ("high_s", 1.01)] {
            record["timing"][field] = (share * microseconds * 1e-6).into();
        }
        let records = self.results["records"].as_array_mut().unwrap();
        records.push(record);
        records.last_mut().unwrap()
    }

    fn add_to_sweep(
        &mut self,
        kernel: &str,
        schedule: Option<&str>,
        microseconds: f64,
    ) -> &mut Value {
        let mut balance = self.model["balance"].clone();
        (balance["schedule"], balance["workers"]) = (schedule.into(), 8.into());
        let record = self.add(kernel, "skewed", microseconds);
        (record["sweep"], record["balance"]) = ("skew".into(), schedule.map(|_| balance).into());
        record
    }

    /// Makes `input` fail on a kernel from a manifest, in a run that began in `directory`.
    fn failing(input: &str, os: &str, directory: &str) -> Self {
        let mut run = Self::new();
        let record = run.add("mine", input, 1.0);
        (record["status"], record["timing"]) = ("fail".into(), Value::Null);
        (run.results["host"]["os"], run.results["directory"]) = (os.into(), directory.into());
        run.results["own_kernels"] = json!(["spmv/mine/f32"]);
        run.results["kernel_flags"] = json!(["--kernels", "k.toml", "--shader-dir", "my shaders"]);
        run
    }

    fn render(mut self) -> Reports {
        self.results["planned"] = self.results["records"].as_array().unwrap().len().into();
        let sandbox = Sandbox::new();
        sandbox.write("results.json", self.results.to_string());
        let outcome = sandbox.run("report results.json --out out");
        assert!(outcome.code < 2, "{}", outcome.stderr);
        // The page's markup escapes these, and its data does not.
        let entities = [("&#x2f;", "/"), ("&#x27;", "'"), ("&quot;", "\"")];
        let unescape = |page: String, (entity, text)| page.replace(entity, text);
        Reports {
            terminal: outcome.stdout,
            summary: sandbox.read("out/summary.md"),
            page: entities.into_iter().fold(sandbox.read("out/index.html"), unescape),
            sandbox,
        }
    }
}

impl Reports {
    #[track_caller]
    fn all_say(&self, text: &str) {
        [&self.terminal, &self.summary, &self.page].iter().for_each(|report| says(report, text));
    }
}

#[track_caller]
fn says(report: &str, text: &str) {
    assert!(report.contains(text), "expected `{text}` in:\n{report}");
}

#[test]
fn times_whose_intervals_overlap_are_a_tie_and_auto_names_its_variant() {
    let mut run = Run::new();
    run.add("row", "even", 100.0);
    run.add("auto", "even", 101.0)["variant"] = "the_variant".into();
    run.add("merge_path", "even", 120.0);
    let reports = run.render();
    reports.all_say("tie: row, auto");
    reports.all_say("the_variant");
    assert!(!reports.terminal.contains("merge_path"), "{}", reports.terminal);
    says(&reports.page, "Of 1 input: 1 tie among auto, row.");
}

#[test]
fn a_peer_that_is_faster_is_the_fastest() {
    let mut run = Run::new();
    run.add("row", "even", 200.0);
    run.add("sprs", "even", 100.0);
    let reports = run.render();
    reports.all_say("sprs (peer)");
    reports.all_say("0.50x sprs");
    says(&reports.page, "Of 1 input: sprs (peer) wins 1.");
}

#[test]
fn every_report_gives_one_figure_on_one_basis_rounded_once() {
    let mut run = Run::new();
    for (input, own, peer) in [("first", 128.46, 256.92), ("second", 100.0, 800.0)] {
        run.add("row", input, own);
        run.add("sprs", input, peer);
    }
    run.add_to_sweep("row", None, 400.0);
    run.add_to_sweep("sprs", None, 100.0);
    let reports = run.render();
    for text in ["128 µs", "4.00", "1 in a sweep", "A sweep of skew is counted apart"] {
        reports.all_say(text);
    }
    says(
        &reports.page,
        "4.00x the speed of sprs (median 5.00, worst 2.00), and at 0.25x in a sweep",
    );
}

/// `row` takes 100 µs after an analysis of 1.05 ms, and the peer 200 µs after none.
fn slow_to_start() -> Run {
    let mut run = Run::new();
    for (kernel, microseconds, analysis_s, extra) in
        [("row", 100.0, 1.05e-3, 3 << 20), ("sprs", 200.0, 0.0, 5 << 10)]
    {
        let timing = &mut run.add(kernel, "even", microseconds)["timing"];
        (timing["analysis_s"], timing["extra_bytes"]) = (analysis_s.into(), extra.into());
    }
    run
}

/// The rows of a table in the terminal, with single spaces between their cells.
fn rows(reports: &Reports) -> String {
    reports.terminal.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[test]
fn both_sides_show_their_analysis_and_memory_and_when_the_kernel_is_ahead() {
    let reports = slow_to_start().render();
    for text in ["1.05 ms", "3.00 MiB", "5.00 KiB", "after 10 calls", "2.00x sprs"] {
        reports.all_say(text);
    }
    says(&reports.sandbox.read("out/throughput.csv"), ",5120,after,10,");
    assert!(!reports.terminal.contains("cache"), "{}", reports.terminal);
}

#[test]
fn a_run_for_few_calls_ranks_by_the_total_and_a_cold_one_says_so() {
    let mut run = slow_to_start();
    (run.results["calls"], run.results["cold"]) = (2.into(), true.into());
    let reports = run.render();
    for text in ["analysis plus 2 calls", "Times are cold", "0.32x sprs", "400 µs"] {
        reports.all_say(text);
    }
    says(&reports.page, "Of 1 input: sprs (peer) wins 1.");
}

#[test]
fn classes_of_input_and_other_formats_stay_out_of_the_headline() {
    let mut run = Run::new();
    for (input, class, peer) in [("plain", None, 200.0), ("adding", Some("nonzero_beta"), 900.0)] {
        run.add("row", input, 100.0)["input_class"] = class.into();
        run.add("sprs", input, peer)["input_class"] = class.into();
    }
    run.add("cusparse_sell", "plain", 50.0);
    let reports = run.render();
    for row in ["sprs 1 2.00 2.00 2.00", "sprs 1 with beta not 0 9.00", "cusparse_sell 1 0.50"] {
        says(&rows(&reports), row);
    }
    reports.all_say("0.50x cusparse_sell");
    says(&reports.page, "row runs at 2.00x the speed of sprs (median 2.00, worst 2.00).");
}

#[test]
fn an_input_fits_in_the_cache_if_it_is_no_larger() {
    let mut run = Run::new();
    for adapter in run.results["adapters"].as_array_mut().unwrap() {
        adapter["probes"]["cache_bytes"] = 1000.into();
    }
    for (input, bytes, peer) in [("small", 1000, 200.0), ("large", 1001, 300.0)] {
        run.add("row", input, 100.0)["timing"]["footprint_bytes"] = bytes.into();
        run.add("sprs", input, peer);
    }
    let rows = rows(&run.render());
    ["2.00x sprs yes", "3.00x sprs no", "sprs 2 1 2.45"].iter().for_each(|row| says(&rows, row));
}

#[test]
fn a_run_tells_its_classes_from_the_operands() {
    let sandbox = Sandbox::new();
    let matrices = "identity:n=50 uniform:rows=50,per_row=3";
    let flags = "--op spmv,spgeam --beta 0,-1 --backend cpu --filter */row/* --out run";
    sandbox.run(&format!("matrix {matrices} {flags}")).exits(0);
    let records = sandbox.records("run");
    let timed: Vec<_> = records.iter().filter(|record| record["timing"].is_object()).collect();
    assert_eq!(timed.len(), 6);
    for record in timed {
        let has = |text| record["id"].as_str().unwrap().contains(text);
        let equal = (has("spgeam") && has("identity")).then_some("equal_patterns");
        assert_eq!(
            record["input_class"].as_str(),
            has("beta=-1").then_some("nonzero_beta").or(equal)
        );
        let [moved, held] =
            ["bytes", "footprint_bytes"].map(|it| record["timing"][it].as_u64().unwrap());
        assert_eq!(moved - held, if has("beta=-1") { 200 } else { 0 });
    }
    sandbox.run("matrix identity:n=5 --beta nan").exits(2).says("expected a finite number");
    sandbox.run("matrix identity:n=5 --calls 0").exits(2);
}

#[test]
fn cold_times_are_never_mixed_with_hot_ones() {
    let sandbox = Sandbox::new();
    let run = "matrix identity:n=50 --op spmv --backend cpu --filter */row/*";
    sandbox.run(&format!("{run} --out hot")).exits(0);
    sandbox.run(&format!("{run} --out cold --cold")).exits(0).says("Times are cold");
    let batch = |record: &Value| record["timing"]["batch"].as_u64();
    assert_eq!(Vec::from_iter(sandbox.records("cold").iter().filter_map(batch)), [1]);
    sandbox.run("report hot cold --out both").exits(2).says("differ in --cold");
    sandbox.run("compare hot cold").exits(0).says("not compared where the flags --cold");
    sandbox.run(&format!("{run} --out cold --resume")).exits(2).says("differed in --cold");
}

#[test]
fn filled_rows_is_row_based_in_results_that_lack_its_partition() {
    let mut run = Run::new();
    run.add_to_sweep("vector", Some("row_based"), 133.0);
    run.add_to_sweep("filled_rows", None, 110.0);
    run.add_to_sweep("merge_path", Some("merge_path"), 142.0);
    run.add_to_sweep("auto", None, 133.0)["variant"] = "vector, 4 lanes".into();
    let reports = run.render();
    reports.all_say("by up to 1.29x");
    reports.all_say("vector, 4 lanes at CV");
    let table = reports.sandbox.read("out/balance.csv");
    assert_eq!(table.lines().filter(|line| line.contains(",filled_rows,")).count(), 3, "{table}");
}

#[test]
fn filled_rows_reports_its_own_partition() {
    let sandbox = Sandbox::new();
    if !sandbox.has_adapter() {
        return;
    }
    let matrix = "mostly_empty:rows=600,count=3,len=199";
    sandbox.run(&format!("matrix {matrix} --op spmv --filter */filled_rows/* --out run")).exits(0);
    let records = sandbox.records("run");
    let balance = &records.iter().find(|record| record["timing"].is_object()).unwrap()["balance"];
    assert_eq!((&balance["schedule"], &balance["workers"]), (&json!("row_based"), &json!(600)));
    // The busiest worker has 199 entries and a row, of 597 entries and 600 rows.
    assert!(
        (balance["work_max_over_mean"].as_f64().unwrap() - 200.0 * 600.0 / 1197.0).abs() < 1e-9
    );
}

#[test]
fn the_page_spells_paths_in_full_and_the_portable_reports_as_given() {
    let input = "file:path=a.mtx,transpose=1+file:path=/b.mtx@x=file:x.mtx,y=file:y.mtx";
    let reports = Run::failing(input, "Linux", "/no such").render();
    says(
        &reports.page,
        "'spmv/mine/f32/file:path=/no%20such/a.mtx,transpose=1+file:path=/b.mtx@x=file:/no%20such/x.mtx,y=file:/no%20such/y.mtx' --backend cpu --seed 0 --kernels '/no such/k.toml' --shader-dir '/no such/my shaders'",
    );
    for report in [&reports.terminal, &reports.summary, &reports.sandbox.read("out/junit.xml")] {
        says(report, input);
        says(report, "--kernels k.toml");
    }
}

#[test]
fn the_terminal_spells_paths_in_full_when_the_run_began_in_another_folder_here() {
    let elsewhere = Sandbox::new();
    let folder = elsewhere.path("").display().to_string();
    let reports = Run::failing("even", "Linux", &folder).render();
    says(&reports.terminal, &format!("{}/k.toml", folder.trim_end_matches('/')));
}

#[test]
fn a_run_on_windows_gets_commands_for_its_shells() {
    let reports = Run::failing("file:path=a.mtx", "Windows 11 Pro", r"C:\work").render();
    let flags = "--backend cpu --seed 0 --kernels";
    for report in [&reports.terminal, &reports.summary] {
        says(
            report,
            &format!(r#""spmv/mine/f32/file:path=a.mtx" {flags} k.toml --shader-dir "my shaders""#),
        );
    }
    says(
        &reports.page,
        &format!(r#""spmv/mine/f32/file:path=C:\work\a.mtx" {flags} C:\work\k.toml"#),
    );
}

#[test]
fn tuned_kernels_that_pass_are_ranked_over_the_inputs_that_they_share() {
    let mut run = Run::new();
    let times = [
        ("k.W-1", [400.0, 100.0]),
        ("k.W-2", [50.0, 200.0]),
        ("k.W-3", [202.0, 51.0]),
        ("k.W-4", [1.0, 1.0]),
    ];
    for (kernel, [first, second]) in times {
        run.add(kernel, "first", first);
        run.add(kernel, "second", second);
        run.results["families"][format!("spmv/{kernel}/f32")] = "k".into();
    }
    run.add("k.W-2", "only for one", 9000.0);
    run.add("another", "first", 1.0);
    let wrong = run.add("k.W-4", "third", 1.0);
    (wrong["status"], wrong["timing"]) = ("fail".into(), Value::Null);
    let reports = run.render();
    reports.all_say("1 (tie)");
    let table = rows(&reports);
    let ranked: Vec<_> = (table.lines().filter_map(|line| line.trim().strip_prefix("cpu spmv/k.")))
        .map(|line| {
            line.split(' ').filter(|word| !word.ends_with('s')).collect::<Vec<_>>().join(" ")
        })
        .collect();
    let expected = [
        "W-2/f32 1 (tie) 100 1.00 2",
        "W-3/f32 1 (tie) 101 1.01 2",
        "W-1/f32 3 200 2.00 2",
        "W-4/f32 failed",
    ];
    assert_eq!(ranked, expected, "{table}");
}
