//! Known issues, shards, merging, resuming and comparing, on the `cpu` backend.

mod common;

use common::{Sandbox, fixture};
use serde_json::{Value, json};

const RUN: &str = "suite quick --backend cpu --op spmv,exponential";
/// rand_distr gives NaN here.
const FAILING: &str = "replay f/rand_distr/f32/f:df1=0.001,df2=0.001@draws=1000 --backend cpu";
const PASSING: &str = "replay spmv/row/f32/identity:n=3 --backend cpu";
const FEW_DRAWS: &str = "replay gamma/rand_distr/f32/gamma:shape=2@draws=4100 --backend cpu";
const MANY_DRAWS: &str = "replay gamma/rand_distr/f32/gamma:shape=2@draws=65536 --backend cpu";

fn ids(records: &[Value]) -> Vec<String> {
    let mut ids: Vec<_> =
        records.iter().map(|record| format!("{} {}", record["id"], record["adapter"])).collect();
    ids.sort();
    ids
}

/// Saves a changed copy of one run's results as another's.
fn derive(sandbox: &Sandbox, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
    let mut results = sandbox.results(from);
    change(&mut results);
    results["planned"] = results["records"].as_array().unwrap().len().into();
    std::fs::create_dir_all(sandbox.path(to)).unwrap();
    sandbox.write(&format!("{to}/results.json"), results.to_string());
}

#[test]
fn a_listed_failure_is_known_and_a_listed_pass_fails_unless_it_is_flaky() {
    let sandbox = Sandbox::new();
    for (command, entry, exit, status) in [
        (FAILING, "case = 'f/*'", 0, "known"),
        (FAILING, "case = 'f/*'\nstatus = 'crash'", 0, "fail"),
        (PASSING, "case = ['spmm/*', 'spmv/row/*']", 1, "unexpected_pass"),
        (PASSING, "case = 'spmv/*'\nflaky = true", 0, "pass"),
        (PASSING, "backend = 'cpu'", 1, "unexpected_pass"),
        (PASSING, "case = '*'\nbackend = 'vulkan'", 0, "pass"),
        (PASSING, "driver = 'Built In'", 1, "unexpected_pass"),
        (PASSING, "driver = 'Mesa'", 0, "pass"),
        (PASSING, "probes.loop_cap = false", 1, "unexpected_pass"),
        (PASSING, "probes.loop_cap = 65535", 0, "pass"),
        (FEW_DRAWS, "case = 'gamma/*'", 0, "pass"),
        (MANY_DRAWS, "case = 'gamma/*'", 0, "unexpected_pass"),
    ] {
        sandbox.write("known.toml", format!("[[issue]]\nreason = 'bug 7'\n{entry}"));
        sandbox
            .run(&format!("{command} --known-issues known.toml --out run --overwrite"))
            .exits(exit);
        assert_eq!(sandbox.records("run")[0]["status"], status, "{entry}");
    }
    for (entry, cause) in [
        ("case = '*'", "known.toml:1: missing key `reason`"),
        ("reason = 'why'", "known.toml:1: an issue needs a `case`"),
        (
            "reason = 'why'\nbackend = 'vulcan'",
            "known.toml:3: unknown backend `vulcan`; did you mean `vulkan`?",
        ),
        ("reason = 'why'\ndriver = ' '", "known.toml:3: this text is empty"),
        ("reason = 'why'\nprobes.loopcap = true", "known.toml:3: unknown probe"),
    ] {
        sandbox.write("known.toml", format!("[[issue]]\n{entry}"));
        sandbox.run(&format!("{PASSING} --known-issues known.toml")).exits(2).says(cause);
    }
}

