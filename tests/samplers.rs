//! Users' samplers with the faults that published ones have had, judged as a user would judge them.

mod common;

use common::Sandbox;
use serde_json::Value;

const PRELUDE: &str = "
@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@group(0) @binding(1) var<uniform> p: vec3<u32>;
@group(0) @binding(2) var<storage, read> cdf: array<f32>;
fn scramble(a: u32) -> u32 { let b = (a ^ (a >> 16u)) * 0x7feb352du; let c = (b ^ (b >> 15u)) * 0x846ca68bu; return c ^ (c >> 16u); }
fn word(at: u32, part: u32) -> u32 { return scramble(scramble(p.z + at) + scramble(2u * p.y + part + 0x9e3779b9u)); }
fn unit(at: u32, part: u32) -> f32 { return f32(word(at, part) >> 8u) * 0x1p-24; }
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3<u32>) { if id.x < p.x { out[id.x] = draw(id.x); } }
";

/// A sandbox with k.toml for a kernel whose `draw` has this body, and the flags that run it on one driver.
fn with_kernel(op: &str, body: &str, more_bindings: &str) -> Option<(Sandbox, String)> {
    let sandbox = Sandbox::new();
    sandbox.write("k.wgsl", format!("{PRELUDE}fn draw(at: u32) -> f32 {{ {body} }}"));
    sandbox.write("k.toml", format!(
        "[[kernel]]\nname = 'mine'\nop = '{op}'\n[[kernel.pass]]\nshader = 'k.wgsl'\nthreads = 'count'\nbind = {{ out = 'out', p = ['count', 'seed', 'first']{more_bindings} }}"
    ));
    let driver = sandbox.has_adapter().then(|| sandbox.run("devices --json").json())?;
    let flags = format!("--kernels k.toml --backend {} --out run", driver[0]["id"].as_str()?);
    Some((sandbox, flags))
}

fn scan_of(record: &Value) -> Option<&Value> {
    record["fit"]["tests"].as_array()?.iter().find(|test| test["name"] == "rare_event_scan")
}

#[test]
fn a_default_run_finds_the_log_of_a_zero_uniform_and_states_the_rate_that_it_could_see() {
    let box_muller = |point: &str| {
        format!(
            "return sqrt(max(-2.0 * log({point}), 0.0)) * cos(6.2831853 * (unit(at, 1u) - 0.5));"
        )
    };
    let Some((sandbox, flags)) = with_kernel("normal", &box_muller("unit(at, 0u)"), "") else {
        return;
    };
    sandbox.run(&format!("suite samplers {flags} --shrink 0")).exits(1).says("inf");
    let records = sandbox.records("run");
    let scan =
        records.iter().filter_map(scan_of).max_by_key(|scan| scan["draws"].as_u64()).unwrap();
    assert!(scan["statistic"].as_f64() > Some(0.0) && scan["draws"].as_u64() >= Some(1 << 26));
    assert!(scan["detectable"].as_f64() < Some(2_f64.powi(-24)), "{scan}");

    let mended = box_muller("unit(at, 0u) + 0x1p-25");
    let Some((sandbox, flags)) = with_kernel("normal", &mended, "") else { return };
    let replay = format!("replay normal/mine/f32/normal@draws=2^16,scan=2^20 {flags}");
    sandbox.run(&replay).exits(0).says("one stray in 2.28e5 draws would have shown");
}

#[test]
fn a_draw_that_was_never_written_is_told_from_a_nan_that_was_computed() {
    let nan = "bitcast<f32>(0x7fc00000u | (at & 1u))";
    for (instead, when, check) in [
        ("out[at]", "at == 4098u && p.x == 4099u", "poison"),
        ("out[at]", "at % 64u == 63u", "poison"),
        (nan, "at == 4098u && p.x == 4099u", "nan"),
        (nan, "at % 64u == 63u", "support"),
    ] {
        let body = format!("if {when} {{ return {instead}; }} return unit(at, 0u);");
        let Some((sandbox, flags)) = with_kernel("uniform", &body, "") else { return };
        sandbox
            .run(&format!("replay uniform/mine/f32/uniform@draws=2^14 {flags} --shrink 0"))
            .exits(1);
        assert_eq!(sandbox.records("run")[0]["check"], check, "{instead} when {when}");
    }
}

#[test]
fn the_scan_sees_a_draw_that_was_never_written_in_an_output_of_either_type() {
    for (op, element, draw) in [
        ("uniform", "f32", "unit(at, 0u)"),
        ("bernoulli:p=0.5", "u32", "floor(2.0 * unit(at, 0u))"),
    ] {
        let name = op.split(':').next().unwrap();
        let Some((sandbox, flags)) = with_kernel(name, &format!("return {draw};"), "") else {
            return;
        };
        let shader =
            sandbox.read("k.wgsl").replace("out: array<f32>", &format!("out: array<{element}>"));
        let write = format!("if p.z + id.x != 100000u {{ out[id.x] = {element}(draw(id.x)); }}");
        sandbox.write("k.wgsl", shader.replace("out[id.x] = draw(id.x);", &write));
        sandbox.write(
            "k.toml",
            sandbox.read("k.toml").replacen(
                "[[kernel.pass]]",
                if element == "u32" {
                    "domain = 'p == 0.5'\n[[kernel.pass]]"
                } else {
                    "[[kernel.pass]]"
                },
                1,
            ),
        );
        let replay = format!("replay {name}/mine/f32/{op}@draws=2^14,scan=2^18 {flags} --shrink 0");
        sandbox.run(&replay).exits(1).says("1 of 262144 draws").says("one was never written");
    }
}