#[test]
fn shards_merge_into_the_whole_and_a_missing_one_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{RUN} --out whole")).exits(0);
    for shard in 1..=3 {
        sandbox.run(&format!("{RUN} --shard {shard}/3 --out s{shard}")).exits(0);
    }
    sandbox.run("report s1 s3 --out some").exits(1).says("Shard 2/3 is missing");
    assert!(sandbox.read("some/junit.xml").contains("<error message=\"Shard 2/3 is missing"));
    sandbox.run("report s2 --out one").exits(1).says("Shards 1/3, 3/3 are missing");
    sandbox.run("report s1 s1 --out twice").exits(2).says("given twice");
    derive(&sandbox, "s2", "elsewhere", |results| results["host"]["id"] = "another".into());
    sandbox.run("report some elsewhere --out merged").exits(0);
    assert_eq!(ids(&sandbox.records("merged")), ids(&sandbox.records("whole")));

    sandbox.run(&format!("{RUN} --shard 2/3 --filter spmv/* --out narrower")).exits(0);
    sandbox.run("report s1 narrower s3 --out mixed").exits(1).says("Shard 2/3 is missing");
    for shard in 1..=2 {
        sandbox.run(&format!("{PASSING} --shard {shard}/2 --out tiny{shard}")).exits(0);
    }
    sandbox.run("report tiny1 tiny2 --out tiny").exits(0).says("1 passed");
}

#[test]
fn runs_from_two_machines_keep_a_column_each() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{PASSING} --out here")).exits(0);
    derive(&sandbox, "here", "there", |results| {
        results["host"]["id"] = "another".into();
        results["records"][0]["status"] = "fail".into();
    });
    sandbox
        .run("report here there --out both")
        .exits(1)
        .says("on cpu#2")
        .says("--backend cpu --seed 0");
    sandbox.run("report here there --out both").exits(2).says("already holds");
    derive(&sandbox, "here", "reseeded", |results| results["seed"] = 5.into());
    sandbox.run("report here reseeded --out seeds").exits(2).says("seeds 0 and 5");
}

#[test]
fn a_damaged_or_newer_results_file_gets_a_clear_error() {
    let (sandbox, whole) =
        (Sandbox::new(), std::fs::read_to_string(fixture("format-1/results.json")).unwrap());
    let mut shorter: Value = serde_json::from_str(&whole).unwrap();
    shorter["records"].as_array_mut().unwrap().pop();
    for (text, cause) in [
        (whole[..whole.len() / 2].to_owned(), "is damaged"),
        (String::new(), "is damaged"),
        ("[1, 2]".into(), "is not a results file"),
        (shorter.to_string(), "marked complete with"),
        (json!({ "format": 2, "records": "anything" }).to_string(), "has format 2, which is newer"),
    ] {
        sandbox.write("results.json", text);
        for command in
            ["report . --out again", "compare . .", &format!("{PASSING} --out . --resume")]
        {
            sandbox.run(command).exits(2).says(cause);
        }
    }
}

#[test]
fn a_format_1_file_opens_whole_and_the_manual_names_each_of_its_fields() {
    fn check(value: &Value, manual: &str, has_fixed_keys: bool) {
        value.as_array().into_iter().flatten().for_each(|item| check(item, manual, true));
        for (key, inner) in value.as_object().into_iter().flatten() {
            assert!(
                !has_fixed_keys || manual.contains(&format!("`{key}`")),
                "docs/results.md lacks `{key}`"
            );
            check(inner, manual, !matches!(key.as_str(), "matrices" | "limits"));
        }
    }
    let (sandbox, path) = (Sandbox::new(), fixture("format-1/results.json"));
    sandbox.run_with(&["report", &path, "--out", "again"]).exits(1).says("Shrunk to");
    let stored: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(sandbox.results("again"), stored);
    check(&stored, include_str!("../docs/results.md"), true);
}

#[test]
fn compare_fails_on_what_got_worse_and_only_on_that() {
    type Change = fn(&mut Value);
    let sandbox = Sandbox::new();
    sandbox.run("suite quick --backend cpu --filter spmv/row/f32/*uniform* --out old").exits(0);
    sandbox.run("compare old old").exits(0).says("No regression");
    let changes: [(Change, &str, &str); 4] = [
        (|records| records[0]["status"] = "crash".into(), "New failures (1)", "Fixed (1)"),
        (|records| records[0]["status"] = "skip".into(), "Became skips (1)", "Newly checked (1)"),
        (|records| _ = records.as_array_mut().unwrap().pop(), "Vanished (1)", "Newly checked (1)"),
        (
            |records| {
                records[0]["accuracy"]["normwise_error"] = 1e-3.into();
                records[0]["accuracy"]["max_error_over_bound"] = 5.0.into();
            },
            "Lost accuracy (1)",
            "No regression",
        ),
    ];
    for (change, worse, better) in changes {
        derive(&sandbox, "old", "new", |results| change(&mut results["records"]));
        sandbox.run("compare old new").exits(1).says(worse);
        sandbox.run("compare new old").exits(0).says(better);
    }
    derive(&sandbox, "old", "new", |results| results["complete"] = false.into());
    sandbox.run("compare old new").exits(1).says("incomplete");
}