#[test]
fn a_default_run_finds_a_zero_weight_that_only_a_uniform_of_zero_picks() {
    let search = "let point = unit(at, 0u); var low = 0u; var high = arrayLength(&cdf) - 1u;
        while low < high { let middle = (low + high) / 2u; if cdf[middle] >= point { high = middle; } else { low = middle + 1u; } }
        return f32(low);";
    let Some((sandbox, flags)) = with_kernel("categorical", search, ", cdf = 'cdf'") else {
        return;
    };
    let run = format!("suite samplers {flags} --shrink 0 --filter *weights=0_*");
    sandbox.run(&run).exits(1).says("rare_event_scan").says("one is 0.0");
}

#[test]
fn the_long_scan_is_for_the_users_kernels_unless_a_group_sets_its_own() {
    let Some((sandbox, _)) = with_kernel("uniform", "return unit(at, 0u);", "") else { return };
    for (keys, size, [mine, built_in]) in [
        ("", "small", ["scan=134217728", "scan=65536"]),
        ("", "large", ["scan=4294967296"; 2]),
        ("scan = 9", "small", ["scan=9"; 2]),
        ("large_scan = 9", "large", ["scan=9"; 2]),
        ("long_scan = false", "small", ["scan=65536"; 2]),
        ("draws = 99999\nlong_scan = true", "large", ["scan=4294967296", "draws=99999"]),
    ] {
        sandbox.write("s.toml", format!("[[group]]\nsamplers = 'uniform'\n{keys}"));
        let list = format!("suite s.toml --kernels k.toml --with-builtin --size {size} --list");
        let ids = sandbox.run(&list).exits(0).stdout;
        for (kernel, end) in [("/mine/", mine), ("/philox/", built_in)] {
            let own = Vec::from_iter(ids.lines().filter(|id| id.contains(kernel)));
            assert!(own.len() == 1 && own[0].ends_with(end), "{keys}: {ids}");
        }
    }
}

#[test]
fn a_running_sum_that_goes_wrong_in_f32_draws_the_zeros_and_ours_does_not() {
    // What adding the share of each of 5 million equal weights comes to in f32.
    let reached = (0..5_000_000).fold(0.0_f32, |sum, _| sum + 2e-7);
    assert!(reached < 0.99, "{reached}");
    let body = format!(
        "let point = unit(at, 0u); return select(floor(point / {reached:?} * 5e6), 6999999.0, point >= {reached:?});"
    );
    let Some((sandbox, flags)) = with_kernel("categorical", &body, "") else { return };
    let input = "categorical:categories=7e6,zeros=2e6@draws=2^14,scan=2^16";
    let replay = format!("replay categorical/mine/f32/{input} {flags} --shrink 0");
    sandbox.run(&replay).exits(1).says("impossible").says("first 6999999.0");

    let draws = sandbox.run("sample categorical:categories=7e6,zeros=2e6 --count 2^16").exits(0);
    let highest = draws.stdout.lines().map(|draw| draw.parse::<u32>().unwrap()).max().unwrap();
    assert!((4_990_000..5_000_000).contains(&highest), "{highest}");
}

#[test]
fn a_categorical_from_a_file_is_shrunk_to_the_weights_that_show_its_fault() {
    // It never looks at the first step of the cdf, so category 1 takes category 0's draws.
    let body = "var chosen = min(1u, arrayLength(&cdf) - 1u); while cdf[chosen] <= unit(at, 0u) { chosen++; } return f32(chosen);";
    let Some((sandbox, flags)) = with_kernel("categorical", body, ", cdf = 'cdf'") else { return };
    sandbox.write("data/w.csv", "\u{feff}# weight\r\n2.5\r\n0\r\n1\r\n7\r\n");
    sandbox.write("data/s.toml", "[[group]]\nsamplers = 'categorical:file=w.csv'\ndraws = 4096");
    let outcome = sandbox.run(&format!("suite data/s.toml {flags}")).exits(1);
    outcome.says("Shrunk to categorical:weights=1_0 with 1 draw, from 4096");
    let shrunk = &sandbox.records("run")[0]["counterexample"]["input"];
    let replay =
        format!("replay categorical/mine/f32/{} --kernels k.toml", shrunk.as_str().unwrap());
    sandbox.run(&replay).exits(1).says("impossible");
}

#[test]
fn a_long_spec_is_not_echoed() {
    let (sandbox, weights) = (Sandbox::new(), "1_".repeat(1024));
    for (spec, cause) in [
        (format!("multinomial:weights={weights}1,trials=1"), "at most 1024"),
        (format!("categorical:weights={weights}x"), "expected numbers"),
        (format!("categorical:{weights}1"), "expected key=value"),
    ] {
        let outcome = sandbox.run(&format!("sample {spec} --count 1")).exits(2).says(cause);
        assert!(outcome.stderr.len() < 200, "{}", outcome.stderr);
    }
}