#[test]
fn users_text_stays_text_in_every_format() {
    let (sandbox, text) = (Sandbox::new(), "=1+1</script><img src=x>&\"|`**a**`\u{1}\u{ffff}]]>");
    sandbox.run(&format!("{PASSING} --out run")).exits(0);
    derive(&sandbox, "run", "odd", |results| {
        let record = &mut results["records"][0];
        (record["status"], record["input"]) = ("fail".into(), text.into());
        record["message"] = format!("{text}\n```\n# a").into();
    });
    sandbox.run("report odd --out again").exits(1);
    assert!(sandbox.read("again/accuracy.csv").contains(",\"'=1+1"));
    let (page, junit) = (sandbox.read("again/index.html"), sandbox.read("again/junit.xml"));
    assert_eq!((page.matches("</script>").count(), page.contains("<img")), (2, false));
    assert!(junit.contains("&lt;img src=x&gt;&amp;") && !junit.contains(['\u{1}', '\u{ffff}']));
    assert_eq!(
        sandbox.read("again/summary.md").matches("\n````").count(),
        2,
        "the fence outlasts the text's own"
    );
}

#[test]
fn colour_follows_no_color_and_completions_know_the_flags() {
    let forced = || Sandbox::new().with_env("CLICOLOR_FORCE", "1");
    assert!(forced().with_env("NO_COLOR", "").run(PASSING).stdout.contains('\u{1b}'));
    assert!(!forced().with_env("NO_COLOR", "1").run(PASSING).stdout.contains('\u{1b}'));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new().run(&format!("completions {shell}")).exits(0).says("known-issues");
    }
}

#[test]
fn a_slowdown_counts_only_beyond_the_noise_and_on_the_same_machine() {
    let sandbox = Sandbox::new();
    let matrices: Vec<String> = (1..=8).map(|n| format!("identity:n={n}")).collect();
    sandbox
        .run(&format!(
            "matrix {} --backend cpu --filter spmv/row/*uniform* --out run",
            matrices.join(" ")
        ))
        .exits(0);
    // The times are made up, so that nothing here depends on this machine's.
    let with_times = |name: &str, times: [f64; 8], yardstick: f64| {
        derive(&sandbox, "run", name, |results| {
            for (record, time) in results["records"].as_array_mut().unwrap().iter_mut().zip(times) {
                for (field, value) in [
                    ("median_s", time),
                    ("low_s", 0.99 * time),
                    ("high_s", 1.01 * time),
                    ("yardstick_s", yardstick),
                ] {
                    record["timing"][field] = value.into();
                }
            }
        });
    };
    with_times("old", [1.0; 8], 1.0);
    for (times, yardstick, flags, exit, said) in [
        ([2.0; 8], 1.0, "", 1, "2.00x slower, as the median of 8 cases"),
        ([2.0; 8], 1.0, " --threshold 150", 0, "No regression"),
        ([2.0; 8], 1.9, "", 0, "No regression"),
        ([1.0; 8], 0.5, "", 0, "No regression"),
        ([0.5; 8], 1.0, "", 0, "2.00x faster"),
        ([1.2; 8], 1.0, "", 0, "No regression"),
        (
            [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 4.0],
            1.0,
            "",
            1,
            "4.00x slower, from 1.00 s to 4.00 s",
        ),
        ([0.4, 0.5, 1.0, 1.3, 1.4, 2.0, 2.5, 4.0], 1.0, "", 0, "No regression"),
    ] {
        with_times("new", times, yardstick);
        sandbox.run(&format!("compare old new{flags}")).exits(exit).says(said);
    }
    derive(&sandbox, "old", "new", |results| results["records"][0]["timing"] = Value::Null);
    sandbox.run("compare old new").exits(1).says("No longer timed (1)");
    with_times("slow", [2.0; 8], 1.0);
    for (pointer, said) in [("/host/id", "the hosts differ"), ("/adapters/0/name", "the adapters")]
    {
        derive(&sandbox, "slow", "new", |results| {
            *results.pointer_mut(pointer).unwrap() = "another".into()
        });
        sandbox.run("compare old new").exits(0).says(said);
    }
}
